//! Decides whether a cluster has been deleted, after `DescribeCluster` has answered "not found".

use crate::auth::aws::settings::{Service, Settings};
use crate::error::Result;

/// What a "not found" answer proves. EKS shows only the clusters in the caller's own account, so
/// the answer does not always mean that the cluster has been deleted.
pub enum Absence {
    /// AWS itself answered, in the cluster's own account and region.
    Gone,
    /// An endpoint override is set, so the answer may have come from an emulator and not from AWS.
    GoneAtEndpointOverride,
    /// The kubeconfig does not say which account the cluster is in.
    AccountUnknown,
    /// The request was made in this account, which is not the cluster's account.
    AskedInAnotherAccount(String),
}

impl Absence {
    /// Interprets a "not found" answer to a request that was made with `settings`. `caller_account`
    /// may need a call to STS, so it is evaluated only if nothing else decides the result.
    pub fn judge(
        cluster_account: Option<&str>,
        settings: &Settings,
        caller_account: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let Some(cluster_account) = cluster_account else { return Ok(Self::AccountUnknown) };
        if may_be_an_emulator(settings, Service::Sts) {
            return Ok(Self::GoneAtEndpointOverride);
        }
        let asked_in = caller_account()?;
        Ok(if asked_in == cluster_account {
            Self::Gone
        } else {
            Self::AskedInAnotherAccount(asked_in)
        })
    }

    /// Whether the cluster is gone, even if the answer came from an endpoint override. Use this
    /// only to report. Nothing may be removed on the word of an override.
    pub fn is_gone_at_the_endpoint_in_use(&self) -> bool {
        matches!(self, Self::Gone | Self::GoneAtEndpointOverride)
    }
}

/// Whether a "not found" answer may not be AWS's own. `account_service` is the service that says
/// which account the caller is in.
pub fn may_be_an_emulator(settings: &Settings, account_service: Service) -> bool {
    [Service::Eks, account_service].iter().any(|service| settings.endpoints.contains_key(service))
}
