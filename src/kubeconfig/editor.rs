//! Reads the kubeconfig under its locks, and saves edits to it.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::file::{self, File};
use super::lock::{Lock, PATIENCE};
use super::merged::Kubeconfig;
use super::paths::Paths;
use super::publish::{Staged, beside, folder_of, follow_links};
use super::yaml::Document;
use crate::error::{Error, Result};
use crate::system::shell;

/// Holds client-go's locks until it is dropped, so open it only when nothing slow is left to do.
pub struct Editor {
    pub config: Kubeconfig,
    pub dry_run: bool,
    /// A file whose lock could not be made, as in a read-only folder, is read but never written.
    locks: Vec<(PathBuf, io::Result<Lock>)>,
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
    /// `may_create` is the file, if any, that gets its folder made if there is none.
    pub fn open(paths: &Paths, may_create: Option<&Path>, dry_run: bool) -> Result<Self> {
        let mut locks = Vec::new();
        if !dry_run {
            if let Some(path) = may_create {
                // If this fails, so does the lock, which is reported if the file is ever saved.
                let _ = std::fs::create_dir_all(folder_of(&follow_links(path)));
            }
            let deadline = Instant::now() + PATIENCE;
            // One order for all writers keeps them from waiting on each other.
            for path in paths.iter().flat_map(lock_paths).collect::<BTreeSet<_>>() {
                match Lock::take(&path, deadline) {
                    Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                        return Err(still_locked(&path));
                    }
                    lock => locks.push((path, lock)),
                }
            }
        }
        Ok(Self { config: Kubeconfig::load(paths)?, dry_run, locks })
    }

    pub fn save(&self, file: &File, edited: &Document) -> Result<Saved> {
        if edited.text() == file.document.text() {
            Ok(Saved::Unchanged)
        } else if self.dry_run {
            Ok(Saved::Diff(file.diff(edited)))
        } else {
            let backup = self.write(file, edited).map_err(|cause| {
                file.cannot_edit(cause)
                    .remedy("--dry-run shows the change, and --kubeconfig names another file")
            })?;
            Ok(Saved::Written { backup })
        }
    }

    fn write(&self, file: &File, edited: &Document) -> io::Result<Option<PathBuf>> {
        let target = follow_links(&file.path);
        let own_lock = lock_path(&target);
        if let Some((_, Err(cause))) = self.locks.iter().find(|(path, _)| *path == own_lock) {
            return Err(io::Error::other(format!("cannot create {}: {cause}", own_lock.display())));
        }
        let staged = Staged::successor(&target, &file.encoding.encode(edited.text()))?;
        let old = file.bytes();
        let backup = old.as_ref().map(|old| {
            let path = beside(&target, "", ".eks-token.bak");
            Staged::private(&path, old).and_then(Staged::publish).map(|()| path)
        });
        let backup = backup
            .transpose()
            .map_err(|cause| io::Error::other(format!("cannot keep a backup: {cause}")))?;
        // The AWS CLI and text editors take no lock.
        if file::read(&target)? != old {
            return Err(io::Error::other(
                "another program changed it meanwhile; run this command again",
            ));
        }
        staged.publish()?;
        Ok(backup)
    }
}

/// kubectl locks the name that it was given, which may be either end of a link.
fn lock_paths(kubeconfig: &Path) -> Vec<PathBuf> {
    if kubeconfig.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Vec::new();
    }
    vec![lock_path(kubeconfig), lock_path(&follow_links(kubeconfig))]
}

/// Spelled one way however the folder is reached, or we would wait for ourselves.
fn lock_path(kubeconfig: &Path) -> PathBuf {
    let folder = folder_of(kubeconfig);
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    beside(&folder.join(kubeconfig.file_name().unwrap_or_default()), "", ".lock")
}

fn still_locked(lock: &Path) -> Error {
    let (seconds, name) = (PATIENCE.as_secs(), lock.to_string_lossy());
    Error::other(format!("changed nothing: another writer has held {name} for {seconds} s")).remedy(
        format!(
            "If no kubectl or eks-token is running, one left it behind; remove it with: rm {}",
            shell::quote(&name)
        ),
    )
}
