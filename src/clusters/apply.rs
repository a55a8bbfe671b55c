//! Changes a person's files: lock, edit, save and report.

use std::path::Path;

use super::outdated_tunnels::TunnelsInUse;
use super::report::Report;
use crate::error::{Error, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, Editor, Kuberc, Locks, Paths, Replacement, Saved, changed_lines};
use crate::system::files::{self, MIB};
use crate::system::{Env, System, private};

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
        for (file, saved) in editor.save_all(&draft.documents()?)? {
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

/// The same care for a file that is no kubeconfig. To `change`, `None` stands for no file.
pub fn edit_file(
    path: &Path,
    may_create: bool,
    dry_run: bool,
    system: &System,
    change: impl FnOnce(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
) -> Result<Saved> {
    if let Some(folder) = path.parent().filter(|_| may_create && !dry_run) {
        // If this fails, so does the lock, which is reported if the file is ever saved.
        let _ = private::create_folder(folder);
    }
    let locks = (!dry_run).then(|| Locks::take([path].into_iter(), system)).transpose()?;
    let old = read_file(path)?;
    let new = change(old.as_deref())?;
    let backup = match locks {
        _ if new == old => return Ok(Saved::Unchanged),
        None => {
            let [old, new] = [old, new].map(Option::unwrap_or_default);
            return Ok(Saved::Preview(changed_lines(path, &old, &new)));
        }
        Some(locks) => Replacement::prepare(
            path,
            old.map(Into::into),
            new.map(Into::into),
            &locks,
            &system.env,
        )
        .and_then(Replacement::publish),
    };
    let backup = backup
        .map_err(|cause| Error::other(format!("left {} as it is: {cause}", path.display())))?;
    Ok(Saved::Written { backup })
}

/// `None` if there is no such file.
pub fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match files::read(path, 16 * MIB) {
        Ok(bytes) => Ok(Some(bytes)),
        // That includes /dev/null, and the folder that a container engine mounts for a missing file.
        Err(_) if !path.is_file() => Ok(None),
        Err(cause) => Err(Error::config(format!("cannot read {}: {cause}", path.display()))),
    }
}
