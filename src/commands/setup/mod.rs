//! `setup`: from a start URL to a context for every cluster and role.

mod entries;
mod names;
mod portal;
mod search;
mod summary;

use std::collections::HashSet;

use entries::{PLACEHOLDERS, Pair, Writer};
use names::Subject;
use search::Findings;
use summary::{Row, Summary};

use super::kubeconfig::{Alias, Found, Regions, Report, absolute};
use crate::cli::{CacheArgs, SetupArgs, given, not_empty};
use crate::credentials::Caller;
use crate::discovery::{self, Account, Role, Sighting};
use crate::error::{Cause, Error, Result};
use crate::identity::{self, OptionArgs, Options};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, Editor, Effect, Kubeconfig, Paths};
use crate::sources::sso::Method;
use crate::sources::{Interaction, Purpose};
use crate::system::System;
use crate::token::host::{Partition, is_region};
use crate::token::regions;

pub fn run(args: SetupArgs, system: System) -> Result<()> {
    // Whatever can fail without the person's effort comes before the sign-in.
    let env = &system.env;
    let alias = given(args.alias).map(|alias| Alias::parse(alias, PLACEHOLDERS)).transpose()?;
    let for_entries =
        OptionArgs { sign_in: args.sign_in, ca_bundle: args.ca_bundle, ..OptionArgs::default() }
            .parse(None, None)?;
    let paths = Paths::to_edit(args.file.edit.kubeconfig.as_deref(), env)?;
    Kubeconfig::load(&paths)?;
    let own = OwnCommand::find(env)?;
    let has_own_folder = args.folder.cache_dir.is_some();
    let cache = CacheArgs { keyring: args.keyring, folder: args.folder, ..CacheArgs::default() }
        .into_options(env)?;
    let options = Options {
        sign_in: for_entries.sign_in,
        ca_bundle: for_entries.ca_bundle.map(absolute),
        ..portal::options(given(args.start_url), not_empty("--sso-region", args.sso_region)?, env)?
    };
    let portal = identity::named_portal(&options, env)?
        .ok_or_else(|| Error::other("no access portal was named"))?;
    let fips = identity::network_settings(&options, env)?.fips;
    let regions = regions_to_search(Regions::parse(args.region), &portal.region, fips)?;

    let usual = Method::usual(env);
    let method = Method {
        use_device_code: args.use_device_code || usual.use_device_code,
        open_browser: usual.open_browser && !args.no_browser,
    };
    let caller = Caller::new(system, options, cache, Interaction::new(Purpose::Attended, None)?);
    let (aws, token) = caller
        .portal_access(&portal, Some(method))
        .map_err(|error| suspect_region(error, &portal.region))?;
    let portal = discovery::Portal::new(aws, &portal.region, token);

    let (log, dry_run) = (&caller.system().log, args.file.edit.dry_run);
    let mut report = Report::new("add every cluster", dry_run);
    let all_given = |values: Vec<String>| {
        values.into_iter().filter_map(|it| given(Some(it))).collect::<Vec<_>>()
    };
    let accounts = portal.accounts().map_err(|error| error.context("cannot list your accounts"))?;
    if accounts.is_empty() {
        report
            .say("The access portal shows you no account. Ask an administrator to assign you one.");
        return report.finish(log);
    }
    let chosen = search::chosen_accounts(&accounts, &all_given(args.account))?;
    let roles = search::chosen_roles(&portal, &chosen, &all_given(args.role_name), &mut report)?;
    let Findings { usable, roles, skipped } =
        search::find_clusters(&portal, &roles, &regions, &mut report);
    // Its connections are closed before any file is opened.
    drop(portal);
    let pairs = pairs(usable, &roles, caller.options());
    if pairs.is_empty() {
        if !report.has_failed() {
            report.say("Found no cluster to add.");
        }
        skipped.into_iter().for_each(|line| report.say(line));
        return report.finish(log);
    }

    // A folder that only EKS_TOKEN_CACHE_DIR names belongs to this shell, not to the entries.
    let mut cache = caller.cache_options().clone();
    cache.folder.take_if(|_| !has_own_folder);
    let home = paths.for_new_entries();
    Editor::edit(&paths, Some(home), dry_run, caller.system(), |editor| {
        let config = &editor.config;
        let mut writer = Writer {
            config,
            draft: Draft::new(config, home),
            alias: alias.as_ref(),
            own: &own,
            absolute: args.file.absolute,
            cache: &cache,
            env: &caller.system().env,
            given: HashSet::new(),
        };
        let rows = write_all(&mut writer, &pairs, &accounts, &mut report);
        let first = rows.iter().find(|row| row.effect == Effect::New).or(rows.first());
        if let (Some(first), None) = (first, config.current_context()) {
            writer.draft.set_current_context(&first.context);
        }
        let saved = writer.draft.save(editor)?;

        let summary = Summary { rows: &rows, first, current: config.current_context() };
        summary.tell_what_was_added(home, &mut report);
        skipped.iter().for_each(|line| report.say(line));
        saved.into_iter().for_each(|(file, saved)| report.saved(file, saved));
        if !dry_run {
            summary
                .tell_what_to_run(args.file.edit.kubeconfig.as_deref().map(|_| home), &mut report);
        }
        Ok(())
    })?;
    report.finish(log)
}

/// A region that does not exist has no host name, which looks like a fault of the network.
fn suspect_region(error: Error, region: &str) -> Error {
    let is_known = regions::all_beside(Some(region), false).contains(&region);
    match *error.cause {
        Cause::Unreachable { .. } if !is_known => {
            error.remedy(format!("Check --sso-region: eks-token knows of no region {region}."))
        }
        _ => error,
    }
}

fn regions_to_search(wanted: Regions, home: &str, fips: bool) -> Result<Vec<String>> {
    let Regions::Named(names) = wanted else {
        return Ok(regions::all_beside(Some(home), fips).into_iter().map(Into::into).collect());
    };
    let is_near =
        |name: &str| is_region(name) && Partition::of(Some(name)) == Partition::of(Some(home));
    match names.iter().find(|name| !is_near(name)) {
        Some(name) => Err(Error::usage(format!(
            "--region has {name:.80?}, which is not a region that this sign-in can use"
        ))
        .remedy(format!("Use a name such as {home}."))),
        None => Ok(names),
    }
}

/// In the order of the table: by account, cluster, region and role.
fn pairs<'a>(sightings: Vec<Sighting>, roles: &[&'a Role<'a>], portal: &Options) -> Vec<Pair<'a>> {
    let pair = |Sighting { seeker, region, cluster }| {
        let role: &Role<'_> = roles[seeker];
        let (sso_account_id, sso_role_name) =
            (Some(role.account.id.clone()), Some(role.name.clone()));
        let identity = Options { sso_account_id, sso_role_name, ..portal.clone() };
        Pair { found: Found { cluster, region, identity }, role }
    };
    let mut pairs: Vec<_> = sightings.into_iter().map(pair).collect();
    pairs.sort_by(|a, b| {
        let key = |it: &Pair<'_>| (it.role.account.id.clone(), it.found.cluster.name.clone());
        key(a).cmp(&key(b))
    });
    pairs
}

fn write_all<'a>(
    writer: &mut Writer<'_>,
    pairs: &'a [Pair<'a>],
    accounts: &[Account],
    report: &mut Report,
) -> Vec<Row<'a>> {
    let account_words = names::account_words(accounts);
    let subject = |Pair { found, role }: &'a Pair<'a>| Subject {
        account: &account_words[role.account.id.as_str()],
        cluster: &found.cluster.name,
        region: &found.region,
        role: &role.name,
    };
    let subjects: Vec<_> = pairs.iter().map(subject).collect();
    let mut rows = Vec::new();
    for (pair, &subject) in pairs.iter().zip(&subjects) {
        match writer.write(pair, subject, &subjects) {
            Ok((context, effect)) => rows.push(Row { context, effect, pair }),
            Err(error) => report.fail(error),
        }
    }
    rows
}
