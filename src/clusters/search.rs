//! Asks EKS for clusters, as many identities in many regions, and sorts what comes back.
//!
//! Each region has its own threads and its own pace, so a slow or failing one holds back no other.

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

/// Each needs a thread and a connection, which stays open, and all regions may be at work at once.
const CALLS_PER_REGION: usize = 5;
const MOST_REGIONS: usize = 40;
/// For files, name look-ups and the access portal.
const OTHER_OPEN_FILES: usize = 32;

/// An identity, and where it is to look.
pub struct SearchScope {
    pub caller: EksCaller,
    pub regions: Vec<String>,
    /// The one name to look for. Without it, the clusters are listed.
    pub only: Option<String>,
    /// Scopes that are known to be in one account share a description of each cluster.
    pub account: Option<String>,
}

/// What came of one scope. A cluster that EKS says does not exist is in none of the lists.
#[derive(Default)]
pub struct Findings {
    pub found: Vec<Cluster>,
    /// They exist, but no entry should be written for them now.
    pub unready: Vec<Cluster>,
    /// What a company may well have closed on purpose, or never opened.
    pub skipped: Vec<(Skip, SearchFailure)>,
    pub failed: Vec<SearchFailure>,
    /// Whether any region let the identity look.
    pub could_look: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    RegionNotEnabled,
    /// It needs an opt-in, which few accounts have made, and gives no answer while others do.
    RegionSilent,
    /// The identity may look in other regions.
    RegionClosed,
    MayNotLook,
    /// The cluster is listed, and no scope in its account may describe it.
    MayNotDescribe,
}

/// A region whose clusters could not be listed, or one cluster that could not be described.
pub struct SearchFailure {
    pub region: String,
    pub cluster: Option<String>,
    pub error: Error,
}

type Watches<'a> = BTreeMap<&'a str, Arc<RegionWatch>>;

/// Gives the findings of each scope, in their order.
pub fn search(scopes: &[SearchScope], progress: Progress) -> Vec<Findings> {
    let mut findings: Vec<_> = scopes.iter().map(|_| Findings::default()).collect();
    let places = scopes.iter().enumerate();
    let places = places.flat_map(|(at, scope)| scope.regions.iter().map(move |it| (&**it, at)));
    let (unnamed, named): (Vec<_>, Vec<_>) = places.partition(|&(_, at)| scopes[at].only.is_none());
    let Some(clock) = scopes.first().map(|scope| scope.caller.aws.clock()) else { return findings };
    let (first, mut watches) = (RegionWatch::new(clock), Watches::new());
    for (region, _) in unnamed.iter().chain(&named) {
        watches.entry(*region).or_insert_with(|| first.beside().into());
    }

    let lists = in_regions(progress, "Listing clusters", &watches, &unnamed, |&at, worker| {
        worker.eks(&scopes[at].caller).cluster_names()
    });
    let given = named.iter().map(|&(_, at)| Ok(scopes[at].only.iter().cloned().collect()));
    let mut seen_by = BTreeMap::<_, BTreeSet<_>>::new();
    for (&(region, at), names) in unnamed.iter().chain(&named).zip(lists.into_iter().chain(given)) {
        let owner = scopes[at].account.as_deref().ok_or(at);
        match names {
            Ok(names) => {
                findings[at].could_look |= scopes[at].only.is_none();
                for name in names {
                    seen_by.entry((owner, region, name)).or_default().insert(at);
                }
            }
            Err(error) => findings[at].failed.push(SearchFailure {
                region: region.into(),
                cluster: None,
                error,
            }),
        }
    }

    let seen: Vec<_> =
        seen_by.iter().map(|((_, region, name), by)| (*region, (name, by))).collect();
    let descriptions =
        in_regions(progress, "Reading clusters", &watches, &seen, |(name, by), worker| {
            describe(by.iter().map(|&at| worker.eks(&scopes[at].caller)), name)
        });
    for ((region, (name, by)), description) in seen.into_iter().zip(descriptions) {
        by.iter().for_each(|&at| findings[at].note(region, name, description.clone()));
    }
    findings
        .iter_mut()
        .zip(scopes)
        .for_each(|(findings, scope)| findings.sort_out_skips(scope, &watches));
    findings
}

impl Skip {
    /// Why [`Self::RegionSilent`] regions were skipped.
    pub const NOT_CHECKED: &str = "did not answer, and could not be checked";
}

impl SearchScope {
    pub fn in_region(caller: EksCaller, region: &str, only: Option<&str>) -> Self {
        Self { caller, regions: vec![region.into()], only: only.map(Into::into), account: None }
    }
}

impl Findings {
    pub fn clusters(self) -> impl Iterator<Item = Cluster> {
        self.found.into_iter().chain(self.unready)
    }

    pub fn failures(&self) -> impl Iterator<Item = &SearchFailure> {
        self.skipped.iter().map(|(_, miss)| miss).chain(&self.failed)
    }

    /// For a scope of one name in one region. `None` if EKS says that there is no such cluster.
    pub fn into_single(self) -> Result<Option<Cluster>> {
        let error = self.failures().next().map(|miss| miss.error.clone());
        error.map_or_else(|| Ok(self.clusters().next()), Err)
    }

    fn note(&mut self, region: &str, name: &str, description: Result<Option<Cluster>>) {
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

    fn sort_out_skips(&mut self, scope: &SearchScope, watches: &Watches<'_>) {
        for mut miss in std::mem::take(&mut self.failed) {
            let is_silent = watches[&*miss.region].is_silent()
                && matches!(*miss.error.cause, Cause::Unreachable { stage, .. } if stage != Stage::CheckingCertificate);
            if is_silent {
                miss.error = miss.error.remedy(format!(
                    "Other regions answered, so {} may be down or blocked, and was not checked. Try again later.",
                    miss.region
                ));
            }
            let is_first_call = miss.cluster == scope.only;
            let skip = match miss.error.refusal() {
                None if is_silent && regions::needs_opt_in(&miss.region) => Skip::RegionSilent,
                // Such a region does not know the account's keys. Anywhere else, they are dead.
                Some(Refusal::UnknownCredentials | Refusal::RegionDisabled)
                    if is_first_call && regions::needs_opt_in(&miss.region) =>
                {
                    Skip::RegionNotEnabled
                }
                Some(Refusal::Denied) if !is_first_call => Skip::MayNotDescribe,
                Some(Refusal::Denied) if self.could_look => Skip::RegionClosed,
                Some(Refusal::Denied) => Skip::MayNotLook,
                _ => {
                    self.failed.push(miss);
                    continue;
                }
            };
            self.skipped.push((skip, miss));
        }
    }
}

/// Asks each in turn, until one is allowed to.
fn describe<'a>(askers: impl Iterator<Item = Eks<'a>>, name: &str) -> Result<Option<Cluster>> {
    let mut outcome = Ok(None);
    for eks in askers {
        outcome = eks.cluster(name);
        if !outcome.as_ref().is_err_and(|error| error.refusal() == Some(Refusal::Denied)) {
            break;
        }
    }
    outcome
}

/// One of a region's threads. It has a connection of its own, and shares the region's pace.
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

/// Gives `work`'s result for each job, in their order. A job comes with its region.
fn in_regions<T: Sync, R: Send + Sync>(
    progress: Progress,
    doing: &'static str,
    watches: &Watches<'_>,
    jobs: &[(&str, T)],
    work: impl Fn(&T, Worker<'_>) -> R + Sync,
) -> Vec<R> {
    let mut by_region = BTreeMap::<_, Vec<_>>::new();
    for (index, (region, job)) in jobs.iter().enumerate() {
        by_region.entry(*region).or_default().push((index, job));
    }
    let connections = open_files::raise_limit().saturating_sub(OTHER_OPEN_FILES);
    // With too few for every region to keep one open, the regions take turns and keep none.
    let kept_per_region = CALLS_PER_REGION.min(connections / MOST_REGIONS);
    let bar = progress.bar(doing, jobs.len());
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
