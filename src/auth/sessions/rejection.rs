//! Detects that a cluster has answered 401, and checks the cached session that signed the token.
//!
//! client-go does not tell its plugin about a 401. It only runs the plugin again, and it has no
//! other reason to ask for a token that it already holds, so a repeated request is taken as a 401.
//! A 401 can also mean that a valid identity has no access to the cluster, so the session is
//! removed only if STS refuses it too.

use std::time::Duration;

use super::chain::SessionChain;
use super::context::IdentityContext;
use super::engine::Requirement;
use super::session::Session;
use crate::auth::cache::Delivery;
use crate::auth::cache::cooldown::{Attempt, Cooldown};
use crate::auth::identity::Digest;
use crate::auth::sources::sts::KeyStatus;
use crate::auth::token::Token;
use crate::system::clock::MINUTE;
use crate::system::parent;

/// The minimum seconds between checks of one session, so that a program which simply runs eks-token
/// often does not cause a stream of STS calls.
const CHECK_INTERVAL: i64 = MINUTE;
/// The timeout for the STS call. It is short because the cached token may well be valid, and the
/// client is waiting for it.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

/// Records that the parent process receives `token`, and returns whether it has received the same
/// token before.
///
/// `stated_lifetime` is set if the client is told to run eks-token again after that many seconds.
/// Time is then divided into periods of that length, and only a second request within one period
/// counts as a repeat.
pub fn note_recipient(
    context: &IdentityContext<'_>,
    token: &Token,
    stated_lifetime: Option<i64>,
) -> Delivery {
    let IdentityContext { system, cache, .. } = context;
    let Some(parent) = parent::id(&system.env) else { return Delivery::First };
    let mut key = Digest::builder("delivery");
    if let Some(lifetime) = stated_lifetime {
        key.add((system.clock.now() / lifetime).to_be_bytes());
    }
    cache.note_delivery(key.add(parent.to_be_bytes()).add(token.value.expose()).finish())
}

/// Asks STS about the cached session, and removes or replaces the session if it no longer works.
/// Returns `None` without asking if there is no cached session, or if it was checked within the
/// last minute.
pub fn check_session(chain: &SessionChain<'_>) -> Option<KeyStatus> {
    let context = &chain.context;
    let (step, session) = (context.identity.last_step(), claim_check(chain)?);
    context
        .system
        .log
        .note(format_args!("the same process asks for this token again, as it does after a 401"));
    let status = chain.drop_if_refused(step, &session, &context.aws().with_timeout(CHECK_TIMEOUT));
    if status == KeyStatus::RefusedByOneRegion {
        let _ = chain.replace_without_prompting(step, Requirement::of(1));
    }
    Some(status)
}

/// Returns the cached session if this process should check it. The cooldown starts before the
/// check, so at most one process a minute makes it, even if that process is then killed.
fn claim_check(chain: &SessionChain<'_>) -> Option<Session> {
    let IdentityContext { identity, cache, .. } = *chain.context;
    let step = identity.last_step();
    let attempt = Attempt::SessionCheck { session: chain.key(step).ok()? };
    let cooldown = Cooldown::of(cache, &attempt);
    if cooldown.is_active() {
        return None;
    }
    let session = chain.cached(step)?;
    let lock = cache.lock(attempt.key(), Duration::ZERO);
    if lock.waited || cooldown.is_active() {
        return None;
    }
    cooldown.start(CHECK_INTERVAL);
    // If the cooldown could not be saved, as on a full disk, skip the check. Nothing would stop
    // every later process from making it too.
    cooldown.is_active().then_some(session)
}
