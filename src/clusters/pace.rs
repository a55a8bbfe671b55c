//! Rate limiting for calls to AWS. [`Pace`] lets many threads share one endpoint: it spaces out
//! their calls, slows all of them when one is throttled, and fails all of them once the endpoint
//! stops answering. [`SerialPace`] is for calls that are made one at a time.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::auth::aws::client::{AwsClient, call_once};
use crate::auth::aws::settings::Service;
use crate::error::{Cause, Error, Kind, Result};
use crate::system::locked;
use crate::system::secret::Secret;

/// The gap between calls after the first throttling error. Each further one doubles the gap.
const FIRST_GAP: Duration = Duration::from_millis(100);
const MAX_GAP: Duration = Duration::from_secs(1);
/// A throttled call is retried until the endpoint has gone this long without accepting any call.
const TIMEOUT: Duration = Duration::from_secs(20);

/// A rate limiter for one endpoint, shared by all the threads that call it.
pub struct Pace {
    min_gap: Duration,
    state: Mutex<State>,
}

struct State {
    gap: Duration,
    /// The earliest time at which the next call may start.
    next_slot: Instant,
    last_slowed: Instant,
    last_answered: Instant,
    /// Set when the endpoint has stopped answering. Every later call fails with this error.
    given_up: Option<Error>,
}

impl Pace {
    /// Creates a rate limiter that starts calls at least `min_gap` apart.
    pub fn new(min_gap: Duration) -> Self {
        let now = Instant::now();
        let state = State {
            gap: min_gap,
            next_slot: now,
            last_slowed: now,
            last_answered: now,
            given_up: None,
        };
        Self { min_gap, state: Mutex::new(state) }
    }

    /// Makes a call like [`AwsClient::call`], but under the rate limit. It resets the deadline of
    /// `aws`, so that client must not be shared with another thread.
    ///
    /// If a call ends in a network error after its retries, and no other call was answered in the
    /// meantime, every later call fails immediately with the same error.
    pub fn call<T, E, F>(
        &self,
        aws: &AwsClient,
        service: Service,
        secrets: &[&Secret],
        send: impl Fn() -> F,
    ) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        E: ProvideErrorMetadata,
    {
        aws.net.deadline.reset();
        let started = Instant::now();
        let is_transient = |cause: &Cause| {
            cause.allows_retry(false) && !is_throttling(cause) && self.check_not_given_up().is_ok()
        };
        let outcome = aws.retry_while(is_transient, || {
            self.retry_while_throttled(|| call_once(service, secrets, send()))
        });
        let mut state = locked(&self.state);
        match &outcome {
            Err(error) if error.kind() == Kind::Network && state.last_answered <= started => {
                Err(state.given_up.get_or_insert_with(|| error.clone()).clone())
            }
            _ => outcome,
        }
    }

    fn retry_while_throttled<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            let scheduled_at = Instant::now();
            self.wait_for_slot()?;
            let outcome = attempt();
            let mut state = locked(&self.state);
            match &outcome {
                Err(error) if is_throttling(&error.cause) => {
                    if state.last_answered.elapsed() > TIMEOUT {
                        return outcome;
                    }
                    // A call that was scheduled before the last slowdown does not show that the new
                    // gap is too small, so it does not widen the gap again.
                    if scheduled_at >= state.last_slowed {
                        state.gap = (state.gap * 2).clamp(FIRST_GAP, MAX_GAP);
                        state.last_slowed = Instant::now();
                    }
                    state.next_slot = state.next_slot.max(Instant::now() + state.gap);
                }
                Err(error) if error.kind() == Kind::Network => return outcome,
                _ => {
                    state.gap = self.min_gap.max(state.gap * 9 / 10);
                    state.last_answered = Instant::now();
                    return outcome;
                }
            }
        }
    }

    /// Reserves the next free start time, and sleeps until then.
    fn wait_for_slot(&self) -> Result<()> {
        self.check_not_given_up()?;
        let slot = {
            let mut state = locked(&self.state);
            let slot = state.next_slot.max(Instant::now());
            state.next_slot = slot + state.gap;
            slot
        };
        std::thread::sleep(slot.saturating_duration_since(Instant::now()));
        Ok(())
    }

    fn check_not_given_up(&self) -> Result<()> {
        locked(&self.state).given_up.clone().map_or(Ok(()), Err)
    }
}

/// Handles throttling and outages for calls that are made one after another, each of which may go
/// to a different endpoint.
#[derive(Default)]
pub struct SerialPace {
    /// When the current series of network failures began, and the latest of those failures.
    outage: Option<(Instant, Error)>,
}

impl SerialPace {
    /// Runs `call`, and retries it if it is throttled. Once calls have had only network failures
    /// for longer than [`TIMEOUT`], this returns the last failure without making another call.
    pub fn call<T>(&mut self, call: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            let since = match &self.outage {
                Some((since, error)) if since.elapsed() > TIMEOUT => return Err(error.clone()),
                Some((since, _)) => *since,
                None => Instant::now(),
            };
            let outcome = call();
            let failure = outcome.as_ref().err().filter(|error| error.kind() == Kind::Network);
            self.outage = failure.map(|error| (since, error.clone()));
            if !failure.is_some_and(|error| is_throttling(&error.cause)) {
                return outcome;
            }
        }
    }
}

fn is_throttling(cause: &Cause) -> bool {
    matches!(cause, Cause::Throttled { .. })
}
