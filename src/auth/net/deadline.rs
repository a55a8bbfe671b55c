//! The time that one job may spend waiting for machines.
//!
//! It runs only inside [`Deadline::spend`], so a wait for a person or a program never counts,
//! and no caller has to restart it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::system::{Clock, locked};

/// For all of a job's calls, retries and waits for other processes together.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(13);
/// A waiter allows this much longer than the process that it waits for, so that it sees the result.
const WAITERS_LEAD: Duration = Duration::from_millis(500);
/// What a waiter still gets for calls of its own, once the other process has turned out to be stuck.
const WAITERS_RESERVE: Duration = Duration::from_secs(2);

/// Clones share one allowance.
#[derive(Clone)]
pub struct Deadline {
    left: Arc<Mutex<Duration>>,
    allowance: Duration,
}

impl Deadline {
    pub fn of(allowance: Duration, clock: Clock) -> Self {
        let allowance = clock.timeout(allowance);
        Self { left: Arc::new(Mutex::new(allowance)), allowance }
    }

    pub fn left(&self) -> Duration {
        *locked(&self.left)
    }

    pub fn begin_job(&self) {
        *locked(&self.left) = self.allowance;
    }

    /// Gives `wait` the time that is left, and takes off what it used.
    pub fn spend<T>(&self, wait: impl FnOnce(Duration) -> T) -> T {
        let started = Instant::now();
        let outcome = wait(self.left());
        self.charge(started.elapsed());
        outcome
    }

    /// Takes off time that was spent under another deadline.
    pub fn charge(&self, spent: Duration) {
        let mut left = locked(&self.left);
        *left = left.saturating_sub(spent);
    }

    /// Like [`Self::spend`], for a wait on another process that is making the calls that we would make.
    pub fn spend_on_another_process<T>(&self, wait: impl FnOnce(Duration) -> T) -> T {
        let outcome = self.spend(|left| wait(left + WAITERS_LEAD));
        let mut left = locked(&self.left);
        *left = WAITERS_RESERVE.max(*left);
        outcome
    }
}
