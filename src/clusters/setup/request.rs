//! Combines the options, the team's files and the saved sources into one validated request for each
//! source that is to run. Everything that can be checked up front is checked here, before the user
//! has to sign in and before any file is changed.

use std::path::Path;

use super::choices::Choices;
use super::names::PLACEHOLDERS;
use super::source::{self, Source};
use super::team_file::TeamFile;
use super::{choose_portal, saved};
use crate::auth::arguments::{CacheArgs, FolderArgs};
use crate::auth::caller::Caller;
use crate::auth::identity::{self, OptionArgs, Options, Portal, is_same_portal};
use crate::auth::sources::{Interaction, Purpose};
use crate::auth::token::host::is_region_in_partition_of;
use crate::auth::token::regions;
use crate::clusters::alias::Alias;
use crate::clusters::phrases::one_of;
use crate::clusters::regions::Regions;
use crate::error::{Advice, Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::{Env, System, shell};

/// The validated input of a `setup` run for one source.
pub struct SetupRequest {
    /// The source as it is saved after the run.
    pub source: Source,
    pub is_first_run: bool,
    /// The options of this command. Their filters decide where this run looks.
    pub typed: Choices,
    pub portal: Portal,
    /// The caller that signs in.
    pub caller: Caller,
    /// The regions that this run searches.
    pub regions: Vec<String>,
    pub paths: Paths,
}

impl SetupRequest {
    /// Builds a request for each of `files`, or for the portal that `typed` names. With neither,
    /// there is one for each saved source. One of those that cannot run is returned as an error, so
    /// that it does not stop the others.
    pub fn all(
        typed: &Choices,
        files: &[String],
        saved: &[Source],
        system: &System,
    ) -> Result<Vec<Result<Self>>> {
        if files.is_empty() && !typed.names_a_portal() && !saved.is_empty() {
            let has_several_portals =
                saved.iter().any(|it| !is_same_portal(&it.start_url, &saved[0].start_url));
            let is_portal_specific = typed.sso_region.is_some()
                || !typed.account.is_empty()
                || !typed.role_name.is_empty();
            if is_portal_specific && has_several_portals {
                return Err(needs_a_source(saved));
            }
            let repeat = |last: &Source| {
                let options = typed.clone().without_filters().or(last.options.clone());
                Self::new(options, typed, Some(last), saved, system)
                    .map_err(|error| explain_missing_file(error, last))
            };
            return Ok(saved.iter().map(repeat).collect());
        }
        let named: Vec<_> =
            if files.is_empty() { vec![None] } else { files.iter().cloned().map(Some).collect() };
        // A later file for the same portal must see the sign-in that an earlier one has chosen.
        let mut known = saved.to_vec();
        let request = |from| {
            let request =
                Self::new(Choices { from, ..typed.clone() }, typed, None, &known, system)?;
            source::insert(&mut known, request.source.clone());
            Ok(Ok(request))
        };
        named.into_iter().map(request).collect()
    }

    /// `repeated` is the saved source, if the command did not name one.
    fn new(
        options: Choices,
        typed: &Choices,
        repeated: Option<&Source>,
        saved: &[Source],
        system: &System,
    ) -> Result<Self> {
        let find = |id: &str| saved.iter().find(|it| it.has_id(id));
        let file = options.from.as_deref().map(TeamFile::load).transpose()?;
        let last = repeated.or_else(|| find(options.from.as_deref()?));
        let mut aws_files = identity::pinned_files(&system.env)?;
        if let Some(repeated) = repeated.filter(|_| aws_files.is_empty()) {
            aws_files.clone_from(&repeated.aws_files);
        }
        let system = System {
            env: system.env.with(aws_files.iter().map(|(name, value)| (name, value))),
            ..system.clone()
        };
        let env = &system.env;

        let of_file = file.as_ref().map(|file| file.choices.clone()).unwrap_or_default();
        let portal_options =
            choose_portal::options(&options.clone().or(of_file), last, saved, env)?;
        let portal = choose_portal::portal_of(&portal_options, env)?;
        let last = last.or_else(|| find(&portal.start_url).filter(|_| options.from.is_none()));
        let earlier = last.cloned().unwrap_or_default();
        let mut source = Source {
            start_url: portal.start_url.clone(),
            sso_region: Some(portal.region.clone()),
            session: portal.session.clone(),
            options: options.or(earlier.options.clone().settings()),
            file,
            aws_files,
            ..earlier
        };

        let choices = source.choices();
        let for_entries = OptionArgs {
            sign_in: choices.sign_in,
            ca_bundle: choices.ca_bundle,
            ..OptionArgs::default()
        };
        let Options { sign_in, ca_bundle, .. } = for_entries.parse(None, None)?;
        let folder = FolderArgs { cache_dir: choices.cache_dir };
        let cache =
            CacheArgs { keyring: choices.keyring == Some(true), folder, ..CacheArgs::default() }
                .into_options(env)?;
        source.options.sign_in = sign_in.map(|mode| mode.to_string());
        source.options.keyring = Some(cache.keyring && typed.keyring != Some(false));
        choices.alias.map(|alias| Alias::parse(alias, PLACEHOLDERS)).transpose()?;

        let paths = Paths::find_for_edit(choices.kubeconfig.as_deref().map(Path::new), env)?;
        Kubeconfig::load(&paths)?;
        let options = Options { sign_in, ca_bundle, ..portal_options };
        let fips = identity::network_settings(&options, env)?.fips;
        let regions = regions_to_search(
            Regions::parse(&typed.clone().or(source.choices()).region),
            &portal.region,
            fips,
        )?;
        let caller =
            Caller::new(system.clone(), options, cache, Interaction::new(Purpose::Attended, None)?);
        Ok(Self {
            source,
            is_first_run: last.is_none(),
            typed: typed.clone(),
            portal,
            caller,
            regions,
            paths,
        })
    }
}

fn explain_missing_file(error: Error, source: &Source) -> Error {
    match source.options.from.as_deref().filter(|file| !Path::new(file).exists()) {
        Some(file) => {
            let remove =
                shell::command_line(&[], &["eks-token", "setup", "--remove", "--from", file]);
            let lead = "If it has moved, first run setup with --from and its new path, so that \
                        your changes stay.\nThen, to forget the old file, run:";
            Error::config(format!("setup was run with the file {file}, which is no longer there"))
                .remedy(Advice::command(lead, remove))
        }
        None => error,
    }
}

/// Returns what was last applied for one source, as a YAML team file that `--from` can read.
pub fn last_choices(given: &Choices, files: &[String], env: &Env) -> Result<String> {
    let mut sources = saved::load(env)?;
    sources.retain(|it| files.iter().all(|file| it.has_id(file)));
    if let Some(url) = named_portal(given, env)? {
        let is_a_source = sources.iter().any(|it| it.has_id(&url));
        sources.retain(|it| {
            if is_a_source { it.has_id(&url) } else { is_same_portal(&url, &it.start_url) }
        });
    }
    match &sources[..] {
        [source] => {
            // A source that an earlier release saved has no copy of its file.
            let file =
                source.file.clone().or_else(|| TeamFile::load(source.options.from.as_ref()?).ok());
            let source = Source { file, ..source.clone() };
            let portal = Choices {
                start_url: Some(source.start_url.clone()),
                sso_region: source.sso_region.clone(),
                ..Choices::default()
            };
            TeamFile { choices: portal.or(source.choices()), rules: source.rules().into() }
                .to_yaml()
        }
        [] => Err(Error::config("there is no earlier run of setup to print")
            .remedy("First run: eks-token setup START_URL")),
        several => Err(needs_a_source(several)),
    }
}

/// Returns the start URL that the options specify, if any.
pub fn named_portal(given: &Choices, env: &Env) -> Result<Option<String>> {
    match (&given.start_url, &given.sso_session) {
        (None, Some(name)) => Ok(Some(choose_portal::session(name, env)?.start_url)),
        (start_url, _) => start_url.as_deref().map(choose_portal::checked_url).transpose(),
    }
}

fn needs_a_source(saved: &[Source]) -> Error {
    let option = |it: &Source| {
        it.options.from.as_ref().map_or(it.start_url.clone(), |file| format!("--from {file}"))
    };
    Error::usage(
        "setup has been run for several files or access portals, and this command needs one of them",
    )
    .remedy(format!("Add {}.", one_of(saved.iter().map(option))))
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
