//! Notices that a cluster has answered 401, and checks the cached session that signed the token.
//!
//! client-go does not tell its plugin about a 401. It runs the plugin again, and it has no other
//! reason to ask for a token that it already holds. A 401 may also mean that a valid identity has no
//! access, so a session is dropped only if STS refuses it too.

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

/// A program that merely runs us often must not cause a stream of calls to STS.
const BETWEEN_CHECKS: i64 = MINUTE;
/// Short, because the cached token may well be good and the client is waiting for it.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

/// Notes that our parent process gets `token`, and says whether it has had that token before.
///
/// `stated_lifetime` is set if the client is told to come back after that many seconds. A client that
/// comes back in a later period of that length has then met no 401.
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

/// Asks STS about the cached session, and drops or replaces it if it no longer works. `None` if there
/// is no such session, or it was checked within the last minute.
pub fn check_session(chain: &SessionChain<'_>) -> Option<KeyStatus> {
    let context = &chain.context;
    let (step, session) = (context.identity.last_step(), claim_check(chain)?);
    context
        .system
        .log
        .note(format_args!("the same process asks for this token again, as it does after a 401"));
    let status = chain.drop_if_dead(step, &session, &context.aws().within(CHECK_TIMEOUT));
    if status == KeyStatus::RefusedByOneRegion {
        let _ = chain.replace_without_prompting(step, Requirement::of(1));
    }
    Some(status)
}

/// Gives the session to at most one process a minute, even if that process is then killed.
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
    cooldown.start(BETWEEN_CHECKS);
    // On a full disk the cooldown is not saved, and nothing would hold the next process back.
    cooldown.is_active().then_some(session)
}
