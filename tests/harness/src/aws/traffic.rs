//! A network's delay, and how many requests overlap.

use std::sync::Mutex;
use std::time::Duration;

use super::{FakeAws, World, lock};
use crate::net::Request;

#[derive(Default)]
pub(super) struct Traffic {
    latency: Duration,
    /// A region, and how much longer its lists of clusters take.
    slow_region: Option<(String, Duration)>,
    in_flight: usize,
    most_in_flight: usize,
}

/// Counts a request as in flight while it spends the latency, and then `wait`.
pub(super) fn travel(world: &Mutex<World>, request: &Request, wait: impl FnOnce()) {
    let latency = {
        let traffic = &mut lock(world).traffic;
        traffic.in_flight += 1;
        traffic.most_in_flight = traffic.most_in_flight.max(traffic.in_flight);
        let signature = request.header("authorization").filter(|_| request.path == "/clusters");
        let region = signature.and_then(|signature| signature.split('/').nth(2));
        let slow = traffic.slow_region.as_ref().filter(|(slow, _)| Some(&**slow) == region);
        traffic.latency + slow.map_or(Duration::ZERO, |(_, delay)| *delay)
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

    /// Delays every ListClusters in one region.
    pub fn delay_region(&self, region: &str, delay: Duration) {
        self.world().traffic.slow_region = Some((region.into(), delay));
    }

    /// The most requests that have waited for their replies at one time.
    pub fn most_in_flight(&self) -> usize {
        self.world().traffic.most_in_flight
    }
}
