//! A cluster's token, as something that the engine keeps.

use super::Sessions;
use super::engine::{Cacheable, Freshness, Need, RenewalLock, Renewed};
use super::session::{RENEW_AT_AGE, Renewal};
use crate::auth::aws::client::LARGE_OFFSET;
use crate::auth::cache::{Entry, Name};
use crate::auth::identity::{Key, Step};
use crate::auth::token::{self, Token};
use crate::error::Result;
use crate::system::clock::format_span;

pub struct CacheableToken<'a> {
    pub sessions: &'a Sessions<'a>,
    pub name: Option<Name>,
    pub cluster: &'a str,
    pub life: i64,
}

impl CacheableToken<'_> {
    /// If the identity has no stored session, callers wait for each other's token instead.
    fn is_all_that_is_stored(&self) -> bool {
        let Sessions { identity, .. } = self.sessions;
        !self.sessions.is_stored(identity.last_step())
            && !identity.source.traits().can_change_unseen
    }
}

impl Cacheable for CacheableToken<'_> {
    type Value = Token;

    fn name(&self) -> Option<Name> {
        self.name
    }

    fn label(&self) -> String {
        format!("cluster {}: {}", self.cluster, self.sessions.identity)
    }

    fn provenance(&self) -> Vec<Key> {
        self.sessions.provenance(self.sessions.identity.last_step())
    }

    fn ends(&self, token: &Token) -> i64 {
        token.expires
    }

    fn judge(&self, entry: &mut Entry<Token>, need: Need) -> Result<Freshness> {
        let life = entry.value.expires - self.sessions.system.clock.now();
        let will_do = entry.is_new || life >= need.life;
        Ok(if will_do { Freshness::Reuse } else { Freshness::Renew("it is about to expire") })
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        match self.is_all_that_is_stored() {
            true => self.sessions.lock_renewal(Step::Source, self.sessions.identity.key()),
            false => Ok(None),
        }
    }

    fn renew(&self, may_prompt: bool) -> Result<Renewed<Token>> {
        let sessions = self.sessions;
        let Sessions { system, identity, cache, .. } = sessions;
        let Entry { value: session, age, .. } = match self.is_all_that_is_stored() {
            true => Entry::new(sessions.fetch_from_source()?),
            false => sessions
                .obtain(identity.last_step(), Need { may_prompt, ..sessions.need(self.life) })?,
        };
        let (now, offset) = (system.clock.now(), session.offset);
        let token =
            token::presign(&session.keys, self.cluster, &session.sts_host(identity), now, offset)?;
        let life = format_span(token.expires - now);
        system
            .log
            .note(format_args!("signed a token for {life}, with a clock offset of {offset} s"));
        self.name.iter().for_each(|_| cache.sweep());

        // Served any longer, it would keep a revoked session in use past its renewal.
        let is_renewed_by_age =
            age < RENEW_AT_AGE && sessions.renewal(identity.last_step()) == Renewal::ByAge;
        let renewal = if is_renewed_by_age { now + RENEW_AT_AGE - age } else { i64::MAX };
        // If our clock is far ahead and is then set right, a stored token would look valid long after it has expired.
        let keep_until = (offset >= -LARGE_OFFSET).then_some(token.expires.min(renewal));
        Ok(Renewed { entry: Entry::new(token), keep_until })
    }
}
