//! Changes a person's files: lock, edit, save and report.

use std::path::Path;

use super::outdated_tunnels::TunnelsInUse;
use super::report::Report;
use crate::error::Result;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, Editor, Kuberc, Paths};
use crate::system::{Env, System};

/// Lets `change` edit the kubeconfig as it is now, and saves all of that or none.
///
/// `change` runs under kubectl's lock, so it must not call AWS or ask a person. `home` is the file
/// for new entries, if there may be any.
pub fn apply<T>(
    paths: &Paths,
    home: Option<&Path>,
    system: &System,
    report: &mut Report,
    change: impl FnOnce(&mut Draft<'_>, &mut Report) -> Result<T>,
) -> Result<T> {
    let (outcome, tunnels) = Editor::edit(paths, home, report.is_dry_run(), system, |editor| {
        let mut draft = Draft::new(&editor.config, home.unwrap_or(paths.first()));
        let outcome = change(&mut draft, report)?;
        if editor.config.current_context().is_some_and(|name| draft.has_removed(name)) {
            // Another file of KUBECONFIG may name one, and that may be for production.
            report.say(match draft.current_context() {
                Some(next) => format!("The current context was removed, so it is now {next}."),
                None => "The current context was removed, and now there is none.".into(),
            });
            if draft.has_any_context() {
                report.say("  Choose another with: kubectl config use-context NAME");
            }
        }
        for (file, saved) in editor.save_all(draft.files())? {
            report.saved(&file.path, saved);
        }
        Ok((outcome, TunnelsInUse::of(&editor.config, &system.env)))
    })?;
    if home.is_some() {
        warn_if_kubectl_would_block_us(&system.env, report);
    }
    tunnels.stop_the_outdated(paths, &system.env, report);
    Ok(outcome)
}

fn warn_if_kubectl_would_block_us(env: &Env, report: &mut Report) {
    if let Ok(Some(kuberc)) = Kuberc::load(env)
        && let Ok(own) = OwnCommand::find(env)
        && let Err(blocked) = kuberc.check(own.spelled(false))
    {
        report.warn(format!("{}. {}", blocked.message(), blocked.advice().unwrap_or_default()));
    }
}
