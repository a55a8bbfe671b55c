//! Returns a cluster's token from the cache, or signs a new one with the identity's last session.

use super::chain::SessionChain;
use super::context::IdentityContext;
use super::engine::{Cacheable, Freshness, RenewalLock, Renewed, Requirement};
use super::session::{RENEW_AT_AGE, RenewalPolicy};
use super::{locks, rejection};
use crate::auth::aws::client::LARGE_OFFSET;
use crate::auth::cache::{Entry, EntryName};
use crate::auth::identity::{Digest, Step};
use crate::auth::token::{self, Token};
use crate::error::Result;
use crate::system::clock::format_span;

/// Returns a token that is valid for `lifetime` more seconds, if the credentials last that long.
/// `is_for_a_client` says that it goes to a program that runs eks-token again after a 401.
pub fn obtain(
    chain: &SessionChain<'_>,
    cluster: &str,
    lifetime: i64,
    is_for_a_client: bool,
) -> Result<Token> {
    let context = &chain.context;
    let item = CacheableToken { chain, name: cache_name(chain, cluster)?, cluster };
    let token = context.engine().obtain(&item, context.requirement(lifetime))?.value;
    if is_for_a_client && item.name.is_some() {
        rejection::check_if_repeated(chain, cluster, &token);
    }
    chain.drop_replaced_tokens()?;
    Ok(token)
}

/// Returns the name of the token's cache entry, or `None` if this identity's tokens are not cached.
pub fn cache_name(chain: &SessionChain<'_>, cluster: &str) -> Result<Option<EntryName>> {
    let identity = chain.context.identity;
    if identity.caches_nothing() {
        return Ok(None);
    }
    let session = chain.key(identity.last_step())?;
    Ok(Some(EntryName::Token { session, audience: identity.token_key(cluster) }))
}

struct CacheableToken<'a> {
    chain: &'a SessionChain<'a>,
    name: Option<EntryName>,
    cluster: &'a str,
}

impl CacheableToken<'_> {
    /// Returns whether the token is cached although the credentials that sign it are not, and are
    /// fetched only to sign it. There is then no session lock, so concurrent processes wait for
    /// each other's token instead.
    fn is_only_token_cached(&self) -> bool {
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

    fn expires_at(&self, token: &Token) -> i64 {
        token.expires
    }

    fn check_freshness(
        &self,
        entry: &mut Entry<Token>,
        requirement: Requirement,
    ) -> Result<Freshness> {
        let lifetime = entry.value.expires - self.chain.context.system.clock.now();
        let is_fresh_enough = entry.is_new || lifetime >= requirement.lifetime;
        Ok(if is_fresh_enough {
            Freshness::Reuse
        } else {
            Freshness::Renew("it is about to expire")
        })
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        if !self.is_only_token_cached() {
            return Ok(None);
        }
        let (context, will_store) = (&self.chain.context, self.chain.may_store(Step::Source));
        locks::for_session(context, Step::Source, context.identity.key(), will_store)
    }

    fn renew(&self, requirement: Requirement) -> Result<Renewed<Token>> {
        let chain = self.chain;
        let IdentityContext { system, identity, cache, .. } = *chain.context;
        let Entry { value: session, age, .. } = match self.is_only_token_cached() {
            true => Entry::new(chain.source.fetch()?),
            false => chain.obtain(identity.last_step(), requirement)?,
        };
        let (now, offset) = (system.clock.now(), session.offset);
        let token =
            token::presign(&session.keys, self.cluster, &session.sts_host(identity), now, offset)?;
        let lifetime = format_span(token.expires - now);
        system
            .log
            .note(format_args!("signed a token for {lifetime}, with a clock offset of {offset} s"));
        self.name.iter().for_each(|_| cache.sweep());

        // The cached token must expire when its session is due for renewal by age. Otherwise it
        // could keep a revoked session in use past that point.
        let is_renewed_by_age = age < RENEW_AT_AGE
            && chain.renewal_policy(identity.last_step()) == RenewalPolicy::ByAge;
        let renewal_time = if is_renewed_by_age { now + RENEW_AT_AGE - age } else { i64::MAX };
        // Do not cache the token if the local clock is far ahead. If that clock were then
        // corrected, the token would look valid long after it had expired.
        let keep_until = (offset >= -LARGE_OFFSET).then_some(token.expires.min(renewal_time));
        Ok(Renewed { entry: Entry::new(token), keep_until })
    }
}
