//! From the access portal's accounts to each role's clusters, with an account of what was skipped.

use std::collections::{BTreeMap, BTreeSet};

use super::portal::{Account, PortalClient, Role};
use crate::aws::eks::Cluster;
use crate::clusters::overlap::Progress;
use crate::clusters::phrases::{all_of, skipped};
use crate::clusters::report::Report;
use crate::clusters::search::{Findings, Miss, SearchScope, Skip, search};
use crate::error::{Error, Refusal, Result};
use crate::system::text;

/// The accounts that `wanted` names by ID or by name; all of them, if it is empty.
pub fn chosen_accounts<'a>(accounts: &'a [Account], wanted: &[String]) -> Result<Vec<&'a Account>> {
    let is_named = |account: &Account, wanted: &str| {
        // The console shows an ID as 1111-2222-3333.
        account.id == wanted.replace('-', "")
            || account.name.trim().to_lowercase() == wanted.to_lowercase()
    };
    if let Some(unknown) =
        wanted.iter().find(|it| !accounts.iter().any(|account| is_named(account, it)))
    {
        let hint = text::suggestion(unknown, accounts.iter().map(|account| &*account.name));
        return Err(Error::config(format!("the access portal shows you no account {unknown:?}"))
            .remedy(hint.unwrap_or_else(|| format!("It shows {}.", all_of(accounts)))));
    }
    let is_chosen =
        |account: &&Account| wanted.is_empty() || wanted.iter().any(|it| is_named(account, it));
    Ok(accounts.iter().filter(is_chosen).collect())
}

/// The roles in `accounts` that `wanted` names; all of them, if it is empty.
pub fn chosen_roles(
    portal: &PortalClient,
    accounts: &[&Account],
    wanted: &[String],
    report: &mut Report,
) -> Result<Vec<Role>> {
    let mut roles = Vec::new();
    for (account, listed) in accounts.iter().zip(portal.roles(accounts)) {
        match listed {
            Ok(listed) => roles.extend(listed),
            Err(error) => report.fail_for("cannot list your roles in", account.to_string(), error),
        }
    }
    let is_named = |role: &Role, wanted: &String| role.name.eq_ignore_ascii_case(wanted);
    let unknown = wanted.iter().find(|it| !roles.iter().any(|role| is_named(role, it)));
    if let Some(unknown) = unknown.filter(|_| !report.has_failed()) {
        let names: BTreeSet<_> = roles.iter().map(|role| &*role.name).collect();
        let hint = text::suggestion(unknown, names.iter().copied());
        return Err(Error::config(format!("the access portal shows you no role {unknown:?}"))
            .remedy(hint.unwrap_or_else(|| format!("It shows {}.", all_of(names)))));
    }
    roles.retain(|role| wanted.is_empty() || wanted.iter().any(|it| is_named(role, it)));
    Ok(roles)
}

/// A cluster, and a role that can list it.
pub struct RoleCluster {
    pub role: Role,
    pub cluster: Cluster,
}

/// Gives the clusters by account, name, region and role, and a line for each kind of place that
/// had nothing to add, which is no failure.
pub fn find_clusters(
    portal: PortalClient,
    all_roles: &[Role],
    regions: &[String],
    report: &mut Report,
) -> (Vec<RoleCluster>, Vec<String>) {
    let (mut roles, mut scopes) = (Vec::new(), Vec::new());
    for (role, caller) in all_roles.iter().zip(portal.credentials(all_roles)) {
        match caller.map_err(explain_denial) {
            Ok(caller) => {
                let account = Some(role.account.id.clone());
                scopes.push(SearchScope { caller, regions: regions.to_vec(), only: None, account });
                roles.push(role);
            }
            Err(error) => report.fail_for("cannot get credentials for", role.to_string(), error),
        }
    }
    let (mut found, mut skips) = (Vec::new(), Skips::default());
    for (role, findings) in roles.into_iter().zip(search(&scopes, Progress::Shown)) {
        skips.note(role, &findings);
        for Miss { region, cluster, error } in findings.failed {
            let (cannot, name) = match cluster {
                Some(cluster) => ("cannot look up", format!("{cluster} of {}", role.account)),
                None => ("cannot list the clusters of", role.account.to_string()),
            };
            report.fail_for(cannot, format!("{name} in {region}"), error);
        }
        let with_role = |cluster| RoleCluster { role: role.clone(), cluster };
        found.extend(findings.found.into_iter().map(with_role));
    }
    found.sort_by_cached_key(|RoleCluster { role, cluster }| {
        (role.account.id.clone(), cluster.name.clone(), cluster.region.clone())
    });
    (found, skips.lines())
}

fn explain_denial(error: Error) -> Error {
    match error.refusal() {
        Some(Refusal::Denied) => error.remedy(
            "The role is assigned to you, but cannot be used. Ask an administrator to provision it again.",
        ),
        _ => error,
    }
}

#[derive(Default)]
struct Skips {
    disabled_regions: BTreeSet<String>,
    closed_regions: BTreeSet<String>,
    roles: BTreeSet<String>,
    /// For each account in which a role could look, whether it may have a cluster.
    accounts: BTreeMap<String, bool>,
    unreadable_clusters: BTreeSet<String>,
    unready_clusters: BTreeSet<String>,
}

impl Skips {
    fn note(&mut self, role: &Role, findings: &Findings) {
        let Findings { found, unready, skipped, failed, could_look } = findings;
        for (skip, Miss { region, cluster, .. }) in skipped {
            match skip {
                Skip::RegionNotEnabled => self.disabled_regions.insert(region.clone()),
                Skip::RegionClosed => self.closed_regions.insert(region.clone()),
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
            || skipped.iter().any(|(skip, _)| *skip == Skip::MayNotDescribe);
        if *could_look || may_have_one {
            *self.accounts.entry(role.account.to_string()).or_default() |= may_have_one;
        }
    }

    fn lines(self) -> Vec<String> {
        let empty = self.accounts.into_iter().filter(|(_, may_have_one)| !may_have_one);
        let kinds = [
            (self.disabled_regions, "region", "are not enabled in one or more accounts"),
            (self.closed_regions, "region", "a policy closes to one or more roles"),
            (self.roles, "role", "may not list clusters"),
            (empty.map(|(account, _)| account).collect(), "account", "are without a cluster"),
            (self.unreadable_clusters, "cluster", "no role may describe"),
            (self.unready_clusters, "cluster", "are not ready for use"),
        ];
        kinds.iter().filter_map(|(names, noun, why)| skipped(names, noun, why)).collect()
    }
}
