//! Adds the clusters that profiles or identity options can see.

mod identity;
mod search;

use std::collections::HashMap;

pub use identity::warn_of_environment_keys;
pub use search::{FoundCluster, find_one};

use super::alias::Alias;
use super::entry::{self, EntryTemplate};
use super::regions::Regions;
use super::report::Report;
use super::tunnels::{self, TunnelChange, TunnelPlanner};
use crate::aws::settings::Service;
use crate::cli::{self, AddArgs, EntryArgs, TunnelChoice, given};
use crate::credentials::Caller;
use crate::error::{Error, Result};
use crate::kubeconfig::{Added, Addition, Draft, Effect};
use crate::sources::{Interaction, Purpose};
use crate::system::System;

const PLACEHOLDERS: [&str; 4] = ["profile", "cluster", "region", "account"];

/// The arguments of `kubeconfig add`, checked.
pub struct AddRequest {
    caller: Caller,
    /// Never empty: `None` stands for the default identity.
    profiles: Vec<Option<String>>,
    regions: Regions,
    /// `None` for every cluster.
    name: Option<String>,
    alias: Option<Alias<4>>,
    options: EntryArgs,
    tunnel: TunnelChoice,
    template: EntryTemplate,
}

impl AddRequest {
    pub fn parse(args: AddArgs, system: &System) -> Result<Self> {
        let AddArgs { cluster_name, all, alias, entry, profile, region, role, cache, tunnel, file } =
            args;
        let alias = given(alias).map(|alias| Alias::parse(alias, PLACEHOLDERS)).transpose()?;
        let options = entry::checked(entry)?;
        let tunnel = tunnel.to_choice(options.proxy_url.is_some())?;
        let (profiles, regions) = (distinct(profile)?, Regions::parse(&region));
        let name = match (given(cluster_name), all) {
            (None, true) => None,
            (Some(name), false) if profiles.len() == 1 => Some(cli::eks_name(name)?),
            (Some(_), false) => {
                return Err(Error::usage("--profile can be repeated only with --all")
                    .remedy("Name one profile."));
            }
            _ => {
                return Err(Error::usage("exactly one of --cluster-name and --all is needed")
                    .remedy("Pass --cluster-name NAME for one cluster, or --all for every one."));
            }
        };
        let interaction = Interaction::new(Purpose::Attended, role.mfa_code.as_deref())?;
        let identity = role.into_options(profiles[0].clone(), regions.single(), Service::Eks)?;
        let own_cache = cache.clone().into_options(&system.env)?;
        let template = EntryTemplate::new(file.absolute, &own_cache, &cache.folder, &system.env)?;
        let caller = Caller::new(system.clone(), identity, own_cache, interaction);
        Ok(Self { caller, profiles, regions, name, alias, options, tunnel, template })
    }

    pub fn search(&self, report: &mut Report) -> Result<Vec<FoundCluster>> {
        let Self { caller, profiles, regions, name, .. } = self;
        let found = match name.as_deref() {
            Some(name) if !regions.are_several() => vec![find_one(caller, caller.options(), name)?],
            only => search::find_many(caller, profiles, regions, only, report),
        };
        if !found.is_empty() {
            warn_of_environment_keys(caller.options(), caller.system());
        }
        Ok(found)
    }

    /// Gives the new contexts, if it is still open which is to be the current one.
    pub fn write(
        &self,
        found: &[FoundCluster],
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) -> Vec<String> {
        let (mut taken, mut written) = (HashMap::new(), Vec::new());
        let (mut planner, mut unreachable) = (TunnelPlanner::new(draft.config), None);
        for found @ FoundCluster { cluster, .. } in found {
            let add = |addition| {
                let tunnel = planner.plan(&cluster.arn, cluster, &self.tunnel)?;
                let added = add_context(addition, tunnel.as_ref(), draft, report)?;
                if cluster.is_private() {
                    report.say("  The cluster has only a private endpoint.");
                    if !draft.has_a_way_to(cluster) {
                        unreachable.get_or_insert(added.context.clone());
                    }
                }
                Ok(added)
            };
            match self.addition(found, &mut taken).and_then(add) {
                Ok(added) => written.push(added),
                Err(error) => report.fail(error),
            }
        }
        report.say_all(unreachable.iter().flat_map(|context| tunnels::how_to_reach(context)));
        // To name one cluster is to choose it.
        if let (Some(_), [only]) = (&self.name, &written[..]) {
            draft.set_current_context(&only.context);
            return Vec::new();
        }
        written.into_iter().filter(|it| it.effect == Effect::New).map(|it| it.context).collect()
    }

    /// `taken` has each name that this run has given, with its user, so that none is overwritten.
    fn addition(
        &self,
        found: &FoundCluster,
        taken: &mut HashMap<String, String>,
    ) -> Result<Addition> {
        let FoundCluster { cluster, identity } = found;
        let mut addition = self.template.addition(cluster, identity, &self.options);
        let (user, profile) = (addition.identity_name(), identity.options.profile.as_deref());
        addition.context = match &self.alias {
            Some(alias) => alias.fill([
                profile.unwrap_or("default"),
                &cluster.name,
                &cluster.region,
                cluster.account(),
            ]),
            None if taken.contains_key(&cluster.arn) => user.clone(),
            None => cluster.arn.clone(),
        };
        let holder = taken.entry(addition.context.clone()).or_insert_with(|| user.clone());
        if *holder == user {
            return Ok(addition);
        }
        Err(Error::other(format!(
            "left out {user}: --alias has given the name {} to {holder}",
            addition.context
        ))
        .remedy("Tell them apart with {profile}, {cluster}, {region} or {account}."))
    }
}

/// Writes one context over whatever has its name, and says so.
pub fn add_context(
    mut addition: Addition,
    tunnel: Option<&TunnelChange<'_>>,
    draft: &mut Draft<'_>,
    report: &mut Report,
) -> Result<Added> {
    let rerouted = draft.config.cluster(&addition.cluster_arn);
    let rerouted = rerouted.filter(|entry| addition.address.is_rerouted_by(entry));
    if let Some(entry) = rerouted {
        addition.address = addition.address.corrections_for(entry);
    }
    tunnel.iter().for_each(|tunnel| tunnel.give_to(&mut addition, draft, report));
    let mut added = draft.add(&addition)?;
    if tunnel.is_some_and(|tunnel| tunnel.write(draft, report, Some(&added.context)))
        && added.effect == Effect::Unchanged
    {
        added.effect = Effect::Updated;
    }
    let (context, path) = (&added.context, draft.config.files[added.file].path.display());
    // The first two are the AWS CLI's lines, from which scripts take the path.
    report.say(match added.effect {
        Effect::New => format!("Added new context {context} to {path}"),
        Effect::Updated => format!("Updated context {context} in {path}"),
        Effect::Unchanged => format!("Context {context} in {path} is up to date."),
    });
    if let Some(tunnel) = tunnel {
        report.say_all(tunnel.describe(&addition.args));
    } else if let Some(entry) = rerouted {
        report
            .say(format!("  It still reaches the cluster through the server at {}.", entry.origin));
    }
    added.notes.iter().for_each(|note| report.warn(format!("context {context}: {note}")));
    Ok(added)
}

fn distinct(profiles: Vec<String>) -> Result<Vec<Option<String>>> {
    let mut distinct = Vec::new();
    for profile in profiles {
        let profile = cli::not_empty("--profile", Some(profile))?;
        if !distinct.contains(&profile) {
            distinct.push(profile);
        }
    }
    Ok(if distinct.is_empty() { vec![None] } else { distinct })
}
