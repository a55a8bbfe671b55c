//! `kubeconfig add`: one cluster, or all of several accounts'.

use std::collections::HashMap;

use super::alias::Alias;
use super::lookup::{Directory, Found, warn_of_environment_keys, with_directory};
use super::report::Report;
use crate::cli::{self, AddArgs, given};
use crate::error::{Error, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Draft, Editor, Paths};
use crate::mint::Caller;
use crate::net::settings::Service;
use crate::plan::Options;
use crate::sources::{Interaction, Purpose};
use crate::system::{Log, System};

pub fn run(args: AddArgs, system: System) -> Result<()> {
    let AddArgs { cluster_name, all, alias, profile, region, role, cache, file } = args;
    let alias = given(alias).map(Alias::parse).transpose()?;
    let (profiles, regions) = (distinct(profile), distinct(region));
    let name = match (given(cluster_name), all) {
        (None, true) => None,
        (Some(name), false) if profiles.len() * regions.len() == 1 => Some(cli::eks_name(name)?),
        (Some(_), false) => {
            return Err(Error::usage("--profile and --region can be repeated only with --all")
                .remedy("Name one of each."));
        }
        _ => {
            return Err(Error::usage("exactly one of --cluster-name and --all is needed")
                .remedy("Pass --cluster-name NAME for one cluster, or --all for every one."));
        }
    };
    let paths = Paths::to_edit(file.kubeconfig.as_deref(), &system.env)?;
    let own = OwnCommand::find(&system.env)?;
    let has_own_folder = cache.folder.cache_dir.is_some();
    let interaction = Interaction::new(Purpose::Attended, role.mfa_code.as_deref())?;
    let options = role.into_options(profiles[0].clone(), regions[0].clone(), Service::Eks)?;
    let cache = cache.into_options(&system.env)?;
    let mut caller = Caller::new(system, options, cache, interaction);

    let mut report = Report::new(file.dry_run);
    let found = match &name {
        Some(name) => vec![with_directory(&caller, &caller.options, |eks| eks.require(name))?],
        None => find_all(&mut caller, &profiles, &regions, &mut report),
    };
    if found.is_empty() {
        if !report.has_failed() {
            report.say("Found no cluster to add");
        }
        return report.finish(&caller.system.log);
    }
    warn_of_environment_keys(&caller.options, &caller.system);

    // A folder that only EKS_TOKEN_CACHE_DIR names belongs to this shell, not to the entry.
    caller.cache.folder.take_if(|_| !has_own_folder);
    let (home, log) = (paths.for_new_entries(), &caller.system.log);
    Editor::edit(&paths, Some(home), file.dry_run, log, |editor| {
        let mut draft = Draft::new(&editor.config, home);
        let mut names = ContextNames { alias, taken: HashMap::new() };
        for found in &found {
            let mut addition = found.addition(own.spelled(file.absolute), &["get"]);
            addition.args.extend(caller.cache.to_arguments());
            match names.assign(found, addition).and_then(|addition| draft.add(&addition)) {
                Ok(added) => {
                    if name.is_some() {
                        draft.set_current_context(&added.context);
                    }
                    report.added(editor, &added);
                }
                Err(error) => report.fail(error),
            }
        }
        draft.save(editor)?.into_iter().for_each(|(file, saved)| report.saved(file, saved));
        Ok(())
    })?;
    report.finish(log)
}

/// Never empty: `None` stands for the default.
fn distinct(values: Vec<String>) -> Vec<Option<String>> {
    let mut distinct = Vec::new();
    for value in values.into_iter().map(|value| given(Some(value))) {
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    if distinct.is_empty() { vec![None] } else { distinct }
}

fn find_all(
    caller: &mut Caller,
    profiles: &[Option<String>],
    regions: &[Option<String>],
    report: &mut Report,
) -> Vec<Found> {
    let places =
        profiles.iter().flat_map(|profile| regions.iter().map(move |region| (profile, region)));
    let (log, total) = (caller.system.log.clone(), profiles.len() * regions.len());
    let mut found = Vec::new();
    for (index, (profile, region)) in places.enumerate() {
        caller.options =
            Options { profile: profile.clone(), region: region.clone(), ..caller.options.clone() };
        let who = profile
            .as_ref()
            .map_or("the default identity".into(), |name| format!("profile {name}"));
        let place = format!("{who} in {}", region.as_deref().unwrap_or("its region"));
        log.tell(format_args!("[{}/{total}] {place}", index + 1));
        let outcomes = with_directory(caller, &caller.options, |eks| describe_all(eks, &log));
        for outcome in outcomes.unwrap_or_else(|error| vec![Err(error)]) {
            match outcome {
                Ok(cluster) => found.push(cluster),
                Err(error) => report.fail(error.context(&place)),
            }
        }
    }
    found
}

fn describe_all(directory: &Directory<'_>, log: &Log) -> Result<Vec<Result<Found>>> {
    let names =
        directory.eks.cluster_names().map_err(|error| error.context("cannot list the clusters"))?;
    let is_usable = |found: &Found| {
        found.why_unusable().inspect(|why| log.warn(format_args!("skipped: {why}"))).is_none()
    };
    // A cluster may be deleted between the two calls.
    let described = names.iter().filter_map(|name| directory.describe(name).transpose());
    Ok(described.filter(|outcome| outcome.as_ref().map_or(true, is_usable)).collect())
}

/// Keeps one run's contexts from overwriting each other.
struct ContextNames {
    alias: Option<Alias>,
    /// Each name with the user that it went to.
    taken: HashMap<String, String>,
}

impl ContextNames {
    fn assign(&mut self, found: &Found, mut addition: Addition) -> Result<Addition> {
        let user = addition.identity_name();
        match &self.alias {
            Some(alias) => addition.context = alias.name_for(found),
            None if self.taken.contains_key(&addition.context) => addition.context = user.clone(),
            None => {}
        }
        let holder = self.taken.entry(addition.context.clone()).or_insert_with(|| user.clone());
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
