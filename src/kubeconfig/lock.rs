//! client-go's lock: a file named `<kubeconfig>.lock` that exists while a writer works.

use std::collections::BTreeSet;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::publish::{beside, folder_of, follow_links};
use crate::error::{Advice, Error, Result};
use crate::system::signals::{self, Deferred};
use crate::system::{System, shell};

/// Writers hold the lock for milliseconds, so one that outlasts this has almost surely died.
const PATIENCE: Duration = Duration::from_secs(10);

/// The locks of all the files of a kubeconfig. Ctrl-C takes effect only once they are released.
pub struct Locks {
    held: Vec<PathBuf>,
    /// Locks that could not be made, as in a read-only folder. Their files can still be read.
    impossible: Vec<(PathBuf, io::Error)>,
    _signals: Deferred,
}

impl Locks {
    /// Waits for other writers. It holds nothing while it waits, so it can be interrupted at once.
    /// A lock file does not say whose it is, so it is never broken.
    pub fn take<'a>(paths: impl Iterator<Item = &'a Path>, system: &System) -> Result<Self> {
        let System { clock, log, .. } = system;
        let wanted: BTreeSet<_> = paths.flat_map(lock_paths).collect();
        let deadline = Instant::now() + clock.timeout(PATIENCE);
        let mut has_waited = false;
        loop {
            let busy = match Self::take_all_or_none(&wanted) {
                Ok(locks) => return Ok(locks),
                Err(busy) => busy,
            };
            if Instant::now() >= deadline {
                return Err(still_locked(busy));
            }
            if !std::mem::replace(&mut has_waited, true) {
                log.note(format_args!("waiting for another program to remove {}", busy.display()));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Fails with the path of a lock that another writer holds.
    fn take_all_or_none(wanted: &BTreeSet<PathBuf>) -> std::result::Result<Self, &Path> {
        let mut locks =
            Self { held: Vec::new(), impossible: Vec::new(), _signals: signals::defer() };
        for path in wanted {
            match OpenOptions::new().write(true).create_new(true).open(path) {
                Ok(_) => locks.held.push(path.clone()),
                Err(cause) if is_held(&cause, path) => return Err(path),
                Err(cause) => locks.impossible.push((path.clone(), cause)),
            }
        }
        Ok(locks)
    }

    /// Fails if the lock of `kubeconfig` could not be made.
    pub fn require(&self, kubeconfig: &Path) -> io::Result<()> {
        let lock = lock_path(kubeconfig);
        match self.impossible.iter().find(|(path, _)| *path == lock) {
            Some((_, cause)) => {
                Err(io::Error::other(format!("cannot create {}: {cause}", lock.display())))
            }
            None => Ok(()),
        }
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        for path in &self.held {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_held(cause: &io::Error, path: &Path) -> bool {
    // Windows denies access to a file that is being deleted.
    let being_released = || {
        cfg!(windows) && cause.kind() == ErrorKind::PermissionDenied && path.try_exists().is_err()
    };
    cause.kind() == ErrorKind::AlreadyExists || being_released()
}

/// kubectl locks the name that it was given, which may be either end of a link.
pub fn lock_paths(kubeconfig: &Path) -> Vec<PathBuf> {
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
    Error::other(format!("the file was not changed, because it stayed locked for {seconds} s"))
        .remedy(Advice::command(
            "If no kubectl or eks-token is running, the lock was left behind. Remove it with:",
            shell::command_line(&[], &["rm", &name]),
        ))
}
