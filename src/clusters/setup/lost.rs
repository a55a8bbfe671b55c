//! What an earlier run wrote, and AWS no longer has. Missing from a list is not enough, since a
//! list can be cut short: AWS is asked about each role and each cluster by name.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::portal::{Account, PortalClient, RoleId};
use super::search::SearchedRole;
use super::user::{self, SetupUser};
use crate::auth::aws::arn::Arn;
use crate::clusters::absence::Absence;
use crate::clusters::parallel::Progress;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::search::{SearchScope, search};
use crate::error::Refusal;
use crate::kubeconfig::Draft;

#[derive(Default)]
pub struct GoneFromAws {
    pub roles: HashSet<RoleId>,
    /// By ARN.
    clusters: HashSet<String>,
}

/// Those of `known` that the portal no longer gives. `listed` has the role names of the accounts
/// that it was asked about, so an account that is left out costs no call.
pub fn roles(
    portal: &PortalClient,
    known: BTreeSet<RoleId>,
    accounts: &[Account],
    listed: &HashMap<String, Vec<String>>,
) -> HashSet<RoleId> {
    let shown: HashSet<_> = accounts.iter().map(|account| &account.id).collect();
    let is_missing = |role: &RoleId| match listed.get(&role.account) {
        Some(names) => !names.contains(&role.name),
        None => !shown.contains(&role.account),
    };
    let missing: Vec<_> = known.into_iter().filter(is_missing).collect();
    let answers = portal.credentials(&missing).into_iter().map(|it| it.err()?.refusal());
    let refused = missing
        .into_iter()
        .zip(answers)
        .filter(|(_, it)| matches!(it, Some(Refusal::Denied | Refusal::NotFound)));
    refused.map(|(role, _)| role).collect()
}

impl GoneFromAws {
    /// Adds the clusters of `users` that their roles have looked for in vain.
    pub fn with_clusters(
        roles: HashSet<RoleId>,
        users: &[SetupUser],
        searched: &[SearchedRole],
    ) -> Self {
        let by_role: HashMap<_, _> = searched.iter().map(|it| (it.role.id(), it)).collect();
        let clusters =
            searched.iter().flat_map(|it| it.findings.found.iter().chain(&it.findings.unready));
        let mut settled: HashSet<_> = clusters.map(|cluster| &cluster.arn).collect();
        let mut doubted = Vec::new();
        let scopes: Vec<_> = users
            .iter()
            .filter_map(|user| {
                let (arn, SearchedRole { scope, findings, .. }) =
                    (Arn::parse(&user.cluster_arn)?, by_role.get(&user.role)?);
                let is_in_doubt = !settled.contains(&user.cluster_arn)
                    && scope.regions.iter().any(|region| region == arn.region)
                    && !findings
                        .failures()
                        .any(|it| it.region == arn.region && it.cluster.is_none());
                is_in_doubt.then(|| {
                    settled.insert(&user.cluster_arn);
                    doubted.push((user, arn.account));
                    SearchScope::in_region(scope.caller.clone(), arn.region, Some(arn.name()))
                })
            })
            .collect();
        let mut clusters = HashSet::new();
        for (((user, account), scope), findings) in
            doubted.into_iter().zip(&scopes).zip(search(&scopes, Progress::Shown))
        {
            let absence = || {
                Absence::judge(Some(account), &scope.caller.aws.settings, || {
                    Ok(user.role.account.clone())
                })
            };
            if matches!(findings.into_single(), Ok(None))
                && absence().is_ok_and(|it| it.is_gone_at_the_endpoint_in_use())
            {
                clusters.insert(user.cluster_arn.clone());
            }
        }
        Self { roles, clusters }
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty() && self.clusters.is_empty()
    }

    /// Removes the contexts of those `users` that are lost, unless there is a reason `to_keep` them.
    /// Gives the lines that name them.
    pub fn prune(
        &self,
        users: &[SetupUser],
        to_keep: Option<&str>,
        draft: &mut Draft<'_>,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        let (of_clusters, rest): (Vec<_>, Vec<_>) =
            users.iter().partition(|it| self.clusters.contains(&it.cluster_arn));
        let of_roles = rest.into_iter().filter(|it| self.roles.contains(&it.role)).collect();
        for (users, why) in [
            (of_clusters, "whose cluster no longer exists"),
            (of_roles, "whose role you no longer have"),
        ] {
            let contexts = user::contexts(&users, draft);
            let (number, names) =
                (count(contexts.len(), "context"), all_of(contexts.iter().map(|it| &it.name)));
            let verb = if to_keep.is_some() { "Kept" } else { "Removed" };
            lines
                .extend((!contexts.is_empty()).then(|| format!("{verb} {number} {why}: {names}.")));
            if to_keep.is_none() {
                user::remove(&users, draft);
            }
        }
        if let Some(reason) = to_keep {
            // They may have had profiles, and no context.
            let roles: BTreeSet<_> =
                self.roles.iter().map(|it| format!("{} in {}", it.name, it.account)).collect();
            if lines.is_empty() && !roles.is_empty() {
                lines.push(format!(
                    "You no longer have {}: {}.",
                    count(roles.len(), "role"),
                    all_of(roles)
                ));
            }
            lines.extend((!lines.is_empty()).then(|| format!("  {reason}")));
        }
        lines
    }
}
