//! Looks the checked cluster up in the EKS API, if the identity has permission to.

use std::cell::OnceCell;
use std::time::Duration;

use super::CheckedCluster;
use crate::auth::sessions::{Session, SessionChain};
use crate::clusters::absence::Absence;
use crate::clusters::eks::{Cluster, Eks};
use crate::clusters::{EksCaller, SearchScope};
use crate::error::{Error, Kind, Refusal, Result};

/// An EKS client for the checked cluster. It remembers the result of `DescribeCluster`, which
/// several steps need.
pub struct EksLookup<'a> {
    pub target: &'a CheckedCluster<'a>,
    /// The cluster name that tokens are signed for.
    pub name: &'a str,
    /// The region in the server's address if it has one, or else the identity's region.
    pub region: Option<String>,
    /// The identity's AWS account. The EKS API shows only the clusters in that account.
    pub account: &'a str,
    /// The command-line options that make a suggested eks-token command use the same identity.
    pub identity_arguments: Vec<String>,
    /// The scope for a search of all the clusters in `region`.
    pub scope: Option<SearchScope>,
    chain: &'a SessionChain<'a>,
    eks: Option<Eks<'a>>,
    description: OnceCell<Result<Option<Cluster>>>,
}

impl<'a> EksLookup<'a> {
    pub fn new(
        chain: &'a SessionChain<'a>,
        session: &'a Session,
        target: &'a CheckedCluster<'a>,
        name: &'a str,
        account: &'a str,
        identity_arguments: Vec<String>,
    ) -> Self {
        let region =
            target.server_region().or(session.region(chain.context.identity).map(Into::into));
        let eks =
            region.as_ref().map(|region| Eks::new(chain.context.aws(), region, &session.keys));
        let caller = EksCaller { aws: chain.context.aws().clone(), keys: session.keys.clone() };
        Self {
            scope: region.as_ref().map(|region| SearchScope::in_region(caller, region, None)),
            target,
            name,
            region,
            account,
            identity_arguments,
            chain,
            eks,
            description: OnceCell::new(),
        }
    }

    /// Returns the EKS client. It fails if the cluster is in another account, if its region is
    /// unknown, or if EKS has already proved unreachable.
    pub fn client(&self) -> Result<&Eks<'a>> {
        // The cluster is in another account, so a cluster of the same name in this one would only
        // mislead the checks.
        if let Some(account) = self.other_account() {
            return Err(Error::other(format!(
                "it is in account {account}, and you are signed in to {}",
                self.account
            )));
        }
        match self.description.get() {
            // EKS was unreachable, and each further call would wait for the same timeout.
            Some(Err(outage)) if outage.kind() == Kind::Network => Err(outage.clone()),
            _ => self
                .eks
                .as_ref()
                .ok_or_else(|| Error::config("its region is not known").remedy("Pass --region.")),
        }
    }

    /// Returns the result of `DescribeCluster`, or `None` if the identity's account has no cluster
    /// of this name. The result is remembered.
    pub fn description(&self) -> Result<Option<&Cluster>> {
        let outcome = self.description.get_or_init(|| self.describe(self.client()?));
        outcome.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// Like [`Self::description`], but with a short timeout, and any error becomes `None`. This is
    /// for a cluster that works, where the answer is not worth a long wait.
    pub fn description_if_quick(&self) -> Option<&Cluster> {
        let ask = || self.describe(&self.client()?.with_timeout(Duration::from_secs(3)));
        self.description.get_or_init(ask).as_ref().ok()?.as_ref()
    }

    /// Describes the cluster with `eks`. If that is denied, asks as the identity before the last
    /// role.
    fn describe(&self, eks: &Eks<'_>) -> Result<Option<Cluster>> {
        eks.cluster(self.name).or_else(|error| {
            let is_denied = error.refusal() == Some(Refusal::Denied);
            match is_denied
                .then(|| self.chain.session_before_last_role())
                .flatten()
                .zip(self.region.as_ref())
            {
                Some((session, region)) => {
                    Eks::new(self.chain.context.aws(), region, &session.keys).cluster(self.name)
                }
                None => Err(error),
            }
        })
    }

    /// Whether the cluster is in another account than the identity's. Call this only if the
    /// cluster's server has answered: otherwise a cluster that EKS does not find may have been
    /// deleted.
    pub fn is_in_another_account(&self) -> bool {
        self.other_account().is_some() || matches!(self.description(), Ok(None))
    }

    /// Whether a `None` from [`Self::description`] would prove that the cluster has been deleted.
    pub fn absence_proves_deletion(&self) -> bool {
        let cluster_account = self.target.context.and_then(|it| it.account());
        let judge = |scope: &SearchScope| {
            Absence::judge(cluster_account, &scope.caller.aws.settings, || Ok(self.account.into()))
                .ok()
        };
        self.scope.as_ref().and_then(judge).is_some_and(|it| it.is_gone_at_the_endpoint_in_use())
    }

    /// Returns a sentence that names the account and region in which the cluster was not found.
    pub fn not_found_message(&self) -> String {
        let region = self.region.as_deref().unwrap_or_default();
        format!("Account {} has no cluster {} in {region}.", self.account, self.name)
    }

    /// Returns the account in the kubeconfig's cluster ARN, if it differs from the identity's.
    fn other_account(&self) -> Option<&str> {
        self.target.context?.account().filter(|account| *account != self.account)
    }
}
