//! The one editor of users' files. It reads a file under its lock, and saves or previews the change.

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
use crate::system::files::{
    folder_of, {self, MIB},
};
use crate::system::{Env, System, private};

pub struct Editor {
    pub config: Kubeconfig,
    /// A dry run takes none.
    locks: Option<Locks>,
    env: Env,
}

pub enum Saved {
    Unchanged,
    /// What a dry run shows, with secrets masked.
    Preview(String),
    Written {
        backup: Option<PathBuf>,
    },
}

impl Editor {
    /// Runs `work` while holding kubectl's locks and putting off signals. So `work` must neither
    /// use the network nor print: either could keep other programs waiting.
    ///
    /// `may_create` is the file, if any, whose folder is made if there is none.
    pub fn edit<T>(
        paths: &Paths,
        may_create: Option<&Path>,
        dry_run: bool,
        system: &System,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = may_create.filter(|_| !dry_run) {
            // If this fails, so does the lock, which is reported if the file is ever saved.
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

    /// Changes no file unless every one is ready to be replaced.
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

    /// Does all that can be done without changing the file, and gives the last step.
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

/// Edits a file that is not a kubeconfig, such as the AWS config file, with the same lock, backup and
/// dry run. `change` gets and returns `None` where there is no file.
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
