//! Tells a region that is down from a network that is slow or down, by whether other regions answer.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::system::locked;

/// How long a region that has never answered is waited for, once the others have nothing more to say.
pub const PATIENCE: Duration = Duration::from_millis(4500);

/// One region's part in a search.
#[derive(Default)]
pub struct RegionWatch {
    /// Shared by all regions of the search.
    last_answer_of_any: Arc<Mutex<Option<Instant>>>,
    has_answered: AtomicBool,
    is_given_up: AtomicBool,
}

impl RegionWatch {
    /// For another region of the same search.
    pub fn beside(&self) -> Self {
        Self { last_answer_of_any: self.last_answer_of_any.clone(), ..Self::default() }
    }

    /// Whether other regions have answered, and this one never has.
    pub fn is_silent(&self) -> bool {
        !self.has_answered.load(Relaxed) && locked(&self.last_answer_of_any).is_some()
    }

    pub(super) fn note_answer(&self) {
        self.has_answered.store(true, Relaxed);
        *locked(&self.last_answer_of_any) = Some(Instant::now());
    }

    pub(super) fn is_given_up(&self) -> bool {
        self.is_given_up.load(Relaxed) && self.is_silent()
    }

    /// Ends when the region is given up, which may be never.
    pub(super) async fn given_up(&self, patience: Duration) {
        let asked = Instant::now();
        while !self.is_given_up() {
            tokio::time::sleep(patience / 50).await;
            let last_answer = *locked(&self.last_answer_of_any);
            if last_answer.is_some_and(|last| last.max(asked).elapsed() > patience) {
                self.is_given_up.store(true, Relaxed);
            }
        }
    }
}
