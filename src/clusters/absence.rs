//! Decides whether a cluster is gone, after `DescribeCluster` has not found it.

use crate::auth::aws::settings::{Service, Settings};
use crate::error::Result;

/// What "not found" proves. EKS shows only the clusters of the caller's own account.
pub enum Absence {
    /// AWS has said so, in the cluster's own account and region.
    Gone,
    /// An endpoint override has said so, and that may be an emulator and not AWS.
    GoneAtEndpointOverride,
    /// The kubeconfig does not say which account the cluster is in.
    AccountUnknown,
    /// The question went to this account, which is not the cluster's.
    AskedInAnotherAccount(String),
}

impl Absence {
    /// `settings` are those of the call. `caller_account` may cost a call, so it is asked last.
    pub fn judge(
        cluster_account: Option<&str>,
        settings: &Settings,
        caller_account: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let Some(cluster_account) = cluster_account else { return Ok(Self::AccountUnknown) };
        if [Service::Eks, Service::Sts]
            .iter()
            .any(|service| settings.endpoints.contains_key(service))
        {
            return Ok(Self::GoneAtEndpointOverride);
        }
        let asked_in = caller_account()?;
        Ok(if asked_in == cluster_account {
            Self::Gone
        } else {
            Self::AskedInAnotherAccount(asked_in)
        })
    }

    /// For a caller that trusts its endpoint, because the entry came from there or nothing is removed.
    pub fn is_gone_at_the_endpoint_in_use(&self) -> bool {
        matches!(self, Self::Gone | Self::GoneAtEndpointOverride)
    }
}
