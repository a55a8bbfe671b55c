//! Looks up each cluster in EKS, using the identities of the contexts that refer to it.

use std::collections::HashMap;

use super::target::SyncTarget;
use crate::auth::caller::Caller;
use crate::auth::sources::sts::Sts;
use crate::auth::token::host::StsHost;
use crate::clusters::absence::Absence;
use crate::clusters::caller::{EksCaller, EksCallers};
use crate::clusters::eks::Cluster;
use crate::clusters::parallel::Progress;
use crate::clusters::search::{Findings, SearchScope, search};
use crate::error::{Advice, Cause, Error, Kind, Refusal, Result};
use crate::kubeconfig::Selection;
use crate::subject::{CommandName, IdentityRequest, IdentitySelector};
use crate::system::System;

/// What EKS says about the cluster behind one cluster entry.
pub enum ClusterState {
    Exists(Box<Cluster>),
    /// EKS itself reported that the cluster does not exist, in the account and region of the
    /// cluster's ARN.
    Gone,
    /// No call failed, but it is not possible to tell whether the cluster exists.
    Unknown {
        why: String,
        advice: Option<String>,
    },
    Failed(Error),
}

impl ClusterState {
    /// Whether it is worth asking again with another context's identity.
    fn is_unresolved(&self) -> bool {
        match self {
            Self::Exists(_) | Self::Gone => false,
            Self::Unknown { .. } => true,
            Self::Failed(error) => error.kind() != Kind::Network,
        }
    }
}

/// Returns the state of each target, in order. The first round looks up every target with the
/// identity of its first context. The next round tries the second context of each target that is
/// still unresolved, and so on.
pub fn ask_about(targets: &[SyncTarget<'_>], system: &System) -> Vec<ClusterState> {
    let (callers, known, accounts, by_key, earlier) = Default::default();
    let mut identities = EntryIdentities { system, callers, known, accounts, by_key, earlier };
    let mut states: Vec<Option<ClusterState>> = targets.iter().map(|_| None).collect();
    let mut unresolved: Vec<_> = (0..targets.len()).collect();
    let mut round = 0;
    while !unresolved.is_empty() {
        let (mut asked, mut scopes, mut new_states) = (Vec::new(), Vec::new(), Vec::new());
        for &index in &unresolved {
            match identities.scope(&targets[index], &targets[index].contexts[round]) {
                Ok(scope) => {
                    asked.push(index);
                    scopes.push(scope);
                }
                Err(state) => new_states.push((index, state)),
            }
        }
        for ((index, scope), findings) in
            asked.into_iter().zip(&scopes).zip(identities.search(&scopes))
        {
            let state = identities.conclude(&targets[index], scope, findings);
            new_states.push((index, state.unwrap_or_else(ClusterState::Failed)));
        }
        for (index, state) in new_states {
            // An `Unknown` result never replaces an earlier one. A real failure is more informative
            // than the fact that another context could not be used.
            if !matches!((&states[index], &state), (Some(_), ClusterState::Unknown { .. })) {
                states[index] = Some(state);
            }
        }
        round += 1;
        unresolved.retain(|&index| {
            round < targets[index].contexts.len()
                && states[index].as_ref().is_none_or(ClusterState::is_unresolved)
        });
    }
    states.into_iter().flatten().collect()
}

/// Caches the credentials and the account of each identity, because thousands of contexts may share
/// a few identities.
struct EntryIdentities<'a> {
    system: &'a System,
    callers: EksCallers,
    /// The credentials of each identity, keyed by the entry's options and environment variables.
    known: HashMap<String, Result<EksCaller>>,
    /// The account ID for each access key ID.
    accounts: HashMap<String, Result<String>>,
    /// The identity that each access key ID came from.
    by_key: HashMap<String, Caller>,
    /// For each access key ID that EKS has denied, the identity before its last role.
    earlier: HashMap<String, Option<EksCaller>>,
}

impl EntryIdentities<'_> {
    /// Searches the scopes. One that is denied is searched again as the identity before its last
    /// role.
    fn search(&mut self, scopes: &[SearchScope]) -> Vec<Findings> {
        let mut findings = search(scopes, Progress::Shown);
        let denied = scopes.iter().enumerate().filter(|(at, _)| findings[*at].lacks_permission());
        let (places, again): (Vec<_>, Vec<_>) = denied
            .filter_map(|(at, scope)| {
                let key = &scope.caller.keys.access_key_id;
                let earlier = || scope.caller.before_last_role(self.by_key.get(key)?);
                let caller = self.earlier.entry(key.clone()).or_insert_with(earlier).clone()?;
                Some((at, SearchScope { caller, ..scope.clone() }))
            })
            .unzip();
        for (at, second) in places.into_iter().zip(search(&again, Progress::Shown)) {
            findings[at] = second;
        }
        findings
    }

    /// Builds the scope that looks up `target` with the identity of `selection`. If that context
    /// cannot be used, the error is the state to record for the target.
    fn scope(
        &mut self,
        target: &SyncTarget<'_>,
        selection: &Selection<'_>,
    ) -> std::result::Result<SearchScope, ClusterState> {
        let unknown = |why: String| {
            let command = target.add_command();
            let advice = format!("To look it up with an identity of your choice, run: {command}");
            ClusterState::Unknown { why, advice: Some(advice) }
        };
        let invocation = selection.read(&self.system.env).require_direct(selection.context);
        let mut invocation = invocation.map_err(|error| unknown(error.message()))?;
        let (Some(name), Some(region)) = (&target.name, &target.region) else {
            return Err(unknown(
                "the entry does not say which cluster and region it is for".into(),
            ));
        };
        invocation.get.options.region = Some(region.clone());
        let is_from_setup = invocation.get.options.names_identity_center();
        let variables = selection.user.exec.as_ref().map(|exec| &exec.env);
        let key = format!("{:?}", (&invocation.get.options, &invocation.get.cache, variables));
        let caller = self.known.entry(key).or_insert_with(|| {
            let args = &IdentitySelector::default();
            let request = IdentityRequest { command: CommandName::Sync, args, system: self.system };
            let caller = request.caller_of_entry(&selection.context.name, invocation)?;
            let (eks_caller, _) = self.callers.get(&caller)?;
            self.by_key.insert(eks_caller.keys.access_key_id.clone(), caller);
            Ok(eks_caller)
        });
        let caller = caller.clone().map_err(|error| match *error.cause {
            Cause::Untrusted { .. } => unknown(error.message()),
            Cause::Refused { why: Refusal::Denied, .. } if is_from_setup => {
                ClusterState::Failed(error.remedy(Advice::command(
                    "If the role was taken away, remove its contexts with:",
                    "eks-token setup --prune",
                )))
            }
            _ => ClusterState::Failed(error),
        })?;
        Ok(SearchScope::in_region(caller, region, Some(name)))
    }

    /// Turns the result of the lookup into the cluster's state.
    fn conclude(
        &mut self,
        target: &SyncTarget<'_>,
        scope: &SearchScope,
        findings: Findings,
    ) -> Result<ClusterState> {
        let described = findings.into_single().map_err(|error| match error.refusal() {
            Some(Refusal::Denied) => error.remedy("Allow this identity eks:DescribeCluster."),
            _ => error,
        })?;
        let (name, region) = (scope.only.as_deref().unwrap_or_default(), &scope.regions[0]);
        let unproven = |doubt: &str| ClusterState::Unknown {
            why: format!("its identity sees no cluster {name} in {region}, but {doubt}"),
            advice: Some("If the cluster is gone, use: kubectl config delete-context NAME".into()),
        };
        let elsewhere = |asked_in: &str| ClusterState::Unknown {
            why: format!(
                "its identity is in account {asked_in}, and only account {} can ask EKS about the cluster",
                target.account.unwrap_or_default()
            ),
            advice: None,
        };
        if let Some(cluster) = described {
            let is_in_another_account =
                target.account.is_some_and(|account| account != cluster.account());
            return Ok(if is_in_another_account {
                elsewhere(cluster.account())
            } else {
                ClusterState::Exists(cluster.into())
            });
        }
        let caller_account = || self.account_of(&scope.caller, region);
        Ok(match Absence::judge(target.account, &scope.caller.aws.settings, caller_account)? {
            Absence::Gone => ClusterState::Gone,
            Absence::GoneAtEndpointOverride => {
                unproven("an endpoint override is set, so the answer may not be AWS's")
            }
            Absence::AccountUnknown => unproven("the entry does not say which account it is in"),
            Absence::AskedInAnotherAccount(asked_in) => elsewhere(&asked_in),
        })
    }

    fn account_of(&mut self, EksCaller { aws, keys }: &EksCaller, region: &str) -> Result<String> {
        let host = StsHost::new(Some(region), aws.settings.fips, aws.settings.dual_stack);
        let ask = || Ok(Sts::new(&aws.with_new_deadline(), &host, Some(keys)).caller()?.account);
        self.accounts
            .entry(keys.access_key_id.clone())
            .or_insert_with(|| self.callers.pace.call(ask))
            .clone()
    }
}
