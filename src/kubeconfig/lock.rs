//! client-go's lock: a file named `<kubeconfig>.lock` that exists while a writer works.
//!
//! Such a file outlives a writer that is killed. So in our own we also write a mark, and hold an
//! operating system's lock on it. If the mark is there and that lock is free, its writer is dead.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::migration;
use super::publish::{beside, follow_links, remove_staged_copies};
use crate::error::{Advice, Error, Result};
use crate::system::files::folder_of;
use crate::system::signals::{self, DeferredSignals};
use crate::system::{System, host_name, shell};

/// Writers hold the lock for milliseconds, so one that outlasts this has almost surely died.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The locks of all the files of a kubeconfig. Ctrl-C takes effect only once they are released.
pub struct Locks {
    held: Vec<(PathBuf, File)>,
    /// Locks that could not be made, as in a read-only folder. Their files can still be read.
    impossible: Vec<(PathBuf, io::Error)>,
    _signals: DeferredSignals,
}

impl Locks {
    /// Waits for other writers. It holds nothing while it waits, so it can be interrupted at once.
    /// Another program's lock file does not say whether its writer lives, so it is never broken.
    pub fn take<'a>(paths: impl Iterator<Item = &'a Path>, system: &System) -> Result<Self> {
        let System { clock, log, .. } = system;
        let paths: Vec<_> = paths.collect();
        let wanted: BTreeSet<_> = paths.iter().copied().flat_map(lock_paths).collect();
        let deadline = Instant::now() + clock.timeout(TIMEOUT);
        let mut has_waited = false;
        loop {
            let busy = match Self::take_all_or_none(&wanted) {
                Ok(locks) => {
                    let targets = paths
                        .iter()
                        .filter(|path| !lock_paths(path).is_empty())
                        .map(|path| follow_links(path));
                    for target in targets {
                        remove_staged_copies(&target);
                        migration::remove_temporary_files_beside(&target);
                    }
                    return Ok(locks);
                }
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
            match create(path).or_else(|cause| take_over(path).ok_or(cause)) {
                Ok(file) => locks.held.push((path.clone(), file)),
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
        for (path, file) in self.held.drain(..) {
            // A waiter may have the file open already, and must not find the mark once we have closed it.
            let _ = file.set_len(0);
            drop(file);
            let _ = fs::remove_file(path);
        }
    }
}

fn create(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new().write(true).create_new(true).open(path)?;
    // Without the operating system's lock, the mark would invite others to take ours over.
    if file.try_lock().is_ok() {
        let _ = file.write_all(mark().as_bytes());
    }
    Ok(file)
}

/// The lock file, if an eks-token on this machine was killed while it held it.
fn take_over(path: &Path) -> Option<File> {
    let mark = mark();
    // A file with no mark is left unlocked, since its writer may be about to lock it.
    path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() == mark.len() as u64)?;
    let mut file = OpenOptions::new().read(true).write(true).open(path).ok()?;
    file.try_lock().ok()?;
    let mut found = String::new();
    file.read_to_string(&mut found).ok()?;
    (found == mark).then_some(file)
}

/// It names the machine, because a lock on a shared folder may not reach the others.
fn mark() -> String {
    format!("eks-token on {}\n", host_name())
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
    let (seconds, name) = (TIMEOUT.as_secs(), lock.to_string_lossy());
    Error::other(format!("the file was not changed, because it stayed locked for {seconds} s"))
        .remedy(Advice::command(
            "If no kubectl or eks-token is running, the lock was left behind. Remove it with:",
            shell::command_line(&[], &["rm", &name]),
        ))
}
