//! The credentials with which EKS is asked.

use std::time::Instant;

use crate::aws::pace::PATIENCE;
use crate::aws::sdk::Aws;
use crate::credentials::Caller;
use crate::error::{Cause, Error, Kind, Result};
use crate::secret::Keys;

#[derive(Clone)]
pub struct EksCaller {
    pub aws: Aws,
    pub keys: Keys,
}

/// Gets the credentials of many identities. It goes one by one, since any may ask for an MFA code.
#[derive(Default)]
pub struct EksCallers {
    /// One for each way of reaching AWS, so that identities share their connections.
    clients: Vec<Aws>,
    /// Since when every call has failed for want of an answer, and the latest failure.
    outage: Option<(Instant, Error)>,
}

impl EksCallers {
    /// Also gives the identity's own region.
    pub fn get(&mut self, caller: &Caller) -> Result<(EksCaller, Option<String>)> {
        let (aws, keys, region) = self.patiently(|| {
            caller.with_session(|sessions, session| {
                let region = session.region(sessions.identity).map(String::from);
                Ok((sessions.aws().clone(), session.keys.clone(), region))
            })
        })?;
        let shared = self.clients.iter().find(|other| other.settings == aws.settings).cloned();
        self.clients.extend(shared.is_none().then(|| aws.clone()));
        Ok((EksCaller { aws: shared.unwrap_or(aws), keys }, region))
    }

    /// Repeats a call that is throttled. Once AWS has answered nothing for long, no more are made.
    pub fn patiently<T>(&mut self, call: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            let since = match &self.outage {
                Some((since, error)) if since.elapsed() > PATIENCE => return Err(error.clone()),
                Some((since, _)) => *since,
                None => Instant::now(),
            };
            let outcome = call();
            let failure = outcome.as_ref().err().filter(|error| error.kind() == Kind::Network);
            self.outage = failure.map(|error| (since, error.clone()));
            if !failure.is_some_and(|error| matches!(*error.cause, Cause::Throttled { .. })) {
                return outcome;
            }
        }
    }
}
