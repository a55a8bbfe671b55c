//! Tells a region that is down from a network that is slow or down, by whether other regions answer.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::auth::net::Cancellation;
use crate::system::{Clock, locked};

/// How long a region that has never answered is waited for, once the others have nothing more to say.
const TIMEOUT: Duration = Duration::from_millis(4500);

/// One region's part in a search.
pub struct RegionWatch {
    timeout: Duration,
    /// Shared by all regions of the search.
    last_answer_of_any: Arc<Mutex<Option<Instant>>>,
    has_answered: AtomicBool,
    is_given_up: AtomicBool,
}

impl RegionWatch {
    /// For the first region of a search.
    pub fn new(clock: Clock) -> Self {
        let (last_answer_of_any, has_answered, is_given_up) = Default::default();
        Self { timeout: clock.timeout(TIMEOUT), last_answer_of_any, has_answered, is_given_up }
    }

    /// For another region of the same search.
    pub fn beside(&self) -> Self {
        let (has_answered, is_given_up) = Default::default();
        Self {
            timeout: self.timeout,
            last_answer_of_any: self.last_answer_of_any.clone(),
            has_answered,
            is_given_up,
        }
    }

    /// Whether other regions have answered, and this one never has.
    pub fn is_silent(&self) -> bool {
        !self.has_answered.load(Relaxed) && locked(&self.last_answer_of_any).is_some()
    }
}

impl Cancellation for RegionWatch {
    fn note_reply(&self) {
        self.has_answered.store(true, Relaxed);
        *locked(&self.last_answer_of_any) = Some(Instant::now());
    }

    fn is_cancelled(&self, sent: Instant) -> bool {
        let last_answer = *locked(&self.last_answer_of_any);
        if last_answer.is_some_and(|last| last.max(sent).elapsed() > self.timeout) {
            self.is_given_up.store(true, Relaxed);
        }
        self.is_given_up.load(Relaxed) && self.is_silent()
    }
}
