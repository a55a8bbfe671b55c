//! The time budget for one operation, such as getting a token, to wait for the network and for other
//! eks-token processes.
//!
//! Only time inside [`Deadline::spend`], or passed to [`Deadline::charge`], is deducted. Waiting
//! for the user or for an external program therefore never counts, and callers need not restart the
//! deadline afterwards.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::system::{Clock, locked};

/// The total time for all of an operation's requests, retries and waits for other processes.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(13);
/// A process that waits for another waits this much longer than its own deadline, so that it still
/// sees the result if the other process uses all of its time.
const EXTRA_WAIT_FOR_OTHER_PROCESS: Duration = Duration::from_millis(500);
/// The minimum time that a process has left after waiting for another, so that it can still make
/// its own requests if the other process was stuck.
const RESERVE_AFTER_WAIT: Duration = Duration::from_secs(2);

/// The time that an operation, such as getting a token, has left for the network. Clones share the
/// same remaining time.
#[derive(Clone)]
pub struct Deadline {
    left: Arc<Mutex<Duration>>,
    timeout: Duration,
}

impl Deadline {
    pub fn of(timeout: Duration, clock: Clock) -> Self {
        let timeout = clock.timeout(timeout);
        Self { left: Arc::new(Mutex::new(timeout)), timeout }
    }

    pub fn left(&self) -> Duration {
        *locked(&self.left)
    }

    /// Resets the remaining time to the full timeout.
    pub fn reset(&self) {
        *locked(&self.left) = self.timeout;
    }

    /// Calls `wait` with the remaining time, and then deducts the time that the call took.
    pub fn spend<T>(&self, wait: impl FnOnce(Duration) -> T) -> T {
        let started = Instant::now();
        let outcome = wait(self.left());
        self.charge(started.elapsed());
        outcome
    }

    /// Deducts time that was spent under another deadline.
    pub fn charge(&self, spent: Duration) {
        let mut left = locked(&self.left);
        *left = left.saturating_sub(spent);
    }

    /// Like [`Self::spend`], for waiting on another process that is making the same requests. The
    /// wait may run slightly past the deadline, and a small reserve of time is always left
    /// afterwards.
    pub fn spend_on_another_process<T>(&self, wait: impl FnOnce(Duration) -> T) -> T {
        let outcome = self.spend(|left| wait(left + EXTRA_WAIT_FOR_OTHER_PROCESS));
        let mut left = locked(&self.left);
        *left = RESERVE_AFTER_WAIT.max(*left);
        outcome
    }
}
