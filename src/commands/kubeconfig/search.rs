//! The search of `kubeconfig add` through several profiles or regions.

use std::collections::BTreeSet;

use super::lookup::{self, Found, Visitor};
use super::phrases::{all_of, skipped};
use super::report::Report;
use crate::cli::given;
use crate::credentials::Caller;
use crate::discovery::{self, Access, Miss, Seeker, Sighting, Survey};
use crate::error::{Error, Kind, Result};
use crate::identity::{Identity, Options, Source};
use crate::system::Env;
use crate::token::host::Partition;
use crate::token::regions;

const CANNOT_SEARCH: &str = "cannot look for clusters with";

/// What `--region` asks for.
pub enum Regions {
    Unnamed,
    Named(Vec<String>),
    All,
}

impl Regions {
    pub fn parse(values: Vec<String>) -> Self {
        let names = values.iter().flat_map(|list| list.split(','));
        let names: BTreeSet<_> =
            names.filter_map(|name| given(Some(name.to_lowercase()))).collect();
        match names.len() {
            0 => Self::Unnamed,
            _ if names.contains("all") => Self::All,
            _ => Self::Named(names.into_iter().collect()),
        }
    }

    pub fn single(&self) -> Option<String> {
        match self {
            Self::Named(names) if names.len() == 1 => names.first().cloned(),
            _ => None,
        }
    }

    pub fn are_several(&self) -> bool {
        !matches!(self, Self::Unnamed) && self.single().is_none()
    }

    /// The regions, in groups that one session serves. Each comes with the region to get that session in.
    fn groups(&self, options: &Options, env: &Env) -> Result<Vec<(Option<String>, Vec<String>)>> {
        let identity_in = |region| Identity::resolve(&Options { region, ..options.clone() }, env);
        match self {
            Self::Unnamed => Ok(vec![(None, Vec::new())]),
            Self::All => {
                let resolved = identity_in(None)?;
                let signed_in_at = if let Source::Sso(sso) = &resolved.source {
                    Some(&*sso.portal.region)
                } else {
                    None
                };
                let all = regions::all_beside(
                    resolved.region.as_deref().or(signed_in_at),
                    resolved.settings.fips,
                );
                // Sessions from STS's global endpoint do not work in opt-in regions.
                let home =
                    all.first().filter(|_| resolved.region.is_none()).map(|&first| first.into());
                Ok(vec![(home, all.into_iter().map(Into::into).collect())])
            }
            Self::Named(names) => {
                let mut names: Vec<_> = names.iter().collect();
                names.sort_by_key(|name| regions::needs_opt_in(name));
                let mut groups: Vec<(_, (_, Vec<_>))> = Vec::new();
                for name in names {
                    let Identity { region, settings, .. } = identity_in(Some(name.clone()))?;
                    let kind = (Partition::of(region.as_deref()), settings);
                    match groups.iter_mut().find(|(other, _)| *other == kind) {
                        Some((_, (_, members))) => members.extend(region),
                        None => {
                            groups.push((kind, (Some(name.clone()), region.into_iter().collect())))
                        }
                    }
                }
                Ok(groups.into_iter().map(|(_, group)| group).collect())
            }
        }
    }
}

pub struct Search<'a> {
    /// `None` stands for the default identity.
    pub profiles: &'a [Option<String>],
    pub regions: &'a Regions,
    /// The one name to look for.
    pub only: Option<&'a str>,
}

impl Search<'_> {
    pub fn run(&self, caller: &Caller, report: &mut Report) -> Vec<Found> {
        let (seekers, identities) = self.seekers(caller, report);
        let Survey { found, missed } = discovery::survey(&seekers, self.only);
        self.report_misses(&missed, &seekers, &identities, report);

        let mut usable = Vec::new();
        for Sighting { seeker, region, cluster } in found {
            let found = Found { cluster, region, identity: identities[seeker].pinned.clone() };
            match found.cluster.why_unusable() {
                Some(why) => report.warn(format!("{why}, so it was skipped")),
                None => usable.push(found),
            }
        }

        let searched: BTreeSet<_> = seekers.iter().flat_map(|seeker| &seeker.regions).collect();
        let place = match self.regions {
            Regions::All => "any region".into(),
            _ => all_of(&searched),
        };
        if usable.is_empty() && !report.has_failed() {
            match self.only {
                Some(name) => report.fail(
                    Error::new(Kind::Refused, format!("found no cluster {name} to add in {place}"))
                        .remedy("Check the name and --profile."),
                ),
                None => report.say(format!("Found no cluster to add in {place}.")),
            }
        }
        if matches!(self.regions, Regions::Unnamed) && !searched.is_empty() {
            report.say(format!(
                "Looked only in {place}. To look in every region, pass --region all."
            ));
        }
        usable
    }

    /// One after another, since each may ask for an MFA code.
    fn seekers(&self, caller: &Caller, report: &mut Report) -> (Vec<Seeker>, Vec<Searcher>) {
        let (mut seekers, mut identities) = (Vec::<Seeker>::new(), Vec::new());
        for profile in self.profiles {
            let name = profile
                .as_ref()
                .map_or("the default identity".into(), |it| format!("profile {it}"));
            let options = Options { profile: profile.clone(), ..caller.options().clone() };
            let groups = self.regions.groups(&options, &caller.system().env);
            let groups =
                groups.map_err(|error| report.fail_for(CANNOT_SEARCH, name.clone(), error));
            for (home, regions) in groups.unwrap_or_default() {
                let caller = caller.with_options(Options { region: home, ..options.clone() });
                match lookup::visitor(&caller, caller.options()) {
                    Ok(Visitor { access, region, identity, source }) => {
                        let others = seekers.iter().map(|seeker| &seeker.access);
                        let access = Access::new(&access.aws, &access.keys, others);
                        let regions = if regions.is_empty() { vec![region] } else { regions };
                        seekers.push(Seeker { access, account: None, regions });
                        identities.push(Searcher { name: name.clone(), pinned: identity, source });
                    }
                    Err(error) => report.fail_for(CANNOT_SEARCH, name.clone(), error),
                }
            }
        }
        (seekers, identities)
    }

    /// With `--region all`, closed regions are to be expected, unless an identity finds all closed.
    fn report_misses(
        &self,
        missed: &[Miss],
        seekers: &[Seeker],
        identities: &[Searcher],
        report: &mut Report,
    ) {
        let is_closed = |miss: &Miss| {
            let is_first_call = miss.cluster.as_deref() == self.only;
            is_first_call && (miss.is_denied() || miss.region_is_not_enabled())
        };
        let (mut not_enabled, mut denied) = (BTreeSet::new(), BTreeSet::new());
        for (index, Searcher { name, source, .. }) in identities.iter().enumerate() {
            let misses: Vec<_> = missed.iter().filter(|miss| miss.seeker == index).collect();
            let explained = |miss: &Miss| lookup::explain(miss.error.clone(), source);
            let is_refused_outright = |miss: &&&Miss| {
                miss.cluster.as_deref() == self.only && miss.error.refusal().is_some()
            };
            let refused: Vec<_> = misses.iter().filter(is_refused_outright).collect();
            if matches!(self.regions, Regions::All) && refused.len() == seekers[index].regions.len()
            {
                let telling = refused.iter().min_by_key(|miss| miss.region_is_not_enabled());
                telling
                    .inspect(|miss| report.fail_for(CANNOT_SEARCH, name.clone(), explained(miss)));
                continue;
            }
            for miss in misses {
                let Miss { region, cluster, .. } = miss;
                if matches!(self.regions, Regions::All) && is_closed(miss) {
                    if miss.is_denied() { &mut denied } else { &mut not_enabled }.insert(region);
                    continue;
                }
                let error = match miss.region_is_not_enabled() {
                    true => {
                        miss.error.clone().remedy("Check that the account has enabled this region.")
                    }
                    false => explained(miss),
                };
                match cluster {
                    Some(cluster) => {
                        report.fail_for("cannot look up", format!("{cluster} in {region}"), error)
                    }
                    None => report.fail_for(CANNOT_SEARCH, format!("{name} in {region}"), error),
                }
            }
        }
        let lines = [
            skipped(&not_enabled, "region", "are not enabled"),
            skipped(&denied, "region", "a policy closes"),
        ];
        lines.into_iter().flatten().for_each(|line| report.say(line));
    }
}

/// What is known of the seeker at the same index.
struct Searcher {
    /// For messages.
    name: String,
    /// For entries.
    pinned: Options,
    source: Source,
}
