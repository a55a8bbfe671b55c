//! `kubeconfig add`: one cluster, or all of several accounts'.

use std::collections::HashMap;

use url::Url;

use super::alias::Alias;
use super::lookup::{self, Found, warn_of_environment_keys};
use super::report::Report;
use super::search::{Regions, Search};
use crate::aws::settings::Service;
use crate::cli::{self, AddArgs, EntryArgs, given};
use crate::credentials::Caller;
use crate::error::{Error, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Draft, Editor, Paths};
use crate::sources::{Interaction, Purpose};
use crate::system::System;

const PLACEHOLDERS: [&str; 4] = ["profile", "cluster", "region", "account"];

pub fn run(args: AddArgs, system: System) -> Result<()> {
    let AddArgs { cluster_name, all, alias, entry, profile, region, role, cache, file } = args;
    let alias = given(alias).map(|alias| Alias::parse(alias, PLACEHOLDERS)).transpose()?;
    let entry = checked(entry)?;
    let (profiles, regions) = (distinct(profile)?, Regions::parse(region));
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
    let paths = Paths::to_edit(file.edit.kubeconfig.as_deref(), &system.env)?;
    let own = OwnCommand::find(&system.env)?;
    let has_own_folder = cache.folder.cache_dir.is_some();
    let interaction = Interaction::new(Purpose::Attended, role.mfa_code.as_deref())?;
    let options = role.into_options(profiles[0].clone(), regions.single(), Service::Eks)?;
    let cache = cache.into_options(&system.env)?;
    let caller = Caller::new(system, options, cache, interaction);

    let mut report = Report::new("add every cluster", file.edit.dry_run);
    let found = match name.as_deref() {
        Some(name) if !regions.are_several() => vec![lookup::one(&caller, caller.options(), name)?],
        only => Search { profiles: &profiles, regions: &regions, only }.run(&caller, &mut report),
    };
    if found.is_empty() {
        return report.finish(&caller.system().log);
    }
    warn_of_environment_keys(caller.options(), caller.system());

    // A folder that only EKS_TOKEN_CACHE_DIR names belongs to this shell, not to the entry.
    let mut cache = caller.cache_options().clone();
    cache.folder.take_if(|_| !has_own_folder);
    let (home, log) = (paths.for_new_entries(), &caller.system().log);
    Editor::edit(&paths, Some(home), file.edit.dry_run, caller.system(), |editor| {
        let mut draft = Draft::new(&editor.config, home);
        let mut names = ContextNames { alias, taken: HashMap::new() };
        let mut contexts = Vec::new();
        for found in &found {
            let mut addition = found.addition(own.spelled(file.absolute), &["get"]);
            addition.args.extend(cache.to_arguments());
            addition.namespace.clone_from(&entry.namespace);
            addition.address.proxy_url.clone_from(&entry.proxy_url);
            addition.address.tls_server_name.clone_from(&entry.tls_server_name);
            match names.assign(found, addition).and_then(|addition| draft.add(&addition)) {
                Ok(added) => {
                    report.added(editor, &added);
                    contexts.push(added.context);
                }
                Err(error) => report.fail(error),
            }
        }
        match &contexts[..] {
            [only] if name.is_some() => draft.set_current_context(only),
            [first, ..] if editor.config.current_context().is_none() => {
                draft.set_current_context(first);
                report.say(format!("The current context is now {first}."));
            }
            _ => {}
        }
        draft.save(editor)?.into_iter().for_each(|(file, saved)| report.saved(file, saved));
        Ok(())
    })?;
    report.finish(log)
}

/// Refuses what kubectl or the API server would, since the entry would then be of no use.
fn checked(EntryArgs { namespace, proxy_url, tls_server_name }: EntryArgs) -> Result<EntryArgs> {
    let [namespace, tls_server_name] = [namespace, tls_server_name].map(given);
    let is_label = |name: &str| {
        let is_allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '-');
        name.len() < 64 && name.chars().all(is_allowed) && name.trim_matches('-') == name
    };
    if let Some(name) = namespace.as_deref().filter(|name| !is_label(name)) {
        return Err(Error::usage(format!(
            "--namespace is {name:?}, which cannot name a namespace"
        ))
        .remedy("Use up to 63 lower-case letters, digits and hyphens."));
    }
    if tls_server_name
        .as_deref()
        .is_some_and(|name| rustls::pki_types::ServerName::try_from(name).is_err())
    {
        return Err(Error::usage("--tls-server-name is not a host name")
            .remedy("Give the name alone, without https:// or a port."));
    }
    Ok(EntryArgs { namespace, proxy_url: proxy(proxy_url)?, tls_server_name })
}

/// The value of `--proxy-url`. It may hold a password, so no error repeats it.
fn proxy(url: Option<String>) -> Result<Option<String>> {
    let is_usable =
        |url: Url| matches!(url.scheme(), "http" | "https" | "socks5") && url.has_host();
    match given(url) {
        Some(url) if !Url::parse(&url).is_ok_and(is_usable) => {
            Err(Error::usage("--proxy-url is not a proxy address that kubectl accepts")
                .remedy("Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT."))
        }
        url => Ok(url),
    }
}

/// Never empty: `None` stands for the default.
fn distinct(values: Vec<String>) -> Result<Vec<Option<String>>> {
    let mut distinct = Vec::new();
    for value in values {
        let value = cli::not_empty("--profile", Some(value))?;
        if !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    Ok(if distinct.is_empty() { vec![None] } else { distinct })
}

/// Keeps one run's contexts from overwriting each other.
struct ContextNames {
    alias: Option<Alias<4>>,
    /// Each name with the user that it went to.
    taken: HashMap<String, String>,
}

impl ContextNames {
    fn assign(&mut self, found: &Found, mut addition: Addition) -> Result<Addition> {
        let Found { cluster, region, identity } = found;
        let (user, profile) = (addition.identity_name(), identity.profile.as_deref());
        match &self.alias {
            Some(alias) => {
                addition.context = alias.fill([
                    profile.unwrap_or("default"),
                    &cluster.name,
                    region,
                    cluster.account(),
                ]);
            }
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
