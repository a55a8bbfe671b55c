//! Recognizes a CI job, and finds its secret. The job's cached sessions are encrypted with it, so that
//! they cannot be used after the job ends.

use super::Identity;
use crate::system::Env;
use crate::system::secret::Secret;

/// The variables in which CI systems pass a job the token that authenticates it, for example when
/// it requests an OIDC token.
const JOB_TOKEN_VARIABLES: [&str; 6] = [
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "BUILDKITE_AGENT_ACCESS_TOKEN",
    "BUILDKITE_AGENT_JOB_API_TOKEN",
    "CIRCLE_OIDC_TOKEN_V2",
    "CI_JOB_TOKEN",
    "SYSTEM_ACCESSTOKEN",
];

/// Returns the values of all the job's token variables as one secret, or `None` outside a CI job.
pub(super) fn secret(env: &Env) -> Option<Secret> {
    let values: Vec<_> = JOB_TOKEN_VARIABLES.iter().filter_map(|name| env.get(name)).collect();
    (!values.is_empty()).then(|| Secret::new(values.join("\n")))
}

/// Whether this process belongs to a CI job. Nearly every CI system sets `CI`, and Azure Pipelines
/// sets `TF_BUILD`.
pub fn is_ci_job(env: &Env) -> bool {
    env.is_true("CI") || env.is_true("TF_BUILD") || env.first(&JOB_TOKEN_VARIABLES).is_some()
}

impl Identity {
    /// The secret with which to encrypt this identity's cache entries, if it belongs to a CI job or
    /// a pod.
    pub fn job_secret(&self) -> Option<&Secret> {
        self.source.traits().own_secret.or(self.ambient_job_secret.as_ref())
    }

    /// Whether to tie this identity's cache entries to the CI job's secret. An identity that uses a
    /// sign-in or an MFA code belongs to a human, who may merely have exported one of the CI
    /// variables.
    pub(super) fn needs_ambient_job_secret(&self) -> bool {
        let traits = self.source.traits();
        let needs_mfa_code = self.devices(self.last_step()).next().is_some();
        traits.own_secret.is_none() && traits.sign_in.is_none() && !needs_mfa_code
    }
}
