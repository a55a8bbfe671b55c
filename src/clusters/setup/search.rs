//! Searches for clusters with each of the user's roles, and summarizes the regions, roles, accounts
//! and clusters that were skipped.

use std::collections::{BTreeMap, BTreeSet};

use super::portal::{PortalClient, Role};
use crate::auth::sources::sso::IF_JUST_ASSIGNED;
use crate::clusters::eks::Cluster;
use crate::clusters::parallel::Progress;
use crate::clusters::phrases::skipped;
use crate::clusters::report::Report;
use crate::clusters::search::{Findings, SearchFailure, SearchScope, Skip, search};
use crate::error::{Error, Refusal};

pub struct SearchedRole {
    pub role: Role,
    pub scope: SearchScope,
    pub findings: Findings,
}

/// The usable clusters that each role found.
pub struct RoleClusters {
    found: Vec<(Role, Vec<Cluster>)>,
    /// One report line for each reason why something was skipped. These do not count as failures.
    pub skipped: Vec<String>,
}

/// Gets credentials for each role, and searches `regions` with them. A role whose credentials
/// cannot be obtained is reported as a failure and left out.
pub fn as_each(
    portal: &PortalClient,
    all_roles: &[Role],
    regions: &[String],
    report: &mut Report,
) -> Vec<SearchedRole> {
    let (mut roles, mut scopes) = (Vec::new(), Vec::new());
    let callers = portal.credentials(&Vec::from_iter(all_roles.iter().map(Role::id)));
    for (role, caller) in all_roles.iter().zip(callers) {
        match caller.map_err(explain_denial) {
            Ok(caller) => {
                let account = Some(role.account.id.clone());
                scopes.push(SearchScope { caller, regions: regions.to_vec(), only: None, account });
                roles.push(role.clone());
            }
            Err(error) => report.fail_for("cannot get credentials for", role.to_string(), error),
        }
    }
    let searched = search(&scopes, Progress::Shown).into_iter().zip(scopes).zip(roles);
    searched.map(|((findings, scope), role)| SearchedRole { role, scope, findings }).collect()
}

impl RoleClusters {
    /// Splits the search results into clusters, skipped items and failures, and adds the failures
    /// to `report`.
    pub fn sort(searched: Vec<SearchedRole>, report: &mut Report) -> Self {
        let (mut found, mut skips) = (Vec::new(), Skips::default());
        for SearchedRole { role, findings, .. } in searched {
            skips.note(&role, &findings);
            for SearchFailure { region, cluster, error } in findings.failed {
                let (cannot, name) = match cluster {
                    Some(cluster) => ("cannot look up", format!("{cluster} of {}", role.account)),
                    None => ("cannot list the clusters of", role.account.to_string()),
                };
                report.fail_for(cannot, format!("{name} in {region}"), error);
            }
            found.push((role, findings.found));
        }
        Self { found, skipped: skips.lines() }
    }

    pub fn is_empty(&self) -> bool {
        self.found.iter().all(|(_, clusters)| clusters.is_empty())
    }

    /// Returns a pair for each cluster and each role that can list it, sorted by account, cluster,
    /// region and role.
    pub fn pairs(&self) -> Vec<(&Role, &Cluster)> {
        let pairs = self
            .found
            .iter()
            .flat_map(|(role, clusters)| clusters.iter().map(move |it| (role, it)));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_by_key(|(role, cluster)| (&role.account.id, &cluster.name, &cluster.region));
        pairs
    }
}

fn explain_denial(error: Error) -> Error {
    match error.refusal() {
        Some(Refusal::Denied) => error.remedy(format!(
            "The role is assigned to you, but cannot be used. Ask an administrator to provision it again.\n{IF_JUST_ASSIGNED}"
        )),
        _ => error,
    }
}

#[derive(Default)]
struct Skips {
    disabled_regions: BTreeSet<String>,
    closed_regions: BTreeSet<String>,
    silent_regions: BTreeSet<String>,
    roles: BTreeSet<String>,
    /// Whether each searched account has, or might have, a cluster. Accounts marked `false` are
    /// reported as having none.
    accounts: BTreeMap<String, bool>,
    unreadable_clusters: BTreeSet<String>,
    unready_clusters: BTreeSet<String>,
}

impl Skips {
    fn note(&mut self, role: &Role, findings: &Findings) {
        let Findings { found, unready, skipped, failed, could_look } = findings;
        for (skip, SearchFailure { region, cluster, .. }) in skipped {
            match skip {
                Skip::RegionNotEnabled => self.disabled_regions.insert(region.clone()),
                Skip::RegionClosed => self.closed_regions.insert(region.clone()),
                Skip::RegionSilent => self.silent_regions.insert(region.clone()),
                Skip::MayNotLook => self.roles.insert(role.to_string()),
                Skip::MayNotDescribe => {
                    let name = cluster.as_deref().unwrap_or_default();
                    self.unreadable_clusters.insert(format!("{name} in {}", role.account))
                }
            };
        }
        self.unready_clusters
            .extend(unready.iter().map(|it| format!("{} ({})", it.name, it.status)));
        let may_have_one = found.len() + unready.len() + failed.len() > 0
            || skipped
                .iter()
                .any(|(skip, _)| matches!(skip, Skip::MayNotDescribe | Skip::RegionSilent));
        if *could_look || may_have_one {
            *self.accounts.entry(role.account.to_string()).or_default() |= may_have_one;
        }
    }

    fn lines(self) -> Vec<String> {
        let empty = self.accounts.into_iter().filter(|(_, may_have_one)| !may_have_one);
        let kinds = [
            (self.disabled_regions, "region", "are not enabled in one or more accounts"),
            (self.closed_regions, "region", "a policy closes to one or more roles"),
            (self.silent_regions, "region", Skip::NOT_CHECKED),
            (self.roles, "role", "may not list clusters"),
            (empty.map(|(account, _)| account).collect(), "account", "are without a cluster"),
            (self.unreadable_clusters, "cluster", "no role may describe"),
            (self.unready_clusters, "cluster", "are not ready for use"),
        ];
        kinds.iter().filter_map(|(names, noun, why)| skipped(names, noun, why)).collect()
    }
}
