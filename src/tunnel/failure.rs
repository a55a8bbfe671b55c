//! The record of a command that failed to start, and the growing pause before it is tried again.

use serde::{Deserialize, Serialize};

use super::Tunnel;
use super::port::NoAnswer;
use crate::auth::cache::cooldown::KUBECTL_RETRIES;
use crate::auth::identity::Digest;
use crate::system::clock::MINUTE;

/// The longest pause, in seconds. It is short because the user may have fixed the cause.
const MAX_PAUSE: i64 = MINUTE;
/// The seconds after which an earlier failure no longer lengthens the next pause.
const FORGOTTEN_AFTER: i64 = 10 * MINUTE;

/// A tunnel's command as one identity. Another command or identity may well succeed where this one
/// has failed.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub tunnel: Tunnel,
    pub identity: Digest,
}

#[derive(Serialize, Deserialize)]
pub struct StartFailure {
    pub attempt: Attempt,
    pub why: NotStarted,
    /// When the start failed, in Unix seconds.
    time: i64,
    /// For how many seconds after that the attempt is not repeated.
    pause: i64,
}

/// Why a tunnel's command failed to start.
#[derive(Serialize, Deserialize)]
pub enum NotStarted {
    CannotRun(String),
    /// The command failed or was suspended. The text describes its exit status.
    Failed(String),
    /// The command exited successfully, which happens when it puts itself in the background.
    Finished,
    /// The command kept running, and this was the last result of asking the cluster through it.
    NoAnswer(NoAnswer),
}

impl StartFailure {
    /// The pause is twice that of the `earlier` failure, if that was a recent one of this attempt.
    pub fn new(attempt: Attempt, why: NotStarted, now: i64, earlier: Option<Self>) -> Self {
        let earlier = earlier.filter(|it| it.is_of(&attempt, now, FORGOTTEN_AFTER));
        let pause = earlier.map_or(KUBECTL_RETRIES, |it| it.pause.saturating_mul(2).min(MAX_PAUSE));
        Self { attempt, why, time: now, pause }
    }

    /// Whether it is too soon to repeat `attempt`.
    pub fn pauses(&self, attempt: &Attempt, now: i64) -> bool {
        self.is_of(attempt, now, self.pause)
    }

    pub fn seconds_of_pause_left(&self, now: i64) -> i64 {
        self.time.saturating_add(self.pause).saturating_sub(now).max(0)
    }

    /// Whether `attempt` failed within the last `seconds`. A time in the future does not count,
    /// because it was written before the clock was set back.
    fn is_of(&self, attempt: &Attempt, now: i64, seconds: i64) -> bool {
        self.attempt == *attempt && (0..seconds).contains(&now.saturating_sub(self.time))
    }
}
