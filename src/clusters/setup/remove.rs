//! Implements `setup --remove`, which removes the contexts, profiles and saved choices that `setup`
//! wrote. It makes no calls to AWS.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::choices::Choices;
use super::request::named_portal;
use super::{choose_portal, profiles, saved, user};
use crate::auth::identity::{Portal, is_same_portal};
use crate::clusters::apply::apply;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::error::Result;
use crate::kubeconfig::{Exec, Paths};
use crate::system::System;

pub fn remove(given: &Choices, system: &System, report: &mut Report) -> Result<()> {
    let env = &system.env;
    let only = named_portal(given, env)?;
    let is_selected = |url: &str| only.as_ref().is_none_or(|only| is_same_portal(only, url));
    let runs: Vec<_> =
        saved::load(env)?.into_iter().filter(|run| is_selected(&run.start_url)).collect();
    let mut files = BTreeSet::from([&given.kubeconfig]);
    files.extend(
        runs.iter().map(|run| &run.options.kubeconfig).filter(|_| given.kubeconfig.is_none()),
    );

    let mut has_removed = !runs.is_empty();
    // The profiles are in the AWS config file that was in use when `setup` ran. That may not be the
    // file that the current shell uses, so its path is read from the entries.
    let mut aws_config_files = BTreeSet::new();
    let mut profiles_in_use = HashSet::new();
    for file in files {
        let paths = Paths::find_for_edit(file.as_deref().map(Path::new), env)?;
        has_removed |= apply(&paths, None, system, report, |draft, report| {
            let (users, changed) = user::all(draft.config, env);
            let selected: Vec<_> = users.iter().filter(|it| is_selected(&it.start_url)).collect();
            let names: Vec<_> =
                user::contexts(&selected, draft).iter().map(|it| &it.name).collect();
            if !names.is_empty() {
                report.say(format!(
                    "Removed {}: {}.",
                    count(names.len(), "context"),
                    all_of(names)
                ));
            }
            let left: Vec<_> =
                changed.iter().flat_map(|it| draft.contexts_using(it)).map(|it| &it.name).collect();
            if !left.is_empty() && only.is_none() {
                let number = count(left.len(), "context");
                report.say(format!("Left {number} whose identity you changed: {}.", all_of(left)));
            }
            aws_config_files.extend(selected.iter().filter_map(|it| it.aws_config_file.clone()));
            // No entry that `setup` writes names a profile, so each of these is one that stays.
            let entries = draft.config.visible_users().filter_map(|user| user.exec.as_ref());
            profiles_in_use.extend(entries.filter_map(Exec::profile));
            user::remove(&selected, draft);
            Ok(!selected.is_empty())
        })?;
    }

    if !report.is_dry_run() {
        // A stored sign-in remains after its `[sso-session]` section is removed. Record it under
        // its start URL first, since that will be the only way to find it afterwards.
        let sessions = Portal::all_configured(env).unwrap_or_default();
        let selected = sessions
            .iter()
            .filter(|it| is_selected(&it.start_url) && it.sign_in_file.contents.is_ok());
        selected.for_each(|session| choose_portal::record_for_start_url(session, system));
    }
    let others = aws_config_files.iter().map(|file| env.with([("AWS_CONFIG_FILE", file)]));
    let others =
        others.filter(|other| other.path("AWS_CONFIG_FILE") != env.path("AWS_CONFIG_FILE"));
    for env in others.chain([env.clone()]) {
        match profiles::remove(
            is_selected,
            &profiles_in_use,
            &System { env, ..system.clone() },
            report,
        ) {
            Ok(had_any) => has_removed |= had_any,
            Err(error) => report.fail(error),
        }
    }
    if !report.is_dry_run() && !report.has_failed() {
        let urls: Vec<_> = runs.iter().map(|run| run.start_url.as_str()).collect();
        if !urls.is_empty() {
            saved::replace(&urls, None, system).unwrap_or_else(|error| report.fail(error));
        }
    }
    match has_removed {
        _ if report.has_failed() => {}
        true => report
            .say("setup has forgotten your choices. To sign out as well, run: eks-token logout"),
        false => report.say("There is nothing that setup wrote to remove."),
    }
    Ok(())
}
