//! From a start URL to a context for every cluster and role.

mod entries;
mod names;
mod portal;
mod search;
mod sign_in;
mod summary;
mod user;

use entries::ContextWriter;
use portal::PortalClient;
use summary::Summary;

use super::alias::Alias;
use super::apply::apply;
use super::entry::{EntryTemplate, absolute};
use super::regions::Regions;
use super::report::Report;
use crate::cli::{CacheArgs, SetupArgs, given, not_empty};
use crate::credentials::Caller;
use crate::error::{Cause, Error, Result};
use crate::identity::{self, OptionArgs, Options};
use crate::kubeconfig::{Effect, Kubeconfig, Paths};
use crate::sources::sso::Method;
use crate::sources::{Interaction, Purpose};
use crate::system::System;
use crate::token::host::{Partition, is_region};
use crate::token::regions;

pub fn add_clusters(args: SetupArgs, system: &System, report: &mut Report) -> Result<()> {
    // Whatever can fail without the person's effort comes before the sign-in.
    let env = &system.env;
    let alias = given(args.alias).map(|it| Alias::parse(it, names::PLACEHOLDERS)).transpose()?;
    let for_entries =
        OptionArgs { sign_in: args.sign_in, ca_bundle: args.ca_bundle, ..OptionArgs::default() }
            .parse(None, None)?;
    let paths = Paths::to_edit(args.file.edit.kubeconfig.as_deref(), env)?;
    Kubeconfig::load(&paths)?;
    let cache =
        CacheArgs { keyring: args.keyring, folder: args.folder.clone(), ..CacheArgs::default() }
            .into_options(env)?;
    let template = EntryTemplate::new(args.file.absolute, &cache, &args.folder, env)?;
    let options = Options {
        sign_in: for_entries.sign_in,
        ca_bundle: for_entries.ca_bundle.map(absolute),
        ..sign_in::options(given(args.start_url), not_empty("--sso-region", args.sso_region)?, env)?
    };
    let portal = identity::named_portal(&options, env)?
        .ok_or_else(|| Error::other("no access portal was named"))?;
    let fips = identity::network_settings(&options, env)?.fips;
    let regions = regions_to_search(Regions::parse(&args.region), &portal.region, fips)?;

    let method = Method::chosen(env, args.use_device_code, args.no_browser);
    let caller =
        Caller::new(system.clone(), options, cache, Interaction::new(Purpose::Attended, None)?);
    let (aws, token) = caller
        .portal_access(&portal, Some(method))
        .map_err(|error| suspect_region(error, &portal.region))?;
    let portal = PortalClient::new(aws, &portal.region, token);

    let all_given = |values: Vec<String>| {
        values.into_iter().filter_map(|it| given(Some(it))).collect::<Vec<_>>()
    };
    let accounts = portal.accounts().map_err(|error| error.context("cannot list your accounts"))?;
    if accounts.is_empty() {
        report
            .say("The access portal shows you no account. Ask an administrator to assign you one.");
        return Ok(());
    }
    let chosen = search::chosen_accounts(&accounts, &all_given(args.account))?;
    let roles = search::chosen_roles(&portal, &chosen, &all_given(args.role_name), report)?;
    let (found, skipped) = search::find_clusters(portal, &roles, &regions, report);
    if found.is_empty() {
        report.say_all((!report.has_failed()).then_some("Found no cluster to add."));
        report.say_all(skipped);
        return Ok(());
    }

    let writer = ContextWriter {
        template: &template,
        options: caller.options(),
        alias: alias.as_ref(),
        env,
    };
    let home = paths.for_new_entries();
    let (rows, first, current) = apply(&paths, Some(home), system, report, |draft, report| {
        let current = draft.current_context().map(String::from);
        let rows = writer.write_all(&found, &accounts, draft, report);
        let first = rows.iter().position(|row| row.effect == Effect::New).unwrap_or(0);
        if let (Some(first), None) = (rows.get(first), &current) {
            draft.set_current_context(&first.context);
        }
        Summary { rows: &rows, first: None, current: None }.tell_what_was_added(home, report);
        report.say_all(skipped);
        Ok((rows, first, current))
    })?;
    if !report.is_dry_run() {
        let summary = Summary { rows: &rows, first: rows.get(first), current: current.as_deref() };
        summary.tell_what_to_run(args.file.edit.kubeconfig.as_deref().map(|_| home), report);
    }
    Ok(())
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
