//! Detects an unresponsive region during a search. If other regions answer, the fault lies with the
//! region and not with a slow or broken network, so its requests can be cancelled early.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crate::auth::net::Cancellation;
use crate::system::{Clock, locked};

/// How long to wait for a region that has never answered. The time is counted from the last reply
/// of any region, or from this region's first request if that is later. Retries do not restart it.
const TIMEOUT: Duration = Duration::from_millis(4500);

/// Tracks whether one region has answered during a search, and cancels its requests if it stays
/// silent while other regions answer.
pub struct RegionWatch {
    timeout: Duration,
    /// When any region last replied. All the watches of one search share this value.
    last_answer_of_any: Arc<Mutex<Option<Instant>>>,
    first_sent: OnceLock<Instant>,
    has_answered: AtomicBool,
    is_given_up: AtomicBool,
}

impl RegionWatch {
    /// Creates the first watch of a search.
    pub fn new(clock: Clock) -> Self {
        let (last_answer_of_any, first_sent, has_answered, is_given_up) = Default::default();
        Self {
            timeout: clock.timeout(TIMEOUT),
            last_answer_of_any,
            first_sent,
            has_answered,
            is_given_up,
        }
    }

    /// Creates a watch for another region of the same search.
    pub fn for_another_region(&self) -> Self {
        let (first_sent, has_answered, is_given_up) = Default::default();
        Self {
            timeout: self.timeout,
            last_answer_of_any: self.last_answer_of_any.clone(),
            first_sent,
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
        let sent = *self.first_sent.get_or_init(|| sent);
        let last_answer = *locked(&self.last_answer_of_any);
        if last_answer.is_some_and(|last| last.max(sent).elapsed() > self.timeout) {
            self.is_given_up.store(true, Relaxed);
        }
        self.is_given_up.load(Relaxed) && self.is_silent()
    }
}
