//! Cooldowns: cache entries with which one process tells later ones not to repeat an attempt for a
//! while, such as a request that failed or a prompt that was not answered.

use serde::{Deserialize, Serialize};

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::error::Error;
use crate::system::clock::HOUR;

/// One failing kubectl command runs its plugin five times in a row. All five runs fall within this
/// many seconds.
pub const KUBECTL_RETRIES: i64 = 10;

/// The seconds for which a cooldown's record is kept after the cooldown ends, so that a repeated
/// cooldown can be made longer.
const REMEMBERED_FOR: i64 = HOUR;

/// Something that should not be repeated at once.
pub enum Attempt {
    /// Fetching a session. The STS host is part of the key, because one region's STS can fail while
    /// the others work.
    Renewal { session: Digest, sts_host: String },
    /// Renewing a cache entry that is still valid.
    EarlyRenewal { entry: EntryName },
    /// Asking STS whether a session still works, after a cluster's 401. With a `parent`, this
    /// counts only the checks that this client has caused.
    SessionCheck { session: Digest, parent: Option<u32> },
    /// Asking at the terminal for an MFA code.
    MfaPrompt { device: Digest },
    /// Asking at the terminal whether to sign in.
    SignInQuestion { sign_in: Digest },
    /// Opening the browser for a sign-in without asking first.
    SignInTab { sign_in: Digest },
}

/// A failed attempt, stored so that the processes that were waiting for it can report the same
/// error.
#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    /// The ID of the process that failed.
    pub process: u32,
    pub error: Error,
}

#[derive(Serialize, Deserialize)]
struct CooldownRecord {
    /// When the attempt may be made again, in Unix seconds.
    until: i64,
    /// How many cooldowns in a row this attempt has had, this one included.
    count: u32,
    failure: Option<Failure>,
}

/// The cooldown of one [`Attempt`]. It is stored in the cache, so without a cache it is never
/// active.
pub struct Cooldown<'a> {
    cache: &'a Cache<'a>,
    name: EntryName,
}

impl Attempt {
    pub fn key(&self) -> Digest {
        let mut key = Digest::builder("cooldown");
        match self {
            Self::Renewal { session, sts_host } => {
                key.add("renewal").add(session.bytes()).add(sts_host)
            }
            Self::EarlyRenewal { entry } => key.add("early renewal").add(entry.to_string()),
            Self::SessionCheck { session, parent } => {
                key.add("check").add(session.bytes()).add_optional(parent.map(u32::to_be_bytes))
            }
            Self::MfaPrompt { device } => key.add("prompt").add(device.bytes()),
            Self::SignInQuestion { sign_in } => key.add("question").add(sign_in.bytes()),
            Self::SignInTab { sign_in } => key.add("tab").add(sign_in.bytes()),
        }
        .finish()
    }
}

impl<'a> Cooldown<'a> {
    pub fn of(cache: &'a Cache<'a>, attempt: &Attempt) -> Self {
        Self { cache, name: EntryName::Cooldown(attempt.key()) }
    }

    pub fn is_active(&self) -> bool {
        self.record().is_some_and(|record| self.cache.system.clock.now() < record.until)
    }

    /// Returns how many consecutive cooldowns the attempt has had recently.
    pub fn count(&self) -> u32 {
        self.record().map_or(0, |record| record.count)
    }

    /// Returns the failure that started the cooldown, if it happened after this process started.
    pub fn failure_during_this_run(&self) -> Option<Failure> {
        self.cache.get_note::<CooldownRecord>(self.name).filter(|entry| entry.is_new)?.value.failure
    }

    pub fn start(&self, seconds: i64) {
        self.start_again(seconds, 0);
    }

    /// Starts a cooldown of `seconds`. `earlier` is how many consecutive cooldowns came before it.
    pub fn start_again(&self, seconds: i64, earlier: u32) {
        self.write(seconds, earlier.saturating_add(1), None);
    }

    /// Starts a cooldown of `seconds`, and stores `failure` for the processes that were waiting for
    /// this one.
    pub fn start_after(&self, failure: Failure, seconds: i64) {
        self.write(seconds, 1, Some(failure));
    }

    pub fn end(&self) {
        self.cache.remove(self.name);
    }

    fn record(&self) -> Option<CooldownRecord> {
        self.cache.get_note(self.name).map(|entry| entry.value)
    }

    fn write(&self, seconds: i64, count: u32, failure: Option<Failure>) {
        let until = self.cache.system.clock.now() + seconds;
        self.cache.put(
            self.name,
            &CooldownRecord { until, count, failure },
            until + REMEMBERED_FOR,
            String::new(),
        );
    }
}
