//! The time that a run may spend on machines. People and helpers are timed apart.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::locked;

/// For all calls, retries and lock waits together, so that we end within 15 s.
const BUDGET: Duration = Duration::from_secs(13);
/// The part of it that may go on waiting for other processes.
const LOCK_BUDGET: Duration = Duration::from_secs(5);

/// Clones share one budget.
#[derive(Clone)]
pub struct Deadline {
    began: Arc<Mutex<Instant>>,
    budget: Duration,
}

impl Deadline {
    pub fn start() -> Self {
        Self { began: Arc::new(Mutex::new(Instant::now())), budget: BUDGET }
    }

    /// Grants the full time again, after a wait for a person or a helper.
    pub fn restart(&self) {
        *locked(&self.began) = Instant::now();
    }

    /// For a step that we can do without, so that it leaves time for the rest.
    pub fn halved(&self) -> Self {
        Self { began: self.began.clone(), budget: self.spent() + self.left() / 2 }
    }

    pub fn left(&self) -> Duration {
        self.budget.saturating_sub(self.spent())
    }

    pub fn left_for_locks(&self) -> Duration {
        LOCK_BUDGET.saturating_sub(self.spent())
    }

    fn spent(&self) -> Duration {
        locked(&self.began).elapsed()
    }
}
