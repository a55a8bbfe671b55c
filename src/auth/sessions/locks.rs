//! Chooses the lock that a process takes before it renews a session or runs a credential helper,
//! and how long it waits for that lock.

use std::time::Duration;

use super::context::IdentityContext;
use super::engine::RenewalLock;
use crate::auth::cache::cooldown::Attempt;
use crate::auth::identity::{Digest, Helper, Mfa, Step};
use crate::auth::sources::program;
use crate::error::Result;

/// The timeout for a lock whose holder may be waiting for the user. This is longer than a
/// credential helper and an MFA prompt can take together.
pub const INTERACTIVE_LOCK_TIMEOUT: Duration = Duration::from_secs(600);

/// Takes the lock for renewing the credentials of `step`, whose cache key is `key`. Returns `None`
/// if the result will not be cached, because other processes would gain nothing by waiting.
///
/// Locks are always taken in the same order, from the last role back to the source, so two
/// processes cannot deadlock.
pub fn for_session(
    context: &IdentityContext<'_>,
    step: Step,
    key: Digest,
    will_store: bool,
) -> Result<Option<RenewalLock>> {
    let helper = context.identity.source.traits().program;
    // These are the keys of the credential helper and the MFA devices, which may wait for the user.
    let interactive_keys = || {
        helper
            .map(|helper| helper.key)
            .into_iter()
            .chain(context.identity.devices(step).map(Mfa::key))
    };
    program::check_no_loop(&context.system.env, interactive_keys())?;
    if !context.cache.shares_credentials() || !will_store {
        return Ok(None);
    }

    let acquire = |timeout| context.cache.lock(key, timeout);
    let lock = match interactive_keys().next() {
        Some(_) => acquire(INTERACTIVE_LOCK_TIMEOUT),
        None => context.aws().net.deadline.spend_on_another_process(acquire),
    };
    if lock.waited {
        context.check_identity_is_current()?;
    }
    let attempt = Attempt::Renewal { session: key, sts_host: context.identity.sts_host().name };
    // With `--wait-for-role`, failures are not shared: another process may have given up on a role
    // that this one should keep waiting for.
    let failure_cooldown = context.role_wait.is_none().then_some(attempt);
    Ok(Some(RenewalLock { lock, failure_cooldown }))
}

/// Takes the lock for running a credential helper. The first of several concurrent runs may prompt
/// the user, for example to unlock a vault, so the others wait for it.
///
/// They then run side by side, unless `is_answer_shared` says that one run's answer serves them
/// all. Failures are not shared, because each run may have a different result.
pub fn for_helper(
    context: &IdentityContext<'_>,
    helper: &Helper,
    is_answer_shared: bool,
) -> Result<Option<RenewalLock>> {
    let env = &context.system.env;
    program::check_no_loop(env, [helper.key].into_iter())?;
    // If another eks-token started this process through a helper, it may hold this same lock, and
    // waiting would deadlock.
    if program::is_nested(env) || context.is_diagnosis() {
        return Ok(None);
    }
    let lock = context.cache.lock(helper.key, INTERACTIVE_LOCK_TIMEOUT);
    let should_hold = !lock.waited || is_answer_shared;
    Ok(should_hold.then_some(RenewalLock { lock, failure_cooldown: None }))
}
