//! Serves a cluster's token from the cache, or signs a new one with the identity's last session.

use super::chain::SessionChain;
use super::context::IdentityContext;
use super::engine::{Cacheable, Freshness, RenewalLock, Renewed, Requirement};
use super::session::{RENEW_AT_AGE, Renewal};
use super::{locks, rejection};
use crate::auth::aws::client::LARGE_OFFSET;
use crate::auth::cache::{Delivery, Entry, EntryName};
use crate::auth::identity::{Digest, Step};
use crate::auth::sources::sts::KeyStatus;
use crate::auth::token::{self, Token};
use crate::error::Result;
use crate::system::clock::format_span;

/// A token that is good for `lifetime` seconds, if the credentials last that long. `stated_lifetime` is set
/// if the client will be told to run us again after that many seconds.
pub fn obtain(
    chain: &SessionChain<'_>,
    cluster: &str,
    lifetime: i64,
    stated_lifetime: Option<i64>,
) -> Result<Token> {
    let context = &chain.context;
    let item = CacheableToken { chain, name: cache_name(chain, cluster)?, cluster, lifetime };
    let obtain = || context.engine().obtain(&item, context.need(lifetime)).map(|entry| entry.value);
    let mut token = obtain()?;
    if let Some(name) = item.name
        && rejection::note_recipient(context, &token, stated_lifetime) == Delivery::Repeated
        && rejection::check_session(chain).is_some_and(|status| status != KeyStatus::Unknown)
    {
        // Even if the cached session is good, the token may have been signed with an earlier one.
        context.cache.remove(name);
        token = obtain()?;
        rejection::note_recipient(context, &token, stated_lifetime);
    }
    chain.drop_replaced_tokens()?;
    Ok(token)
}

/// The name of the token's cache entry. `None` if this identity's tokens are not cached.
pub fn cache_name(chain: &SessionChain<'_>, cluster: &str) -> Result<Option<EntryName>> {
    let identity = chain.context.identity;
    if identity.caches_nothing() {
        return Ok(None);
    }
    let session = chain.key(identity.last_step())?;
    Ok(Some(EntryName::Token { session, audience: identity.audience_key(cluster) }))
}

struct CacheableToken<'a> {
    chain: &'a SessionChain<'a>,
    name: Option<EntryName>,
    cluster: &'a str,
    lifetime: i64,
}

impl CacheableToken<'_> {
    /// If the identity has no stored session, callers wait for each other's token instead.
    fn is_all_that_is_stored(&self) -> bool {
        let identity = self.chain.context.identity;
        !identity.is_cached(identity.last_step()) && !identity.source.traits().is_asked_every_time
    }
}

impl Cacheable for CacheableToken<'_> {
    type Value = Token;

    fn name(&self) -> Option<EntryName> {
        self.name
    }

    fn label(&self) -> String {
        format!("cluster {}: {}", self.cluster, self.chain.context.identity)
    }

    fn provenance(&self) -> Vec<Digest> {
        self.chain.provenance(self.chain.context.identity.last_step())
    }

    fn ends(&self, token: &Token) -> i64 {
        token.expires
    }

    fn judge(&self, entry: &mut Entry<Token>, need: Requirement) -> Result<Freshness> {
        let lifetime = entry.value.expires - self.chain.context.system.clock.now();
        let will_do = entry.is_new || lifetime >= need.lifetime;
        Ok(if will_do { Freshness::Reuse } else { Freshness::Renew("it is about to expire") })
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        match self.is_all_that_is_stored() {
            true => {
                let context = &self.chain.context;
                locks::for_session(
                    context,
                    Step::Source,
                    context.identity.key(),
                    !context.is_diagnosis(),
                )
            }
            false => Ok(None),
        }
    }

    fn renew(&self, may_prompt: bool) -> Result<Renewed<Token>> {
        let chain = self.chain;
        let IdentityContext { system, identity, cache, .. } = *chain.context;
        let Entry { value: session, age, .. } = match self.is_all_that_is_stored() {
            true => Entry::new(chain.source.fetch()?),
            false => chain.obtain(
                identity.last_step(),
                Requirement { may_prompt, ..chain.context.need(self.lifetime) },
            )?,
        };
        let (now, offset) = (system.clock.now(), session.offset);
        let token =
            token::presign(&session.keys, self.cluster, &session.sts_host(identity), now, offset)?;
        let lifetime = format_span(token.expires - now);
        system
            .log
            .note(format_args!("signed a token for {lifetime}, with a clock offset of {offset} s"));
        self.name.iter().for_each(|_| cache.sweep());

        // Served any longer, it would keep a revoked session in use past its renewal.
        let is_renewed_by_age =
            age < RENEW_AT_AGE && chain.renewal(identity.last_step()) == Renewal::ByAge;
        let renewal = if is_renewed_by_age { now + RENEW_AT_AGE - age } else { i64::MAX };
        // If our clock is far ahead and is then set right, a stored token would look valid long after it has expired.
        let keep_until = (offset >= -LARGE_OFFSET).then_some(token.expires.min(renewal));
        Ok(Renewed { entry: Entry::new(token), keep_until })
    }
}
