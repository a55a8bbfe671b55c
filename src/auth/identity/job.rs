//! The secret under which a CI job's sessions are cached, so that they are of no use after it.

use super::Identity;
use crate::system::Env;
use crate::system::secret::Secret;

/// What CI systems give a job to prove itself with, as when it asks them for an OIDC token.
const VARIABLES: [&str; 6] = [
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "BUILDKITE_AGENT_ACCESS_TOKEN",
    "BUILDKITE_AGENT_JOB_API_TOKEN",
    "CIRCLE_OIDC_TOKEN_V2",
    "CI_JOB_TOKEN",
    "SYSTEM_ACCESSTOKEN",
];

/// `None` outside a CI job.
pub(super) fn secret(env: &Env) -> Option<Secret> {
    let values: Vec<_> = VARIABLES.iter().filter_map(|name| env.get(name)).collect();
    (!values.is_empty()).then(|| Secret::new(values.join("\n")))
}

impl Identity {
    /// The secret to encrypt its cache entries under, if it belongs to a job or a pod.
    pub fn job_secret(&self) -> Option<&Secret> {
        self.source.traits().own_secret.or(self.ambient_job_secret.as_ref())
    }

    /// A sign-in or an MFA code is a person's, who may merely have exported one of the variables.
    pub(super) fn needs_ambient_job_secret(&self) -> bool {
        let traits = self.source.traits();
        let takes_a_code = self.devices(self.last_step()).next().is_some();
        traits.own_secret.is_none() && traits.sign_in.is_none() && !takes_a_code
    }
}
