//! Looks for clusters as several identities, in several regions.

use std::collections::BTreeMap;
use std::time::Duration;

use super::overlap::{overlap, overlap_numbered};
use super::progress;
use crate::aws::eks::{Cluster, Eks};
use crate::aws::pace::Pace;
use crate::aws::sdk::Aws;
use crate::error::{Error, Refusal, Result};
use crate::secret::Keys;
use crate::system::open_files;
use crate::token::regions;

/// Each needs a connection and a thread, and all 34 regions may be at work at once.
const CALLS_PER_REGION: usize = 5;

/// What it takes to call AWS as one identity.
#[derive(Clone)]
pub struct Access {
    pub aws: Aws,
    pub keys: Keys,
}

impl Access {
    /// Takes on the connections of one of `others`, if it reaches AWS in the same way.
    pub fn new<'a>(aws: &Aws, keys: &Keys, others: impl IntoIterator<Item = &'a Self>) -> Self {
        let alike = others.into_iter().find(|other| other.aws.settings == aws.settings);
        Self { aws: alike.map_or(aws, |other| &other.aws).clone(), keys: keys.clone() }
    }

    pub fn eks<'a>(&'a self, region: &str, worker: Worker<'a>) -> Eks<'a> {
        let mut aws = self.aws.clone();
        aws.net.pool = worker.number;
        Eks::new(&aws, region, &self.keys).paced_by(worker.pace)
    }
}

/// One of a region's threads. It has a connection of its own, and shares the region's pace.
#[derive(Clone, Copy)]
pub struct Worker<'a> {
    pace: &'a Pace,
    number: usize,
}

/// An identity, and where it is to look.
pub struct Seeker {
    pub access: Access,
    /// Seekers that are known to be in one account share a description of each cluster.
    pub account: Option<String>,
    pub regions: Vec<String>,
}

#[derive(Default)]
pub struct Survey {
    pub found: Vec<Sighting>,
    pub missed: Vec<Miss>,
}

/// A cluster that the seeker at this index can see.
pub struct Sighting {
    pub seeker: usize,
    pub region: String,
    pub cluster: Cluster,
}

/// A region whose clusters a seeker could not list, or one cluster that it could not describe.
pub struct Miss {
    pub seeker: usize,
    pub region: String,
    pub cluster: Option<String>,
    pub error: Error,
}

impl Miss {
    /// Such a region does not know the account's keys. Anywhere else, that means they are dead.
    pub fn region_is_not_enabled(&self) -> bool {
        matches!(self.error.refusal(), Some(Refusal::UnknownCredentials | Refusal::RegionDisabled))
            && regions::needs_opt_in(&self.region)
    }

    pub fn is_denied(&self) -> bool {
        self.error.refusal() == Some(Refusal::Denied)
    }
}

/// Describes every cluster that the seekers can list, or with `only`, each cluster of that name.
pub fn survey(seekers: &[Seeker], only: Option<&str>) -> Survey {
    let places: Vec<(usize, &str)> = (0..seekers.len())
        .flat_map(|seeker| seekers[seeker].regions.iter().map(move |region| (seeker, &**region)))
        .collect();
    let lists = match only {
        Some(name) => places.iter().map(|_| Ok(vec![name.to_owned()])).collect(),
        None => in_regions(
            "Listing clusters",
            &places,
            |(_, region)| region,
            |&(seeker, region), worker| seekers[seeker].access.eks(region, worker).cluster_names(),
        ),
    };

    let mut survey = Survey::default();
    let mut seen_by: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for ((seeker, region), list) in places.into_iter().zip(lists) {
        let owner = seekers[seeker].account.as_deref().ok_or(seeker);
        match list {
            Ok(names) => names
                .into_iter()
                .for_each(|name| seen_by.entry((owner, region, name)).or_default().push(seeker)),
            Err(error) => {
                survey.missed.push(Miss { seeker, region: region.into(), cluster: None, error });
            }
        }
    }

    let listed: Vec<_> =
        seen_by.into_iter().map(|((_, region, name), by)| (region, name, by)).collect();
    let descriptions = in_regions(
        "Reading clusters",
        &listed,
        |(region, ..)| region,
        |(region, name, by), worker| {
            describe(by.iter().map(|&seeker| seekers[seeker].access.eks(region, worker)), name)
        },
    );
    for ((region, name, by), description) in listed.into_iter().zip(descriptions) {
        match description {
            Ok(Some(cluster)) => survey.found.extend(by.into_iter().map(|seeker| Sighting {
                seeker,
                region: region.into(),
                cluster: cluster.clone(),
            })),
            // It was deleted after it was listed.
            Ok(None) => {}
            Err(error) => {
                let (seeker, region, cluster) = (by[0], region.into(), Some(name));
                survey.missed.push(Miss { seeker, region, cluster, error });
            }
        }
    }
    survey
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

/// Gives `work`'s result for each job, in their order.
pub fn in_regions<T: Sync, R: Send + Sync>(
    doing: &'static str,
    jobs: &[T],
    region_of: impl Fn(&T) -> &str,
    work: impl Fn(&T, Worker<'_>) -> R + Sync,
) -> Vec<R> {
    let mut by_region: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, job) in jobs.iter().enumerate() {
        by_region.entry(region_of(job)).or_default().push(index);
    }
    open_files::raise_limit();
    let queues: Vec<_> = by_region.into_values().collect();
    let bar = progress(doing, jobs.len());
    let results = overlap(&queues, queues.len(), |queue| {
        let pace = Pace::new(Duration::ZERO);
        overlap_numbered(queue, CALLS_PER_REGION, |&index, number| {
            let result = work(&jobs[index], Worker { pace: &pace, number });
            bar.inc(1);
            (index, result)
        })
    });
    results.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect()
}
