//! A network's delay, and how many requests overlap.

use std::sync::Mutex;
use std::time::Duration;

use super::{FakeAws, World, lock};

#[derive(Default)]
pub(super) struct Traffic {
    latency: Duration,
    in_flight: usize,
    most_in_flight: usize,
}

/// Counts a request as in flight while it spends the latency, and then `wait`.
pub(super) fn travel(world: &Mutex<World>, wait: impl FnOnce()) {
    let latency = {
        let traffic = &mut lock(world).traffic;
        traffic.in_flight += 1;
        traffic.most_in_flight = traffic.most_in_flight.max(traffic.in_flight);
        traffic.latency
    };
    std::thread::sleep(latency);
    wait();
    lock(world).traffic.in_flight -= 1;
}

impl FakeAws {
    /// Delays every reply.
    pub fn set_latency(&self, latency: Duration) {
        self.world().traffic.latency = latency;
    }

    /// The most requests that have waited for their replies at one time.
    pub fn most_in_flight(&self) -> usize {
        self.world().traffic.most_in_flight
    }
}
