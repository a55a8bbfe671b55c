//! Credentials in hand, and when cached ones will do.

use serde::{Deserialize, Serialize};

use super::engine::{Freshness, PROMPT_BELOW, Requirement};
use crate::auth::cache::Entry;
use crate::auth::identity::Identity;
use crate::auth::token::EXPIRY_MARGIN;
use crate::auth::token::host::StsHost;
use crate::system::clock::MINUTE;
use crate::system::secret::AccessKeys;

/// Not every revocation shows, so a session that the AWS CLI would not keep is used no longer than this.
pub const RENEW_AT_AGE: i64 = 15 * MINUTE;

/// When a cached session is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renewal {
    /// Once it is [`RENEW_AT_AGE`] old.
    ByAge,
    /// When it would not last as long as the caller needs.
    NearItsEnd,
    /// As late as can be, since a person may have to act.
    AtTheLastMoment,
}

/// The body of a cache entry: a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub keys: AccessKeys,
    /// AWS's clock minus ours, in seconds.
    pub offset: i64,
    /// Learned with an instance's credentials, if no region is configured.
    pub instance_region: Option<String>,
}

impl Session {
    /// The local time after which no token signed with it could be served.
    pub fn usable_until(&self) -> i64 {
        self.keys.expires.map_or(i64::MAX, |end| end.saturating_sub(self.offset + EXPIRY_MARGIN))
    }

    pub fn time_left(&self, now: i64) -> i64 {
        self.usable_until().saturating_sub(now)
    }

    pub fn region<'a>(&'a self, identity: &'a Identity) -> Option<&'a str> {
        identity.region.as_deref().or(self.instance_region.as_deref())
    }

    pub fn sts_host(&self, identity: &Identity) -> StsHost {
        identity.sts_host_in(self.region(identity))
    }
}

pub fn judge(entry: &Entry<Session>, renewal: Renewal, need: Requirement, now: i64) -> Freshness {
    let lifetime = entry.value.time_left(now);
    let wanted = match renewal {
        Renewal::AtTheLastMoment => need.lifetime.min(PROMPT_BELOW),
        Renewal::ByAge | Renewal::NearItsEnd => need.lifetime,
    };
    if lifetime <= 0 {
        Freshness::Renew("it has expired")
    } else if entry.is_new {
        Freshness::Reuse
    } else if lifetime < wanted {
        Freshness::Renew("it is about to expire")
    } else if entry.age >= RENEW_AT_AGE && renewal == Renewal::ByAge {
        Freshness::Renew("it is 15 minutes old")
    } else {
        Freshness::Reuse
    }
}

#[cfg(test)]
mod tests {
    use super::Renewal::*;
    use super::*;
    use crate::system::secret::Secret;

    #[test]
    fn a_session_is_renewed_only_when_it_must_be() {
        const NOW: i64 = 1_900_000_000;
        const LONG: i64 = 13 * MINUTE;
        for (case, age, lifetime, is_new, renewal, wanted, want_reuse) in [
            ("young", 899, 2000, false, ByAge, LONG, true),
            ("15 minutes old", 900, 2000, false, ByAge, LONG, false),
            ("old, but the AWS CLI would keep it", 9000, LONG, false, NearItsEnd, LONG, true),
            ("kept, but too short", 9000, LONG - 1, false, NearItsEnd, LONG, false),
            ("old, but it took a code", 9000, 2000, false, AtTheLastMoment, LONG, true),
            ("just long enough", 10, LONG, false, ByAge, LONG, true),
            ("just too short", 10, LONG - 1, false, ByAge, LONG, false),
            ("not worth a prompt", 10, PROMPT_BELOW, false, AtTheLastMoment, LONG, true),
            ("worth a prompt", 10, PROMPT_BELOW - 1, false, AtTheLastMoment, LONG, false),
            ("only needed for the next role", 10, 1, false, AtTheLastMoment, 1, true),
            ("short, but just fetched", 0, 1, true, ByAge, LONG, true),
            ("dead, though just fetched", 0, 0, true, ByAge, LONG, false),
        ] {
            let expires = Some(NOW + lifetime + EXPIRY_MARGIN + 100);
            let keys = AccessKeys {
                access_key_id: String::new(),
                secret_access_key: Secret::new(""),
                session_token: None,
                expires,
            };
            let entry =
                Entry { value: Session { keys, offset: 100, instance_region: None }, age, is_new };
            let verdict = judge(&entry, renewal, Requirement::of(wanted), NOW);
            assert_eq!(verdict == Freshness::Reuse, want_reuse, "{case}");
        }
    }
}
