//! Who waits for whom, and for how long.

use std::time::Duration;

use super::context::IdentityContext;
use super::engine::RenewalLock;
use crate::auth::cache::cooldown::Attempt;
use crate::auth::identity::{Digest, Helper, Mfa, Step};
use crate::auth::sources::program;
use crate::error::Result;

/// Longer than a helper and a prompt together may take.
pub const INTERACTIVE_LOCK_TIMEOUT: Duration = Duration::from_secs(600);

/// Waits until nobody else is getting the credentials of `step`, which `key` names. Turns are
/// taken from the last role back to the source, so no two callers can wait for each other.
pub fn for_session(
    context: &IdentityContext<'_>,
    step: Step,
    key: Digest,
    will_store: bool,
) -> Result<Option<RenewalLock>> {
    let helper = context.identity.source.traits().program;
    let programs = || {
        helper
            .map(|helper| helper.key)
            .into_iter()
            .chain(context.identity.devices(step).map(Mfa::key))
    };
    program::check_no_loop(&context.system.env, programs())?;
    if !context.cache.shares_credentials() || !will_store {
        return Ok(None);
    }

    let acquire = |timeout| context.cache.lock(key, timeout);
    let lock = match programs().next() {
        Some(_) => acquire(INTERACTIVE_LOCK_TIMEOUT),
        None => context.aws().net.deadline.spend_on_another_process(acquire),
    };
    if lock.waited {
        context.check_identity_is_current()?;
    }
    let attempt = Attempt::Renewal { session: key, sts_host: context.identity.sts_host().name };
    // Another caller may have given up on a role that we are to wait for.
    let failure = context.role_wait.is_none().then_some(attempt);
    Ok(Some(RenewalLock { lock, failure }))
}

/// Runs of one helper take turns, so that only the first prompts. Each may end differently.
pub fn for_helper(context: &IdentityContext<'_>, helper: &Helper) -> Result<Option<RenewalLock>> {
    let env = &context.system.env;
    program::check_no_loop(env, [helper.key].into_iter())?;
    // The eks-token above us may hold this very turn.
    if program::is_nested(env) || context.is_diagnosis() {
        return Ok(None);
    }
    Ok(Some(RenewalLock {
        lock: context.cache.lock(helper.command_key(), INTERACTIVE_LOCK_TIMEOUT),
        failure: None,
    }))
}
