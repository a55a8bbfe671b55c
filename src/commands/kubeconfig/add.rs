//! `kubeconfig add`: adds contexts for one cluster or, with `--all`, for every cluster of one or
//! more profiles.

use std::collections::BTreeSet;

use crate::auth::arguments::eks_name;
use crate::auth::aws::settings::Service;
use crate::auth::caller::Caller;
use crate::auth::identity::{non_blank, reject_empty};
use crate::auth::sources::{Interaction, Purpose};
use crate::cli::AddArgs;
use crate::clusters::add::{AddRequest, PLACEHOLDERS};
use crate::clusters::entry_template::EntryTemplate;
use crate::clusters::{Alias, Candidates, CurrentContext, Regions, Report, helper_reuse};
use crate::commands::print;
use crate::error::{Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::System;

pub fn run(args: AddArgs, system: &System) -> Result<()> {
    let paths = Paths::find_for_edit(args.file.edit.kubeconfig.as_deref(), &system.env)?;
    let mut report = Report::new("add every cluster", args.file.edit.dry_run);
    let needs_path = args.file.edit.kubeconfig.is_some();
    let current = CurrentContext { needs_path };
    let file_option = args.file.edit.file_option();
    let request = parse(args, system)?;
    let found = request.search(&mut report)?;
    let helpers = match found.iter().any(|found| found.helper_to_reuse.is_some()) {
        true => request.helpers_to_reuse(&found, &Kubeconfig::load(&paths)?),
        false => BTreeSet::new(),
    };
    let may_reuse_helpers = helper_reuse::offer(&report, || helpers.clone());
    if !found.is_empty() {
        current.apply(&paths, system, &mut report, |draft, report| {
            let added = request.write(&found, may_reuse_helpers, draft, report);
            Candidates { added, may_select: true, wanted: None }
        })?;
    }
    if !may_reuse_helpers {
        helper_reuse::point_out(&helpers, &file_option, &mut report);
    }
    report.finish(&system.log, print)
}

fn parse(args: AddArgs, system: &System) -> Result<AddRequest> {
    let AddArgs { cluster_name, all, alias, entry, profile, region, role, cache, tunnel, file } =
        args;
    let alias = non_blank(alias).map(|alias| Alias::parse(alias, PLACEHOLDERS)).transpose()?;
    let settings = entry.into_settings()?;
    let tunnel = tunnel.to_choice(settings.proxy_url.is_some())?;
    let (profiles, regions) = (distinct_profiles(profile)?, Regions::parse(&region));
    let name = match (non_blank(cluster_name), all) {
        (None, true) => None,
        (Some(name), false) if profiles.len() == 1 => Some(eks_name(name)?),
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
    Ok(AddRequest { caller, profiles, regions, name, alias, settings, tunnel, template })
}

/// Removes duplicate profiles. If there are none at all, returns one `None`, which stands for no
/// `--profile` option.
fn distinct_profiles(profiles: Vec<String>) -> Result<Vec<Option<String>>> {
    let mut distinct = Vec::new();
    for profile in profiles {
        let profile = reject_empty("--profile", Some(profile))?;
        if !distinct.contains(&profile) {
            distinct.push(profile);
        }
    }
    Ok(if distinct.is_empty() { vec![None] } else { distinct })
}
