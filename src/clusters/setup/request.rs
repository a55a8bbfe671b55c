//! Combines the options, the team's file and the saved choices into one validated request for each
//! access portal. Everything that can be checked up front is checked here, before the user has to
//! sign in and before any file is changed.

use std::path::Path;

use super::choices::Choices;
use super::choose_portal;
use super::names::PLACEHOLDERS;
use super::rules::ClusterRule;
use super::saved::{self, Applied, SavedRun};
use super::team_file::TeamFile;
use crate::auth::arguments::{CacheArgs, FolderArgs};
use crate::auth::caller::Caller;
use crate::auth::identity::{self, OptionArgs, Options, Portal, is_same_portal};
use crate::auth::sources::{Interaction, Purpose};
use crate::auth::token::host::is_region_in_partition_of;
use crate::auth::token::regions;
use crate::clusters::alias::Alias;
use crate::clusters::entry_template::EntryTemplate;
use crate::clusters::phrases::one_of;
use crate::clusters::regions::Regions;
use crate::error::{Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::{Env, System};

/// The validated input of a `setup` run for one access portal.
pub struct SetupRequest {
    /// The choices from the options, the team's file and the previous run, merged.
    pub choices: Choices,
    /// The choices to save, so that the next run repeats them.
    pub remembered: Choices,
    pub rules: Vec<ClusterRule>,
    /// The previous run for this portal, or an empty default if there was none.
    pub last: SavedRun,
    pub portal: Portal,
    /// The caller that signs in. Every entry gets its options, plus an account and a role.
    pub caller: Caller,
    pub regions: Vec<String>,
    pub alias: Option<Alias<5>>,
    pub template: EntryTemplate,
    /// The variables that name the AWS config and credentials files. They become the `env` of every
    /// new exec entry.
    pub pinned_files: Vec<(String, String)>,
    pub paths: Paths,
}

impl SetupRequest {
    /// Builds the requests for the command-line options in `given`. If those name no portal, there
    /// is one request for each saved run, with `given` overriding the saved choices.
    pub fn all(given: &Choices, system: &System) -> Result<Vec<Self>> {
        let saved = saved::load(&system.env)?;
        if given.names_a_portal() || saved.is_empty() {
            return Ok(vec![Self::new(given.clone(), &saved, system)?]);
        }
        let is_portal_specific =
            given.sso_region.is_some() || !given.account.is_empty() || !given.role_name.is_empty();
        if is_portal_specific && saved.len() > 1 {
            return Err(needs_a_portal(&saved));
        }
        let repeat = |last: &SavedRun| {
            let request = Self::new(given.clone().or(last.options.clone()), &saved, system);
            request.map(|request| Self { last: last.clone(), ..request })
        };
        saved.iter().map(repeat).collect()
    }

    fn new(mut remembered: Choices, saved: &[SavedRun], system: &System) -> Result<Self> {
        let env = &system.env;
        let TeamFile { mut choices, rules } = merge_with_team_file(&remembered)?;
        let (portal_options, last) = choose_portal::options(&choices, saved, env)?;
        let for_entries = OptionArgs {
            sign_in: choices.sign_in.clone(),
            ca_bundle: choices.ca_bundle.clone(),
            ..OptionArgs::default()
        };
        let Options { sign_in, ca_bundle, .. } = for_entries.parse(None, None)?;
        let options = Options { sign_in, ca_bundle, ..portal_options };
        let portal = choose_portal::portal_of(&options, env)?;

        // Remember a start URL and region that were prompted for or inferred, so that the user is
        // not asked again. Keep the last alias too, so that context names change only when a new
        // one is specified.
        remembered.start_url =
            remembered.start_url.or(choices.start_url.is_none().then(|| portal.start_url.clone()));
        remembered.sso_region =
            remembered.sso_region.or(choices.sso_region.is_none().then(|| portal.region.clone()));
        if choices.alias.is_none() && choices.from.is_none() {
            choices.alias = last.applied.last().and_then(|applied| applied.alias.clone());
            remembered.alias.clone_from(&choices.alias);
        }
        choices.alias.take_if(|alias| alias.is_empty());
        let alias = choices.alias.clone().map(|it| Alias::parse(it, PLACEHOLDERS)).transpose()?;

        let paths = Paths::find_for_edit(choices.kubeconfig.as_deref().map(Path::new), env)?;
        Kubeconfig::load(&paths)?;
        let folder = FolderArgs { cache_dir: choices.cache_dir.clone() };
        let cache =
            CacheArgs { keyring: choices.keyring, folder: folder.clone(), ..CacheArgs::default() };
        let cache = cache.into_options(env)?;
        let template = EntryTemplate::new(choices.absolute, &cache, &folder, env)?;
        let fips = identity::network_settings(&options, env)?.fips;
        let regions = regions_to_search(Regions::parse(&choices.region), &portal.region, fips)?;
        let caller =
            Caller::new(system.clone(), options, cache, Interaction::new(Purpose::Attended, None)?);
        Ok(Self {
            choices,
            remembered,
            rules,
            last,
            portal,
            caller,
            regions,
            alias,
            template,
            pinned_files: identity::pinned_files(env)?,
            paths,
        })
    }

    /// Saves this run for the next one to repeat. `is_complete` means that no part of the run
    /// failed. Otherwise the aliases and rules of earlier runs are kept too, since some entries may
    /// still have them.
    pub fn save(&self, is_complete: bool) -> Result<()> {
        let now = Applied { alias: self.choices.alias.clone(), clusters: self.rules.clone() };
        let mut applied = self.last.applied.clone();
        applied.retain(|earlier| !is_complete && *earlier != now);
        applied.push(now);
        let Portal { start_url, session, .. } = self.portal.clone();
        let run = SavedRun { start_url, session, options: self.remembered.clone(), applied };
        saved::replace(
            &[&self.portal.start_url, &self.last.start_url],
            Some(run),
            self.caller.system(),
        )
    }
}

/// Returns the last run's choices as a YAML team file that `--from` can read.
pub fn last_choices(given: &Choices, env: &Env) -> Result<String> {
    let only = named_portal(given, env)?;
    let mut saved = saved::load(env)?;
    saved.retain(|run| only.as_ref().is_none_or(|url| is_same_portal(url, &run.start_url)));
    match &saved[..] {
        [run] => merge_with_team_file(&run.options)?.to_yaml(),
        [] => Err(Error::config("there is no earlier run of setup to print")
            .remedy("First run: eks-token setup START_URL")),
        several => Err(needs_a_portal(several)),
    }
}

/// Returns the start URL that the options or their team's file specify, if any.
pub fn named_portal(given: &Choices, env: &Env) -> Result<Option<String>> {
    let Choices { start_url, sso_session, .. } = merge_with_team_file(given)?.choices;
    match (start_url, sso_session) {
        (None, Some(name)) => Ok(Some(choose_portal::session(&name, env)?.start_url)),
        (start_url, _) => start_url.as_deref().map(choose_portal::checked_url).transpose(),
    }
}

/// Loads the team's file that `options` name, if any, and lets `options` override its choices.
fn merge_with_team_file(options: &Choices) -> Result<TeamFile> {
    let file = options.from.as_deref().map(TeamFile::load).transpose()?.unwrap_or_default();
    Ok(TeamFile { choices: options.clone().or(file.choices), ..file })
}

fn needs_a_portal(saved: &[SavedRun]) -> Error {
    Error::usage("setup has been run for several access portals, and these options are for one")
        .remedy(format!("Add its start URL: {}.", one_of(saved.iter().map(|run| &run.start_url))))
}

fn regions_to_search(wanted: Regions, home: &str, fips: bool) -> Result<Vec<String>> {
    let Regions::Named(names) = wanted else {
        return Ok(regions::all_in_partition_of(Some(home), fips)
            .into_iter()
            .map(Into::into)
            .collect());
    };
    match names.iter().find(|name| !is_region_in_partition_of(name, home)) {
        Some(name) => Err(Error::usage(format!(
            "--region has {name:.80?}, which is not a region that this sign-in can use"
        ))
        .remedy(format!("Use a name such as {home}."))),
        None => Ok(names),
    }
}
