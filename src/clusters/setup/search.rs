//! Searches for clusters with each of the user's roles.
//!
//! All the roles of an account get the same list from EKS, if they get one at all. So the roles
//! take turns, and once one has listed a region, the others ask only where it found clusters.

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use super::portal::{Account, PortalClient, Role};
use crate::auth::sources::sso::IF_JUST_ASSIGNED;
use crate::clusters::caller::EksCaller;
use crate::clusters::eks::Cluster;
use crate::clusters::parallel::Progress;
use crate::clusters::phrases::{all_of, skipped};
use crate::clusters::regions::Regions;
use crate::clusters::report::Report;
use crate::clusters::search::{Findings, SearchFailure, SearchScope, Skip, search};
use crate::error::{Error, Kind, Refusal, Result};

/// The search of each account, by the account's ID.
pub type Searches = BTreeMap<String, AccountSearch>;

pub struct AccountSearch {
    pub account: Account,
    pub roles: Vec<SearchedRole>,
    /// Every cluster that has been described, including those that are not usable.
    pub clusters: Vec<Cluster>,
    /// The regions that some role has listed.
    pub listed: BTreeSet<String>,
    /// The regions that are not enabled or that did not answer, so that no other role need ask.
    pub unavailable: BTreeSet<String>,
    /// The region and the name of each cluster in those lists.
    pub names: BTreeSet<(String, String)>,
}

pub struct SearchedRole {
    pub role: Role,
    caller: EksCaller,
    /// The regions whose clusters this role has listed.
    pub listed: BTreeSet<String>,
    skipped: Vec<(Skip, SearchFailure)>,
}

/// Gets credentials for each of `roles`, and adds what it finds in `regions` to `searches`. A role
/// whose credentials cannot be obtained is reported as a failure and left out.
pub fn as_each(
    portal: &PortalClient,
    roles: &[Role],
    regions: &[String],
    searches: &mut Searches,
    report: &mut Report,
) {
    let mut turns: Vec<Vec<&Role>> = Vec::new();
    for of_account in roles.chunk_by(|a, b| a.account.id == b.account.id) {
        turns.resize_with(turns.len().max(of_account.len()), Vec::new);
        of_account.iter().zip(&mut turns).for_each(|(role, turn)| turn.push(role));
    }
    let credentials = |turn: &[&Role]| {
        portal.credentials(&Vec::from_iter(turn.iter().map(|it| it.id())), Progress::Shown)
    };
    let mut callers = turns.first().map(|turn| credentials(turn)).unwrap_or_default();
    for (number, turn) in turns.iter().enumerate() {
        let (mut asking, mut scopes) = (Vec::new(), Vec::new());
        for (&role, caller) in turn.iter().zip(callers) {
            match caller.map_err(explain_denial) {
                Ok(caller) => {
                    let search = searches
                        .entry(role.account.id.clone())
                        .or_insert_with(|| AccountSearch::new(&role.account));
                    scopes.push(search.scope_for_next_role(caller, regions));
                    asking.push(role);
                }
                Err(error) => {
                    report.fail_for("cannot get credentials for", role.to_string(), error)
                }
            }
        }
        // The portal's rate limit makes credentials the slow part, so those of the next turn are
        // fetched during this turn's search.
        let findings;
        (findings, callers) = match turns.get(number + 1) {
            Some(next) => side_by_side(|| search(&scopes, Progress::Hidden), || credentials(next)),
            None => (search(&scopes, Progress::Shown), Vec::new()),
        };
        for ((role, scope), findings) in asking.into_iter().zip(scopes).zip(findings) {
            searches
                .entry(role.account.id.clone())
                .and_modify(|it| it.add(role, scope, findings, report));
        }
    }
}

fn side_by_side<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        // If no thread can be started, the two run one after the other.
        let thread = thread::Builder::new().spawn_scoped(scope, &first);
        let of_second = second();
        (thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&first), of_second)
    })
}

/// Describes each cluster, given by its account's search, its region and its name. The account's
/// roles ask in turn, until one of them is not denied.
pub fn describe_each(clusters: &[(&AccountSearch, &str, &str)]) -> Vec<Result<Option<Cluster>>> {
    let scopes = clusters.iter().flat_map(|&(search, region, name)| {
        search.roles.iter().map(move |role| SearchScope {
            account: Some(search.account.id.clone()),
            ..SearchScope::in_region(role.caller.clone(), region, Some(name))
        })
    });
    // The roles of an account share one answer.
    let mut findings = search(&Vec::from_iter(scopes), Progress::Shown).into_iter();
    let answer =
        |(search, ..): &(&AccountSearch, _, _)| findings.by_ref().take(search.roles.len()).last();
    clusters.iter().filter_map(answer).map(Findings::into_single).collect()
}

impl AccountSearch {
    fn new(account: &Account) -> Self {
        let (roles, clusters, listed, unavailable, names) = Default::default();
        Self { account: account.clone(), roles, clusters, listed, unavailable, names }
    }

    pub fn has_described(&self, region: &str, name: &str) -> bool {
        self.clusters.iter().any(|it| it.region == region && it.name == name)
    }

    fn scope_for_next_role(&self, caller: EksCaller, regions: &[String]) -> SearchScope {
        let has_clusters = |region: &String| self.names.iter().any(|(other, _)| other == region);
        let is_worth_asking = |region: &&String| {
            has_clusters(region)
                || !self.listed.contains(*region) && !self.unavailable.contains(*region)
        };
        SearchScope {
            caller,
            regions: regions.iter().filter(is_worth_asking).cloned().collect(),
            only: None,
            account: Some(self.account.id.clone()),
            known: self.clusters.clone(),
        }
    }

    fn add(&mut self, role: &Role, scope: SearchScope, findings: Findings, report: &mut Report) {
        let mut listed: BTreeSet<_> = scope.regions.into_iter().collect();
        for SearchFailure { region, cluster, .. } in findings.failures() {
            match cluster {
                Some(name) => self.names.insert((region.clone(), name.clone())),
                None => listed.remove(region),
            };
        }
        let Findings { found, unready, skipped, failed, .. } = findings;
        for cluster in found.into_iter().chain(unready) {
            self.names.insert((cluster.region.clone(), cluster.name.clone()));
            if !self.has_described(&cluster.region, &cluster.name) {
                self.clusters.push(cluster);
            }
        }
        let closed = skipped
            .iter()
            .filter(|(skip, _)| matches!(skip, Skip::RegionNotEnabled | Skip::RegionSilent));
        let down =
            failed.iter().filter(|it| it.cluster.is_none() && it.error.kind() == Kind::Network);
        self.unavailable.extend(closed.map(|(_, it)| it).chain(down).map(|it| it.region.clone()));
        for SearchFailure { region, cluster, error } in failed {
            let (cannot, name) = match cluster {
                Some(cluster) => ("cannot look up", format!("{cluster} of {}", role.account)),
                None => ("cannot list the clusters of", role.account.to_string()),
            };
            report.fail_for(cannot, format!("{name} in {region}"), error);
        }
        self.listed.extend(listed.iter().cloned());
        self.roles.push(SearchedRole { role: role.clone(), caller: scope.caller, listed, skipped });
    }

    /// Returns the region and the name of each cluster that is listed, and that no role may describe.
    pub fn undescribed(&self) -> BTreeSet<(&str, &str)> {
        let failures = self.roles.iter().flat_map(|role| &role.skipped).map(|(_, failure)| failure);
        let clusters = failures.filter_map(|it| Some((it.region.as_str(), it.cluster.as_deref()?)));
        clusters.filter(|(region, name)| !self.has_described(region, name)).collect()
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

/// Returns one report line for each reason why something was skipped. These are not failures.
/// `regions` are those that were to be searched.
pub fn skipped_lines(searches: &Searches, regions: &Regions) -> Vec<String> {
    let [mut disabled, mut closed, mut silent, mut roles, mut empty, mut undescribed, mut unready] =
        Default::default();
    let add = |set: &mut BTreeSet<String>, name: &dyn std::fmt::Display| {
        set.insert(name.to_string());
    };
    for search in searches.values() {
        let mut may_have_a_cluster = !search.names.is_empty() || search.listed.is_empty();
        let mut regions_with_a_reason = BTreeSet::new();
        for SearchedRole { role, skipped, .. } in &search.roles {
            for (skip, SearchFailure { region, .. }) in skipped {
                regions_with_a_reason.insert(region);
                match skip {
                    Skip::RegionNotEnabled => add(&mut disabled, region),
                    Skip::RegionSilent => {
                        add(&mut silent, region);
                        may_have_a_cluster = true;
                    }
                    // A later role asks in few regions, so a denial there may say nothing about it.
                    Skip::MayNotLook
                        if search.listed.is_empty() || search.listed.contains(region) =>
                    {
                        add(&mut roles, role)
                    }
                    Skip::MayNotLook | Skip::RegionClosed => add(&mut closed, region),
                    Skip::MayNotDescribe => {}
                }
            }
        }
        if !may_have_a_cluster
            && search.unavailable.iter().all(|it| regions_with_a_reason.contains(it))
        {
            add(&mut empty, &search.account);
        }
        search
            .undescribed()
            .iter()
            .for_each(|(_, name)| add(&mut undescribed, &format!("{name} in {}", search.account)));
        let not_ready = search.clusters.iter().filter(|it| it.why_unusable().is_some());
        not_ready.for_each(|it| add(&mut unready, &format!("{} ({})", it.name, it.status)));
    }
    let without_a_cluster = match regions {
        Regions::Named(names) => format!("are without a cluster in {}", all_of(names)),
        Regions::Unnamed | Regions::All => "are without a cluster".into(),
    };
    let kinds = [
        (disabled, "region", "are not enabled in one or more accounts"),
        (closed, "region", "a policy closes to one or more roles"),
        (silent, "region", Skip::NOT_CHECKED),
        (roles, "role", "may not list clusters"),
        (empty, "account", &without_a_cluster),
        (undescribed, "cluster", "no role may describe"),
        (unready, "cluster", "are not ready for use"),
    ];
    kinds.iter().filter_map(|(names, noun, why)| skipped(names, noun, why)).collect()
}
