//! Applies an edit to the user's kubeconfig files: locks them, edits them, saves them and records
//! the outcome in a report.

use std::path::Path;

use super::outdated_tunnels::TunnelsInUse;
use super::report::Report;
use crate::error::Result;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, Editor, Kuberc, Paths};
use crate::system::{Env, System};

/// Reloads the kubeconfig, lets `change` edit it, and saves the result. No file is changed unless
/// `change` succeeds and every edited file is ready to be replaced.
///
/// `change` runs while kubectl's lock is held, so it must not call AWS or prompt the user. `home`
/// is the file that receives new entries, or `None` if the edit adds none.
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
            // Another file in KUBECONFIG may set a current context of its own, which then takes
            // effect. That context could be for production, so the user must be told.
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
        warn_if_kuberc_blocks_plugin(&system.env, report);
    }
    tunnels.stop_outdated(paths, report);
    Ok(outcome)
}

fn warn_if_kuberc_blocks_plugin(env: &Env, report: &mut Report) {
    if let Ok(Some(kuberc)) = Kuberc::load(env)
        && let Ok(own) = OwnCommand::find(env)
        && let Err(blocked) = kuberc.check(own.spelled(false))
    {
        report.warn(format!("{}. {}", blocked.message(), blocked.advice().unwrap_or_default()));
    }
}
