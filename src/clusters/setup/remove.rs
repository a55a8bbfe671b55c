//! Implements `setup --remove`: forgets sources, and removes what only they asked for. It makes no
//! calls to AWS.

use std::collections::BTreeSet;
use std::path::Path;

use super::choices::Choices;
use super::claims::{Claims, Removal};
use super::contexts::Convergence;
use super::profiles::{self, ProfileUses};
use super::request::named_portal;
use super::source::Source;
use super::{choose_portal, saved, user};
use crate::auth::identity::Portal;
use crate::clusters::apply::apply;
use crate::clusters::report::Report;
use crate::error::Result;
use crate::kubeconfig::Paths;
use crate::kubeconfig::program::OwnCommand;
use crate::system::System;

/// `files` are the values of `--from`. They need not exist any more.
pub fn remove(
    given: &Choices,
    files: &[String],
    system: &System,
    report: &mut Report,
) -> Result<()> {
    let env = &system.env;
    let removal = match named_portal(given, env)? {
        _ if !files.is_empty() => Removal::Files(files.into()),
        Some(start_url) => Removal::Portal(start_url),
        None => Removal::Everything,
    };
    let is_removed = |source: &Source| removal.covers(source.id(), &source.start_url);
    let sources = saved::load(env)?;
    let removed: Vec<_> = sources.iter().filter(|it| is_removed(it)).collect();
    let claims = &Claims { removal: Some(&removal), ..Claims::new(&sources, &[]) };

    let mut kubeconfigs = BTreeSet::from([&given.kubeconfig]);
    kubeconfigs.extend(
        removed.iter().map(|it| &it.options.kubeconfig).filter(|_| given.kubeconfig.is_none()),
    );
    // The profiles are in the AWS config file that was in use when `setup` ran, which need not be
    // the one that the current shell uses.
    let pinned = removed
        .iter()
        .flat_map(|it| &it.aws_files)
        .filter(|(name, _)| name == user::AWS_CONFIG_FILE);
    let mut aws_config_files: BTreeSet<_> = pinned.map(|(_, file)| file.clone()).collect();
    let (mut has_removed, mut uses) = (!removed.is_empty(), ProfileUses::default());
    let convergence =
        Convergence { claims, own: &OwnCommand::find(env)?, typed_keys: Vec::new(), env };
    for file in kubeconfigs {
        let paths = Paths::find_for_edit(file.as_deref().map(Path::new), env)?;
        apply(&paths, None, system, report, |draft, report| {
            let difference = convergence.apply(draft, report);
            difference.tell(claims, draft.home(), report);
            uses.add(draft.config, &difference);
            has_removed |= !difference.unwanted.is_empty();
            aws_config_files.extend(difference.aws_config_files);
            Ok(())
        })?;
    }

    if !report.is_dry_run() {
        // A stored sign-in remains after its `[sso-session]` section is removed. Record it under
        // its start URL first, since that will be the only way to find it afterwards.
        let sessions = Portal::all_configured(env).unwrap_or_default();
        let is_affected = |it: &&Portal| {
            removal.covers("", &it.start_url)
                || removed.iter().any(|source| source.start_url == it.start_url)
        };
        let affected =
            sessions.iter().filter(is_affected).filter(|it| it.sign_in_file.contents.is_ok());
        affected.for_each(|session| choose_portal::record_for_start_url(session, system));
    }
    let others = aws_config_files.iter().map(|file| env.with([(user::AWS_CONFIG_FILE, file)]));
    let others =
        others.filter(|other| other.path(user::AWS_CONFIG_FILE) != env.path(user::AWS_CONFIG_FILE));
    for env in others.chain([env.clone()]) {
        match profiles::converge(claims, &uses, &System { env, ..system.clone() }, report) {
            Ok(has_changed) => has_removed |= has_changed,
            Err(error) => report.fail(error),
        }
    }
    if !report.is_dry_run() && !report.has_failed() && !removed.is_empty() {
        saved::update(system, |saved| saved.retain(|it| !is_removed(it)))
            .unwrap_or_else(|error| report.fail(error));
    }
    match (has_removed, removed.len() < sources.len()) {
        _ if report.has_failed() => {}
        (false, _) => report.say("There is nothing that setup wrote to remove."),
        (true, _) if report.is_dry_run() => {}
        (true, true) => report.say("setup has forgotten those choices, and keeps your others."),
        (true, false) => report.say(
            "setup has forgotten your choices. \
             If you are still signed in, `eks-token logout` ends that.",
        ),
    }
    Ok(())
}
