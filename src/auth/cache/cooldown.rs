//! "Do not try this again for a while": the note by which one process holds back the next.

use serde::{Deserialize, Serialize};

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::error::Error;
use crate::system::clock::HOUR;

/// One failing kubectl command runs its plugin five times in a row. All five runs fall within this
/// many seconds.
pub const KUBECTL_RETRIES: i64 = 10;

/// How long a note is kept after its cooldown has ended, so that a repeated one can be made longer.
const REMEMBERED_FOR: i64 = HOUR;

/// Something that should not be repeated at once.
pub enum Attempt {
    /// Getting a session. The host counts, because one region's STS can fail while the others work.
    Renewal { session: Digest, sts_host: String },
    /// Asking STS whether a session still works, after a cluster's 401.
    SessionCheck { session: Digest },
    /// Asking at the terminal for an MFA code.
    MfaPrompt { device: Digest },
    /// Asking at the terminal whether to sign in.
    SignInQuestion { sign_in: Digest },
    /// Opening the browser for a sign-in without asking first.
    SignInTab { sign_in: Digest },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    /// The ID of the process that failed.
    pub process: u32,
    pub error: Error,
}

#[derive(Serialize, Deserialize)]
struct Note {
    /// When the attempt may be made again, in Unix seconds.
    until: i64,
    /// How many cooldowns in a row this attempt has had, this one included.
    count: u32,
    failure: Option<Failure>,
}

/// A cooldown is stored in the cache. Without a cache it is never active.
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
            Self::SessionCheck { session } => key.add("check").add(session.bytes()),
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
        self.note().is_some_and(|note| self.cache.system.clock.now() < note.until)
    }

    /// How many cooldowns in a row the attempt has had lately.
    pub fn count(&self) -> u32 {
        self.note().map_or(0, |note| note.count)
    }

    /// The failure that started the cooldown, if it happened after this process began.
    pub fn failure_during_this_run(&self) -> Option<Failure> {
        self.cache.get_note::<Note>(self.name).filter(|entry| entry.is_new)?.value.failure
    }

    pub fn start(&self, seconds: i64) {
        self.start_again(seconds, 0);
    }

    /// Starts a cooldown that follows `earlier` ones in a row.
    pub fn start_again(&self, seconds: i64, earlier: u32) {
        self.write(seconds, earlier.saturating_add(1), None);
    }

    /// Starts a cooldown, and leaves `failure` for the processes that were waiting for this one.
    pub fn start_after(&self, failure: Failure, seconds: i64) {
        self.write(seconds, 1, Some(failure));
    }

    pub fn end(&self) {
        self.cache.remove(self.name);
    }

    fn note(&self) -> Option<Note> {
        self.cache.get_note(self.name).map(|entry| entry.value)
    }

    fn write(&self, seconds: i64, count: u32, failure: Option<Failure>) {
        let until = self.cache.system.clock.now() + seconds;
        self.cache.put(
            self.name,
            &Note { until, count, failure },
            until + REMEMBERED_FOR,
            String::new(),
        );
    }
}
