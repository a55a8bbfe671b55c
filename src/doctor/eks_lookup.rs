//! What the EKS API knows of the cluster, if this identity may ask.

use std::cell::OnceCell;
use std::time::Duration;

use super::CheckedCluster;
use crate::auth::sessions::{Session, SessionChain};
use crate::clusters::absence::Absence;
use crate::clusters::eks::{Cluster, Eks};
use crate::clusters::{EksCaller, SearchScope};
use crate::error::{Error, Kind, Result};

pub struct EksLookup<'a> {
    pub target: &'a CheckedCluster<'a>,
    /// The name that tokens are signed for.
    pub name: &'a str,
    /// The server's, if its address shows one, or else the identity's.
    pub region: Option<String>,
    /// The identity's account. EKS shows only the clusters that are in it.
    pub account: &'a str,
    /// The options that give a command of ours the same identity.
    pub identity_arguments: Vec<String>,
    /// For a search through all the clusters of that region.
    pub scope: Option<SearchScope>,
    eks: Option<Eks<'a>>,
    description: OnceCell<Result<Option<Cluster>>>,
}

impl<'a> EksLookup<'a> {
    pub fn new(
        sessions: &'a SessionChain<'_>,
        session: &'a Session,
        target: &'a CheckedCluster<'a>,
        name: &'a str,
        account: &'a str,
        identity_arguments: Vec<String>,
    ) -> Self {
        let region =
            target.server_region().or(session.region(sessions.context.identity).map(Into::into));
        let eks =
            region.as_ref().map(|region| Eks::new(sessions.context.aws(), region, &session.keys));
        let caller = EksCaller { aws: sessions.context.aws().clone(), keys: session.keys.clone() };
        Self {
            scope: region.as_ref().map(|region| SearchScope::in_region(caller, region, None)),
            target,
            name,
            region,
            account,
            identity_arguments,
            eks,
            description: OnceCell::new(),
        }
    }

    pub fn client(&self) -> Result<&Eks<'a>> {
        // A cluster of the same name in this account would only mislead us.
        if let Some(account) = self.other_account() {
            return Err(Error::other(format!(
                "it is in account {account}, and you are signed in to {}",
                self.account
            )));
        }
        match self.description.get() {
            // Each further call would wait out the same outage.
            Some(Err(outage)) if outage.kind() == Kind::Network => Err(outage.clone()),
            _ => self
                .eks
                .as_ref()
                .ok_or_else(|| Error::config("its region is not known").remedy("Pass --region.")),
        }
    }

    /// `None` if the identity's account has no cluster of that name. EKS is asked at most once.
    pub fn description(&self) -> Result<Option<&Cluster>> {
        let outcome = self.description.get_or_init(|| self.client()?.cluster(self.name));
        outcome.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// The same for a cluster that works, where EKS's answer is not worth a long wait.
    pub fn description_if_quick(&self) -> Option<&Cluster> {
        let ask = || self.client()?.within(Duration::from_secs(3)).cluster(self.name);
        self.description.get_or_init(ask).as_ref().ok()?.as_ref()
    }

    /// Call this only for a cluster whose server has answered, so that it cannot be gone.
    pub fn is_in_another_account(&self) -> bool {
        self.other_account().is_some() || matches!(self.description(), Ok(None))
    }

    /// Whether it proves that the cluster is gone if [`Self::description`] does not find it.
    pub fn is_absence_proof(&self) -> bool {
        let cluster_account = self.target.context.and_then(|it| it.account());
        let judge = |scope: &SearchScope| {
            Absence::judge(cluster_account, &scope.caller.aws.settings, || Ok(self.account.into()))
                .ok()
        };
        self.scope.as_ref().and_then(judge).is_some_and(|it| it.is_gone_at_the_endpoint_in_use())
    }

    /// A sentence that says where the cluster was not found.
    pub fn absence(&self) -> String {
        let region = self.region.as_deref().unwrap_or_default();
        format!("Account {} has no cluster {} in {region}.", self.account, self.name)
    }

    fn other_account(&self) -> Option<&str> {
        self.target.context?.account().filter(|account| *account != self.account)
    }
}
