//! Finds the roles and clusters that an earlier run wrote entries for and that AWS no longer has,
//! and prunes their contexts.
//!
//! A list from AWS can be incomplete, so being absent from one is not enough. Each missing role and
//! cluster is confirmed with a request that names it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::portal::{Account, PortalClient, RoleId};
use super::search::SearchedRole;
use super::user::{self, SetupUser};
use crate::auth::aws::arn::Arn;
use crate::clusters::parallel::Progress;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::search::{SearchScope, search};
use crate::error::Refusal;
use crate::kubeconfig::Draft;

#[derive(Default)]
pub struct GoneFromAws {
    pub roles: HashSet<RoleId>,
    /// The ARNs of the deleted clusters.
    clusters: HashSet<String>,
}

/// Returns the roles in `known` that the portal no longer issues credentials for. `listed` holds
/// the role names of each account whose roles were listed. An account that the portal still shows,
/// but that was filtered out, costs no call.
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
    /// Combines the lost `roles` with the deleted clusters. A cluster of one of `users` is looked
    /// up by name if its role searched the cluster's region and no role found it.
    pub fn with_clusters(
        roles: HashSet<RoleId>,
        users: &[SetupUser],
        searched: &[SearchedRole],
    ) -> Self {
        let by_role: HashMap<_, _> = searched.iter().map(|it| (it.role.id(), it)).collect();
        let clusters =
            searched.iter().flat_map(|it| it.findings.found.iter().chain(&it.findings.unready));
        let mut accounted_for: HashSet<_> = clusters.map(|cluster| &cluster.arn).collect();
        let mut to_confirm = Vec::new();
        let scopes: Vec<_> = users
            .iter()
            .filter_map(|user| {
                let (arn, SearchedRole { scope, findings, .. }) =
                    (Arn::parse(&user.cluster_arn)?, by_role.get(&user.role)?);
                let needs_confirming = !accounted_for.contains(&user.cluster_arn)
                    && scope.regions.iter().any(|region| region == arn.region)
                    && !findings
                        .failures()
                        .any(|it| it.region == arn.region && it.cluster.is_none());
                needs_confirming.then(|| {
                    accounted_for.insert(&user.cluster_arn);
                    to_confirm.push(user.cluster_arn.clone());
                    SearchScope::in_region(scope.caller.clone(), arn.region, Some(arn.name()))
                })
            })
            .collect();
        // Each role is in its cluster's account, so "not found" is final. The caller checks for an
        // endpoint override, with `absence::may_be_an_emulator`, before it removes anything.
        let answers = to_confirm.into_iter().zip(search(&scopes, Progress::Shown));
        let clusters = answers.filter_map(|(arn, findings)| {
            matches!(findings.into_single(), Ok(None)).then_some(arn)
        });
        Self { roles, clusters: clusters.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty() && self.clusters.is_empty()
    }

    /// Removes the contexts of those `users` whose cluster or role is gone, unless `to_keep` holds
    /// a reason to keep them. Returns the report lines that name those contexts.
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
            // A lost role may have had a profile but no context, and should still be mentioned.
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
