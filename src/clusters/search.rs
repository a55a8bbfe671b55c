//! Searches EKS for clusters with many identities in many regions, and classifies the results.
//!
//! Each region has its own threads and its own rate limit, so a slow or failing region does not
//! delay the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::caller::EksCaller;
use super::parallel::{Progress, in_parallel, in_parallel_numbered};
use crate::auth::net::Pool;
use crate::auth::token::regions;
use crate::clusters::eks::{Cluster, Eks};
use crate::clusters::pace::Pace;
use crate::clusters::silence::RegionWatch;
use crate::error::{Cause, Error, Refusal, Result, Stage};
use crate::system::open_files;

/// The most concurrent calls to one region. It is kept low because each call needs a thread and a
/// connection that stays open, and all regions may be searched at once.
const CALLS_PER_REGION: usize = 5;
/// The number of regions that the available file descriptors are divided among.
const MAX_REGIONS: usize = 40;
/// File descriptors that are reserved for files, DNS lookups and connections to the access portal.
const OTHER_OPEN_FILES: usize = 32;

/// One identity, and the regions to search with it.
#[derive(Clone)]
pub struct SearchScope {
    pub caller: EksCaller,
    pub regions: Vec<String>,
    /// The name of the only cluster to look for. If this is `None`, all clusters are listed.
    pub only: Option<String>,
    /// The identity's account, if it is known. Scopes in the same account share one
    /// `DescribeCluster` result for each cluster.
    pub account: Option<String>,
    /// The clusters of this account that have been described already.
    pub known: Vec<Cluster>,
}

/// The search results for one scope. A cluster that EKS reports as not found is in none of the
/// lists.
#[derive(Default)]
pub struct Findings {
    pub found: Vec<Cluster>,
    /// Clusters that exist but are not usable. [`Cluster::why_unusable`] has the reason.
    pub unready: Vec<Cluster>,
    /// Failures that are probably intended, such as a region that the organization has blocked or
    /// has never enabled.
    pub skipped: Vec<(Skip, SearchFailure)>,
    pub failed: Vec<SearchFailure>,
    /// Whether the identity could list or describe clusters in at least one region.
    pub could_look: bool,
}

/// Why a failed call is treated as a skipped region or cluster, and not as an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    RegionNotEnabled,
    /// The region did not answer while others did. It is an opt-in region, which few accounts have
    /// enabled.
    RegionSilent,
    /// Access was denied in this region, but the identity could search other regions.
    RegionClosed,
    /// Access was denied, and the identity could not search any other region either.
    MayNotLook,
    /// The cluster was listed, but no scope in its account is allowed to describe it.
    MayNotDescribe,
}

/// A region whose clusters could not be listed, or one cluster that could not be described.
pub struct SearchFailure {
    pub region: String,
    pub cluster: Option<String>,
    pub error: Error,
}

type Watches<'a> = BTreeMap<&'a str, Arc<RegionWatch>>;

/// Lists and then describes the clusters of every scope. The findings are in the same order as
/// `scopes`.
pub fn search(scopes: &[SearchScope], progress: Progress) -> Vec<Findings> {
    let mut findings: Vec<_> = scopes.iter().map(|_| Findings::default()).collect();
    let region_scopes = scopes.iter().enumerate();
    let region_scopes =
        region_scopes.flat_map(|(index, scope)| scope.regions.iter().map(move |it| (&**it, index)));
    let (unnamed, named): (Vec<_>, Vec<_>) =
        region_scopes.partition(|&(_, index)| scopes[index].only.is_none());
    let Some(clock) = scopes.first().map(|scope| scope.caller.aws.clock()) else { return findings };
    let (first, mut watches) = (RegionWatch::new(clock), Watches::new());
    for (region, _) in unnamed.iter().chain(&named) {
        watches.entry(*region).or_insert_with(|| first.for_another_region().into());
    }

    let lists = in_regions(progress, "Listing clusters", &watches, &unnamed, |&index, worker| {
        worker.eks(&scopes[index].caller).cluster_names()
    });
    let given_names =
        named.iter().map(|&(_, index)| Ok(scopes[index].only.iter().cloned().collect()));
    let mut seen_by = BTreeMap::<_, BTreeSet<_>>::new();
    for (&(region, index), names) in
        unnamed.iter().chain(&named).zip(lists.into_iter().chain(given_names))
    {
        // Scopes are grouped by account, so that each cluster is described once. A scope whose
        // account is unknown forms a group of its own.
        let owner = scopes[index].account.as_deref().ok_or(index);
        match names {
            Ok(names) => {
                findings[index].could_look |= scopes[index].only.is_none();
                for name in names {
                    seen_by.entry((owner, region, name)).or_default().insert(index);
                }
            }
            Err(error) => findings[index].failed.push(SearchFailure {
                region: region.into(),
                cluster: None,
                error,
            }),
        }
    }

    let seen: Vec<_> =
        seen_by.iter().map(|((_, region, name), indexes)| (*region, (name, indexes))).collect();
    let descriptions =
        in_regions(progress, "Reading clusters", &watches, &seen, |(name, indexes), worker| {
            let mut known = indexes.iter().flat_map(|&index| &scopes[index].known);
            if let Some(cluster) = known.find(|it| it.name == **name && it.region == worker.region)
            {
                return Ok(Some(cluster.clone()));
            }
            describe(indexes.iter().map(|&index| worker.eks(&scopes[index].caller)), name)
        });
    for ((region, (name, indexes)), description) in seen.into_iter().zip(descriptions) {
        indexes.iter().for_each(|&index| {
            findings[index].record_description(region, name, description.clone())
        });
    }
    findings
        .iter_mut()
        .zip(scopes)
        .for_each(|(findings, scope)| findings.classify_skips(scope, &watches));
    findings
}

impl Skip {
    /// The reason that messages show for regions skipped as [`Self::RegionSilent`].
    pub const NOT_CHECKED: &str = "did not answer, and could not be checked";
}

impl SearchScope {
    pub fn in_region(caller: EksCaller, region: &str, only: Option<&str>) -> Self {
        let (regions, only) = (vec![region.into()], only.map(Into::into));
        Self { caller, regions, only, account: None, known: Vec::new() }
    }
}

impl Findings {
    /// Returns all the clusters, including those that are not usable.
    pub fn clusters(self) -> impl Iterator<Item = Cluster> {
        self.found.into_iter().chain(self.unready)
    }

    /// Returns all the failed calls, including those that count as skipped.
    pub fn failures(&self) -> impl Iterator<Item = &SearchFailure> {
        self.skipped.iter().map(|(_, failure)| failure).chain(&self.failed)
    }

    /// Whether the identity was denied everywhere, or could list a cluster but not describe it.
    pub fn lacks_permission(&self) -> bool {
        self.skipped.iter().any(|(skip, _)| matches!(skip, Skip::MayNotLook | Skip::MayNotDescribe))
    }

    /// Returns the result of a scope that looks for one cluster in one region. `None` means that
    /// EKS reported no such cluster.
    pub fn into_single(self) -> Result<Option<Cluster>> {
        let error = self.failures().next().map(|failure| failure.error.clone());
        error.map_or_else(|| Ok(self.clusters().next()), Err)
    }

    fn record_description(
        &mut self,
        region: &str,
        name: &str,
        description: Result<Option<Cluster>>,
    ) {
        self.could_look |= description.is_ok();
        match description {
            Ok(Some(cluster)) if cluster.why_unusable().is_some() => self.unready.push(cluster),
            Ok(cluster) => self.found.extend(cluster),
            Err(error) => self.failed.push(SearchFailure {
                region: region.into(),
                cluster: Some(name.into()),
                error,
            }),
        }
    }

    /// Moves the failures that have a [`Skip`] reason from `failed` to `skipped`.
    fn classify_skips(&mut self, scope: &SearchScope, watches: &Watches<'_>) {
        for mut failure in std::mem::take(&mut self.failed) {
            let is_silent = watches[&*failure.region].is_silent()
                && matches!(*failure.error.cause, Cause::Unreachable { stage, .. } if stage != Stage::CheckingCertificate);
            if is_silent {
                failure.error = failure.error.remedy(format!(
                    "Other regions answered, so {} may be down or blocked, and was not checked. Try again later.",
                    failure.region
                ));
            }
            let is_first_call = failure.cluster == scope.only;
            let skip = match failure.error.refusal() {
                None if is_silent && regions::needs_opt_in(&failure.region) => Skip::RegionSilent,
                // An opt-in region that is not enabled does not recognize the account's
                // credentials. In any other region, the same error means that the credentials are
                // invalid.
                Some(Refusal::UnknownCredentials | Refusal::RegionDisabled)
                    if is_first_call && regions::needs_opt_in(&failure.region) =>
                {
                    Skip::RegionNotEnabled
                }
                Some(Refusal::Denied) if !is_first_call => Skip::MayNotDescribe,
                Some(Refusal::Denied) if self.could_look => Skip::RegionClosed,
                Some(Refusal::Denied) => Skip::MayNotLook,
                _ => {
                    self.failed.push(failure);
                    continue;
                }
            };
            self.skipped.push((skip, failure));
        }
    }
}

/// Describes the cluster with each client in turn, until one of them is not denied access.
fn describe<'a>(clients: impl Iterator<Item = Eks<'a>>, name: &str) -> Result<Option<Cluster>> {
    let mut outcome = Ok(None);
    for eks in clients {
        outcome = eks.cluster(name);
        if !outcome.as_ref().is_err_and(|error| error.refusal() == Some(Refusal::Denied)) {
            break;
        }
    }
    outcome
}

/// One of the threads that search a region. It has its own connection, and shares the region's rate
/// limit.
struct Worker<'a> {
    region: &'a str,
    pace: &'a Pace,
    watch: &'a Arc<RegionWatch>,
    pool: Pool,
}

impl<'a> Worker<'a> {
    fn eks(&self, caller: &'a EksCaller) -> Eks<'a> {
        let mut aws = caller.aws.clone();
        aws.net = aws.net.with_pool(self.pool).with_cancellation(self.watch.clone());
        Eks::new(&aws, self.region, &caller.keys).paced_by(self.pace)
    }
}

/// Runs `work` on each job, with separate threads for each region. Each job is paired with its
/// region, and the results are in the same order as `jobs`.
fn in_regions<T: Sync, R: Send + Sync>(
    progress: Progress,
    label: &'static str,
    watches: &Watches<'_>,
    jobs: &[(&str, T)],
    work: impl Fn(&T, Worker<'_>) -> R + Sync,
) -> Vec<R> {
    let mut by_region = BTreeMap::<_, Vec<_>>::new();
    for (index, (region, job)) in jobs.iter().enumerate() {
        by_region.entry(*region).or_default().push((index, job));
    }
    let connections = open_files::raise_limit().saturating_sub(OTHER_OPEN_FILES);
    // If there are too few file descriptors for every region to keep a connection open, none is
    // kept, and only as many regions run at once as there are descriptors.
    let kept_per_region = CALLS_PER_REGION.min(connections / MAX_REGIONS);
    let bar = progress.bar(label, jobs.len());
    let queues = Vec::from_iter(by_region);
    let results = in_parallel(&queues, connections, |(region, queue)| {
        let pace = Pace::new(Duration::ZERO);
        in_parallel_numbered(queue, kept_per_region, |&(index, job), number| {
            let pool = if kept_per_region == 0 { Pool::None } else { Pool::Numbered(number) };
            let result = work(job, Worker { region, pace: &pace, watch: &watches[region], pool });
            bar.inc(1);
            (index, result)
        })
    });
    results.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect()
}
