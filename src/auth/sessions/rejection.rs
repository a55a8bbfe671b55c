//! What happens when a cluster or AWS refuses a cached session. The refusal may as well be of a good
//! identity, or by a region that is not enabled, so a session is dropped only on STS's word.
//!
//! client-go does not tell its plugin of a 401, but runs it again. It has no other reason to ask for
//! a token that it already holds.

use std::time::Duration;

use super::engine::Need;
use super::session::{RENEW_AT_AGE, Renewal};
use super::{Session, Sessions};
use crate::auth::aws::client::Aws;
use crate::auth::cache::{Delivery, Entry, Name};
use crate::auth::identity::{Key, Step};
use crate::auth::sources::sts::{KeyStatus, Sts};
use crate::auth::token::Token;
use crate::error::{Blame, Result};
use crate::system::clock::MINUTE;
use crate::system::parent;

/// A program that merely runs us often must not turn into a stream of calls.
const BETWEEN_CHECKS: i64 = MINUTE;
/// The token is in hand and may well be good, so nobody waits long for STS's opinion.
const CHECK_PATIENCE: Duration = Duration::from_secs(3);

impl Sessions<'_> {
    /// Notes that our parent process gets `token`.
    pub(super) fn note_recipient(&self, token: &Token) -> Delivery {
        parent::id(&self.system.env).map_or(Delivery::First, |parent| {
            let mut key = Key::builder("delivery");
            // A client that comes back when it was told to is in a later period, and has met no 401.
            if let Some(life) = self.stated_life {
                key.add((self.system.clock.now() / life).to_be_bytes());
            }
            self.cache
                .note_delivery(key.add(parent.to_be_bytes()).add(token.value.expose()).finish())
        })
    }

    /// Drops or replaces the cached session if it no longer works. `None` if there is no such
    /// session, or it was checked within the last minute.
    pub(super) fn check_session(&self) -> Option<KeyStatus> {
        let (step, session) = (self.identity.last_step(), self.take_turn_to_check()?);
        let log = &self.system.log;
        log.note(format_args!(
            "the same process asks for this token again, as it does after a 401"
        ));
        let status = self.drop_if_dead(step, &session, &self.aws().within(CHECK_PATIENCE));
        if status == KeyStatus::RefusedByOneRegion {
            let _ = self.replace_without_a_person(step, Need::of(1));
        }
        Some(status)
    }

    /// Makes `call` with the credentials of `step`, and once more if a cached session may be why it
    /// failed. A session that a policy has revoked is merely denied, like one that lacks a permission.
    pub(super) fn call_with<T>(
        &self,
        step: Step,
        need: Need,
        may_repeat_if_denied: bool,
        call: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        let Entry { value: session, is_new, .. } = self.obtain(step, need)?;
        let error = match call(&session) {
            Err(error) if !is_new => error,
            outcome => return outcome,
        };
        let status = match error.cause.blames_session() {
            Blame::No => return Err(error),
            Blame::Perhaps => KeyStatus::Unknown,
            Blame::Yes => self.drop_if_dead(step, &session, self.aws()),
        };
        match status {
            KeyStatus::Refused => call(&self.obtain(step, need)?.value),
            KeyStatus::Accepted => Err(error),
            _ if self.costs_a_code(step) => Err(error),
            KeyStatus::RefusedByOneRegion | KeyStatus::Unknown => {
                match self.replace_without_a_person(step, need) {
                    Ok(entry) if may_repeat_if_denied => call(&entry.value),
                    _ => Err(error),
                }
            }
        }
    }

    /// A cluster goes on accepting a session that a policy has revoked, but AWS's own services do
    /// not. So our calls to them prefer one that is young.
    pub(super) fn replace_if_old(&self, life: i64) -> Result<()> {
        let (step, need) = (self.identity.last_step(), self.need(life));
        if self.renewal(step) == Renewal::NearItsEnd && self.obtain(step, need)?.age >= RENEW_AT_AGE
        {
            let _ = self.replace_without_a_person(step, need);
        }
        Ok(())
    }

    /// Drops the identity's cached session if STS no longer accepts it, and says whether it did.
    pub fn drop_dead_session(&self) -> bool {
        let step = self.identity.last_step();
        self.cached(step).is_some_and(|session| {
            self.drop_if_dead(step, &session, self.aws()) == KeyStatus::Refused
        })
    }

    fn drop_if_dead(&self, step: Step, session: &Session, aws: &Aws) -> KeyStatus {
        let sts = Sts::new(aws, &session.sts_host(self.identity), Some(&session.keys));
        let status = sts.key_status();
        self.system.log.note(format_args!("STS {status}"));
        if status == KeyStatus::Refused {
            self.forget(step);
        }
        status
    }

    /// The old session stays if this fails.
    fn replace_without_a_person(&self, step: Step, need: Need) -> Result<Entry<Session>> {
        self.obtain(step, Need { may_prompt: false, only_new: true, ..need })
    }

    /// Gives the session to one caller a minute. The turn is used up even if that caller is killed.
    fn take_turn_to_check(&self) -> Option<Session> {
        let Self { system, identity, cache, .. } = self;
        let step = identity.last_step();
        let key = Key::builder("checked").add(self.key(step).ok()?.bytes()).finish();
        let is_taken = || cache.header(Name::Note(key)).is_some();
        if is_taken() {
            return None;
        }
        let session = self.cached(step)?;
        let lock = cache.lock(key, Duration::ZERO);
        if lock.waited || is_taken() {
            return None;
        }
        cache.put(Name::Note(key), &(), system.clock.now() + BETWEEN_CHECKS, String::new());
        // On a full disk, nothing would hold the next caller back.
        is_taken().then_some(session)
    }
}
