//! [`Session`], a set of AWS credentials, and the rules for when a cached session is renewed.

use serde::{Deserialize, Serialize};

use super::engine::{Freshness, PROMPT_BELOW, Requirement};
use crate::auth::cache::Entry;
use crate::auth::identity::Identity;
use crate::auth::token::EXPIRY_MARGIN;
use crate::auth::token::host::StsHost;
use crate::system::clock::MINUTE;
use crate::system::secret::AccessKeys;

/// The age, in seconds, at which a session is renewed if the AWS CLI would not have cached it. Not
/// every revocation can be detected, so this limits how long a revoked session stays in use.
pub const RENEW_AT_AGE: i64 = 15 * MINUTE;

/// When a cached session is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenewalPolicy {
    /// Once it is [`RENEW_AT_AGE`] seconds old, or sooner if it would expire before the required
    /// lifetime.
    ByAge,
    /// Only when it would expire before the required lifetime.
    NearExpiry,
    /// As late as possible, because a renewal may prompt the user.
    AsLateAsPossible,
}

/// AWS credentials, and what is needed to sign with them. A session is stored as the body of a
/// cache entry, so its fields must stay compatible between releases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub keys: AccessKeys,
    /// AWS's clock minus the local clock, in seconds.
    pub offset: i64,
    /// The EC2 instance's region, which is read from instance metadata along with the credentials
    /// if no region is configured.
    pub instance_region: Option<String>,
}

impl Session {
    /// Returns the time, by the local clock, after which a token signed with this session would
    /// count as expired.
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

/// Decides whether a cached session can be reused. One that was fetched during this run is reused
/// until it expires, because renewing it would not produce a longer one.
pub fn check_freshness(
    entry: &Entry<Session>,
    renewal_policy: RenewalPolicy,
    requirement: Requirement,
    now: i64,
) -> Freshness {
    let lifetime = entry.value.time_left(now);
    let wanted = match renewal_policy {
        RenewalPolicy::AsLateAsPossible => requirement.lifetime.min(PROMPT_BELOW),
        RenewalPolicy::ByAge | RenewalPolicy::NearExpiry => requirement.lifetime,
    };
    if lifetime <= 0 {
        Freshness::Renew("it has expired")
    } else if entry.is_new {
        Freshness::Reuse
    } else if lifetime < wanted {
        Freshness::Renew("it is about to expire")
    } else if entry.age >= RENEW_AT_AGE && renewal_policy == RenewalPolicy::ByAge {
        Freshness::Renew("it is 15 minutes old")
    } else {
        Freshness::Reuse
    }
}

#[cfg(test)]
mod tests {
    use super::RenewalPolicy::*;
    use super::*;
    use crate::system::secret::Secret;

    #[test]
    fn a_session_is_renewed_only_when_it_must_be() {
        const NOW: i64 = 1_900_000_000;
        const LONG: i64 = 13 * MINUTE;
        for (case, age, lifetime, is_new, renewal_policy, wanted, want_reuse) in [
            ("young", 899, 2000, false, ByAge, LONG, true),
            ("15 minutes old", 900, 2000, false, ByAge, LONG, false),
            ("old, but the AWS CLI would keep it", 9000, LONG, false, NearExpiry, LONG, true),
            ("kept, but too short", 9000, LONG - 1, false, NearExpiry, LONG, false),
            ("old, but it took a code", 9000, 2000, false, AsLateAsPossible, LONG, true),
            ("just long enough", 10, LONG, false, ByAge, LONG, true),
            ("just too short", 10, LONG - 1, false, ByAge, LONG, false),
            ("not worth a prompt", 10, PROMPT_BELOW, false, AsLateAsPossible, LONG, true),
            ("worth a prompt", 10, PROMPT_BELOW - 1, false, AsLateAsPossible, LONG, false),
            ("only needed for the next role", 10, 1, false, AsLateAsPossible, 1, true),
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
            let verdict = check_freshness(&entry, renewal_policy, Requirement::of(wanted), NOW);
            assert_eq!(verdict == Freshness::Reuse, want_reuse, "{case}");
        }
    }
}
