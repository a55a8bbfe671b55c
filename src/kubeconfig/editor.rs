//! Edits the user's files: reads a file while holding its lock, then saves or previews the change.
//! Every edit of a kubeconfig or of the AWS config file goes through this module.

use std::path::{Path, PathBuf};

use super::diff::changed_lines;
use super::file::File;
use super::file_draft::FileDraft;
use super::lock::Locks;
use super::merged::Kubeconfig;
use super::paths::Paths;
use super::publish::follow_links;
use super::replacement::Replacement;
use super::yaml::Document;
use crate::error::{Error, Result};
use crate::system::files::{self, MIB, folder_of};
use crate::system::{Env, System, private};

pub struct Editor {
    pub config: Kubeconfig,
    /// `None` in a dry run, which takes no locks.
    locks: Option<Locks>,
    env: Env,
}

/// The result of saving one file.
pub enum Saved {
    Unchanged,
    /// The text that a dry run prints instead of writing the file, with secrets masked.
    Preview(String),
    Written {
        backup: Option<PathBuf>,
    },
}

impl Editor {
    /// Loads the kubeconfig and runs `work` while holding kubectl's locks and deferring signals.
    /// `work` must not use the network or print, because either could block and keep other programs
    /// waiting.
    ///
    /// `may_create` names a file that the edit may create. Its folder is created if it is missing.
    pub fn edit<T>(
        paths: &Paths,
        may_create: Option<&Path>,
        dry_run: bool,
        system: &System,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = may_create.filter(|_| !dry_run) {
            // If the folder cannot be created, neither can the lock file. That error is reported if
            // the file has to be saved.
            let _ = std::fs::create_dir_all(folder_of(&follow_links(path)));
        }
        let locks = (!dry_run).then(|| Locks::take(paths.iter(), system)).transpose()?;
        work(&Self { config: Kubeconfig::load(paths)?, locks, env: system.env.clone() })
    }

    pub fn is_dry_run(&self) -> bool {
        self.locks.is_none()
    }

    pub fn save(&self, draft: &FileDraft<'_>) -> Result<Saved> {
        draft
            .document()?
            .map_or(Ok(Saved::Unchanged), |edited| self.prepare(draft.file, &edited)?())
    }

    /// Saves every draft that has changes. All replacements are prepared first, so that a
    /// foreseeable failure in one file leaves every file unchanged.
    pub fn save_all<'a>(&self, drafts: &[FileDraft<'a>]) -> Result<Vec<(&'a File, Saved)>> {
        let mut edits = Vec::new();
        for draft in drafts {
            edits.extend(draft.document()?.map(|edited| (draft.file, edited)));
        }
        let ready = edits.iter().map(|(file, edited)| Ok((*file, self.prepare(file, edited)?)));
        let mut saved: Vec<(&File, _)> = Vec::new();
        for (file, finish) in ready.collect::<Result<Vec<_>>>()? {
            let outcome = finish().map_err(|error| {
                saved.iter().fold(error, |error, (earlier, _)| {
                    error.context(format_args!("saved {}, but then", earlier.path.display()))
                })
            });
            saved.push((file, outcome?));
        }
        Ok(saved)
    }

    /// Does everything that can be done without changing the file, and returns a closure that
    /// replaces the file (or, in a dry run, builds the preview).
    fn prepare<'a>(
        &'a self,
        file: &'a File,
        edited: &'a Document,
    ) -> Result<impl FnOnce() -> Result<Saved> + 'a> {
        let failed = |cause| {
            file.cannot_edit(cause)
                .remedy("Use --dry-run to see the change, or --kubeconfig to edit another file.")
        };
        let replacement = self.locks.as_ref().map(|locks| {
            let new = file.encoding.encode(edited.text());
            Replacement::prepare(&file.path, file.bytes(), Some(new), locks, &self.env)
        });
        let replacement = replacement.transpose().map_err(failed)?;
        Ok(move || match replacement {
            Some(replacement) => {
                Ok(Saved::Written { backup: replacement.publish().map_err(failed)? })
            }
            None => Ok(Saved::Preview(file.diff(edited))),
        })
    }
}

/// Edits a file that is not a kubeconfig, such as the AWS config file, with the same locking,
/// backup and dry run as a kubeconfig. `change` receives `None` if the file does not exist, and
/// returns `None` if it should not exist.
pub fn edit_file(
    path: &Path,
    may_create: bool,
    dry_run: bool,
    system: &System,
    change: impl FnOnce(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
) -> Result<Saved> {
    if let Some(folder) = path.parent().filter(|_| may_create && !dry_run) {
        // If the folder cannot be created, neither can the lock file. That error is reported if the
        // file has to be saved.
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

/// Returns the file's contents, or `None` if there is no regular file at `path`.
pub fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match files::read(path, 16 * MIB) {
        Ok(bytes) => Ok(Some(bytes)),
        // This also covers /dev/null, and the folder that a container engine mounts in place of a
        // missing file.
        Err(_) if !path.is_file() => Ok(None),
        Err(cause) => Err(Error::config(format!("cannot read {}: {cause}", path.display()))),
    }
}
