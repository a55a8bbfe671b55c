//! Decides which sources want an entry, from its record and from what this run has learned. Sources
//! add up: an entry stays as long as one of them wants it.

use super::choices::Choices;
use super::names::PLACEHOLDERS;
use super::opinion::{Opinion, Reason};
use super::rules::ClusterRules;
use super::source::Source;
use super::survey::Survey;
use crate::auth::identity::is_same_portal;
use crate::clusters::alias::Alias;

/// The verdict on one entry.
pub struct Claim {
    /// The positions of the entry's sources in [`Claims::sources`], in order.
    pub sources: Vec<usize>,
    /// Why none of them wants the entry any more, if that is so.
    pub unwanted: Option<Reason>,
}

/// The sources that `--remove` is for.
pub enum Removal {
    Everything,
    Portal(String),
    Files(Vec<String>),
}

/// A source, ready for use.
pub struct Claimant<'a> {
    pub source: &'a Source,
    pub choices: Choices,
    pub rules: ClusterRules,
    pub alias: Option<Alias<5>>,
    /// What AWS has said, if the source is part of this run.
    pub survey: Option<&'a Survey>,
}

pub struct Claims<'a> {
    pub sources: Vec<Claimant<'a>>,
    pub removal: Option<&'a Removal>,
    /// Why entries that no source wants are kept, or `None` if they are removed.
    pub keep_because: Option<&'static str>,
    /// Whether the names that `setup` gave are brought up to date.
    pub may_rename: bool,
}

impl Removal {
    pub fn covers(&self, id: &str, start_url: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Portal(url) => is_same_portal(url, start_url),
            Self::Files(files) => files.iter().any(|file| file == id),
        }
    }
}

impl<'a> Claims<'a> {
    pub fn new(sources: &'a [Source], surveys: &[&'a Survey]) -> Self {
        let claimant = |source: &'a Source| {
            let choices = source.choices();
            let alias = choices.alias.clone().filter(|alias| !alias.is_empty());
            Claimant {
                source,
                rules: ClusterRules::new(source.rules()),
                alias: alias.and_then(|alias| Alias::parse(alias, PLACEHOLDERS).ok()),
                choices,
                survey: surveys.iter().copied().find(|it| source.has_id(it.request.source.id())),
            }
        };
        Self {
            sources: sources.iter().map(claimant).collect(),
            removal: None,
            keep_because: None,
            may_rename: false,
        }
    }

    pub fn surveys(&self) -> impl Iterator<Item = &'a Survey> {
        self.sources.iter().filter_map(|it| it.survey)
    }

    /// Returns the sources of an entry whose record has these `ids`. If none of them is known, as
    /// with an entry from an earlier release, the entry is the first source's for its portal.
    pub fn owners(&self, ids: &[String], start_url: &str) -> Vec<usize> {
        let sources = || self.sources.iter().map(|it| it.source).enumerate();
        let known: Vec<_> = sources()
            .filter(|(_, it)| ids.iter().any(|id| it.has_id(id)))
            .map(|(at, _)| at)
            .collect();
        if !known.is_empty() || start_url.is_empty() {
            return known;
        }
        let is_for_the_portal = |it: &Source| {
            [&it.start_url, &it.released.start_url].iter().any(|url| is_same_portal(url, start_url))
        };
        sources().find(|(_, it)| is_for_the_portal(it)).map(|(at, _)| at).into_iter().collect()
    }

    /// Judges an entry that was written for the sources `ids`, at the portal `start_url`.
    pub fn judge(
        &self,
        ids: &[String],
        start_url: &str,
        opinion: impl Fn(&Survey) -> Opinion,
    ) -> Claim {
        let owners = self.owners(ids, start_url);
        let opinion_of = |Claimant { source, survey, .. }: &Claimant<'_>| match self.removal {
            Some(removal) if removal.covers(source.id(), &source.start_url) => {
                Opinion::Unwanted(Reason::Removed)
            }
            _ => survey.map_or(Opinion::Unknown, &opinion),
        };
        let (mut sources, mut for_this_run, mut reason) = (Vec::new(), Vec::new(), None);
        for (at, claimant) in self.sources.iter().enumerate() {
            match (opinion_of(claimant), owners.contains(&at)) {
                (Opinion::Wanted, _) | (Opinion::Unknown | Opinion::WantedForThisRun, true) => {
                    sources.push(at)
                }
                (Opinion::WantedForThisRun, false) => for_this_run.push(at),
                (Opinion::Unwanted(why), true) => reason = reason.or(Some(why)),
                (Opinion::Unwanted(_) | Opinion::Unknown, false) => {}
            }
        }
        if sources.is_empty() {
            sources.extend(for_this_run.first());
        }
        if !sources.is_empty() {
            return Claim { sources, unwanted: None };
        }
        let is_removed = |removal: &&Removal| {
            ids.iter().map(String::as_str).chain([""]).any(|id| removal.covers(id, start_url))
        };
        Claim {
            sources: owners,
            unwanted: reason.or(self.removal.filter(is_removed).map(|_| Reason::Removed)),
        }
    }

    /// Whether this run removes the entry with this verdict.
    pub fn removes(&self, claim: &Claim) -> bool {
        claim.unwanted.is_some() && self.keep_because.is_none()
    }

    pub fn ids(&self, sources: &[usize]) -> Vec<String> {
        sources.iter().map(|&at| self.sources[at].source.id().into()).collect()
    }
}
