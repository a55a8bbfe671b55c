//! Shares one endpoint among many threads: spaces their calls, slows all of them when one is
//! throttled, and gives the endpoint up as a whole when it has stopped answering.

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

/// The gap between calls once one has been throttled. Each further throttling doubles it.
const FIRST_GAP: Duration = Duration::from_millis(100);
const WIDEST_GAP: Duration = Duration::from_secs(1);
/// A throttled call is repeated for as long as the endpoint has answered any call within this time.
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Pace {
    least_gap: Duration,
    state: Mutex<State>,
}

struct State {
    gap: Duration,
    next_turn: Instant,
    last_slowed: Instant,
    last_answered: Instant,
    given_up: Option<Error>,
}

impl Pace {
    /// Calls begin at least `least_gap` apart.
    pub fn new(least_gap: Duration) -> Self {
        let now = Instant::now();
        let state = State {
            gap: least_gap,
            next_turn: now,
            last_slowed: now,
            last_answered: now,
            given_up: None,
        };
        Self { least_gap, state: Mutex::new(state) }
    }

    /// As [`AwsClient::call_as_a_job`]. `aws` must be this thread's own, since it holds the deadline.
    ///
    /// If a call fails for good, and no other was answered in the meantime, every later call fails
    /// at once with the same error.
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
        aws.net.deadline.begin_job();
        let started = Instant::now();
        let may_pass = |cause: &Cause| {
            cause.allows_retry(false) && !is_throttling(cause) && self.check_open().is_ok()
        };
        let outcome = aws
            .retry_while(may_pass, || self.until_admitted(|| call_once(service, secrets, send())));
        let mut state = locked(&self.state);
        match &outcome {
            Err(error) if error.kind() == Kind::Network && state.last_answered <= started => {
                Err(state.given_up.get_or_insert_with(|| error.clone()).clone())
            }
            _ => outcome,
        }
    }

    fn until_admitted<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            let booked = Instant::now();
            self.wait_for_turn()?;
            let outcome = attempt();
            let mut state = locked(&self.state);
            match &outcome {
                Err(error) if is_throttling(&error.cause) => {
                    if state.last_answered.elapsed() > TIMEOUT {
                        return outcome;
                    }
                    // Calls that were booked at the old pace say nothing about the new one.
                    if booked >= state.last_slowed {
                        state.gap = (state.gap * 2).clamp(FIRST_GAP, WIDEST_GAP);
                        state.last_slowed = Instant::now();
                    }
                    state.next_turn = state.next_turn.max(Instant::now() + state.gap);
                }
                Err(error) if error.kind() == Kind::Network => return outcome,
                _ => {
                    state.gap = self.least_gap.max(state.gap * 9 / 10);
                    state.last_answered = Instant::now();
                    return outcome;
                }
            }
        }
    }

    fn wait_for_turn(&self) -> Result<()> {
        self.check_open()?;
        let turn = {
            let mut state = locked(&self.state);
            let turn = state.next_turn.max(Instant::now());
            state.next_turn = turn + state.gap;
            turn
        };
        std::thread::sleep(turn.saturating_duration_since(Instant::now()));
        Ok(())
    }

    fn check_open(&self) -> Result<()> {
        locked(&self.state).given_up.clone().map_or(Ok(()), Err)
    }
}

/// Paces calls that are made one after another, each of which may go to another endpoint.
#[derive(Default)]
pub struct SerialPace {
    /// Since when every call has failed for want of an answer, and the latest failure.
    outage: Option<(Instant, Error)>,
}

impl SerialPace {
    /// Repeats a call that is throttled. Once AWS has answered nothing for long, no more are made.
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
