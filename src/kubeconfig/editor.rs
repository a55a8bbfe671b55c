//! Reads the kubeconfig under its locks, and saves edits to it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::backup;
use super::file::{self, File};
use super::lock::Locks;
use super::merged::Kubeconfig;
use super::paths::Paths;
use super::publish::{Staged, folder_of, follow_links};
use super::yaml::Document;
use crate::error::Result;
use crate::system::files::overwrite;
use crate::system::{Env, System};

pub struct Editor {
    pub config: Kubeconfig,
    /// A dry run takes none.
    locks: Option<Locks>,
    env: Env,
}

pub enum Saved {
    Unchanged,
    /// What a dry run would have changed, with secrets masked.
    Diff(String),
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
        System { env, log, .. }: &System,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = may_create.filter(|_| !dry_run) {
            // If this fails, so does the lock, which is reported if the file is ever saved.
            let _ = std::fs::create_dir_all(folder_of(&follow_links(path)));
        }
        let locks = (!dry_run).then(|| Locks::take(paths, log)).transpose()?;
        work(&Self { config: Kubeconfig::load(paths)?, locks, env: env.clone() })
    }

    pub fn is_dry_run(&self) -> bool {
        self.locks.is_none()
    }

    pub fn save(&self, file: &File, edited: &Document) -> Result<Saved> {
        if edited.text() == file.document.text() {
            return Ok(Saved::Unchanged);
        }
        let Some(locks) = &self.locks else { return Ok(Saved::Diff(file.diff(edited))) };
        let backup = write(file, edited, locks, &self.env).map_err(|cause| {
            file.cannot_edit(cause)
                .remedy("Use --dry-run to see the change, or --kubeconfig to edit another file.")
        })?;
        Ok(Saved::Written { backup })
    }
}

/// Gives the path of the backup, if there was a file to back up.
fn write(file: &File, edited: &Document, locks: &Locks, env: &Env) -> io::Result<Option<PathBuf>> {
    let target = follow_links(&file.path);
    locks.require(&target)?;
    let (old, new) = (file.bytes(), file.encoding.encode(edited.text()));
    let staged = Staged::successor(&target, &new)?;
    let backup = old.as_ref().map(|old| backup::keep(&target, old, env)).transpose();
    let backup =
        backup.map_err(|cause| io::Error::other(format!("cannot keep a backup: {cause}")))?;
    // The AWS CLI and text editors take no lock.
    if !file::holds(&target, old.as_deref())? {
        return Err(io::Error::other(
            "another program changed it meanwhile; run this command again",
        ));
    }
    match (staged.publish(), old.as_ref().zip(backup.as_ref())) {
        (Err(cause), Some((old, backup))) if cause.kind() == ErrorKind::ResourceBusy => {
            overwrite(&target, &new).map_err(|cause| match overwrite(&target, old) {
                Ok(()) => cause,
                Err(_) => io::Error::other(format!(
                    "{cause}; it may be half written, so restore it from {}",
                    backup.display()
                )),
            })?;
        }
        (outcome, _) => outcome?,
    }
    Ok(backup)
}
