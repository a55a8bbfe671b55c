//! Takes client-go's lock on a kubeconfig: a file named `<kubeconfig>.lock` that exists while a
//! program is writing.
//!
//! A writer that is killed leaves its lock file behind. To detect that, eks-token writes a marker
//! in its own lock files and holds an operating system lock on them. If a file has the marker but
//! no operating system lock, its writer has died and the lock can be taken over.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::migration;
use super::publish::{beside, follow_links, remove_abandoned_temporary_files};
use crate::error::{Advice, Error, Result};
use crate::system::files::folder_of;
use crate::system::signals::{self, DeferredSignals};
use crate::system::{System, host_name, shell};

/// How long to wait for another writer. Writers hold the lock for milliseconds, so one that holds
/// it for this long has almost certainly died.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The locks on all the files of a kubeconfig. Signals such as Ctrl-C are deferred until the locks
/// are released.
pub struct Locks {
    held: Vec<(PathBuf, File)>,
    /// The lock files that could not be created, as in a read-only folder. Their kubeconfigs can
    /// still be read, but not saved.
    failed: Vec<(PathBuf, io::Error)>,
    _signals: DeferredSignals,
}

impl Locks {
    /// Locks all of `paths`, and waits for other writers if necessary. No lock is held during the
    /// wait, so Ctrl-C interrupts it at once.
    ///
    /// Another program's lock file is never broken, because it does not show whether its writer is
    /// still running.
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
                        remove_abandoned_temporary_files(&target);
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

    /// Takes every lock without waiting. If another writer holds one, this releases the rest and
    /// returns that lock's path as the error.
    fn take_all_or_none(wanted: &BTreeSet<PathBuf>) -> std::result::Result<Self, &Path> {
        let mut locks = Self { held: Vec::new(), failed: Vec::new(), _signals: signals::defer() };
        for path in wanted {
            match create(path).or_else(|cause| take_over(path).ok_or(cause)) {
                Ok(file) => locks.held.push((path.clone(), file)),
                Err(cause) if is_held(&cause, path) => return Err(path),
                Err(cause) => locks.failed.push((path.clone(), cause)),
            }
        }
        Ok(locks)
    }

    /// Fails if the lock file of `kubeconfig` could not be created.
    pub fn require(&self, kubeconfig: &Path) -> io::Result<()> {
        let lock = lock_path(kubeconfig);
        match self.failed.iter().find(|(path, _)| *path == lock) {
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
            // Erase the marker before closing the file. A waiting process may already have it open,
            // and would take over a lock file that is about to be removed.
            let _ = file.set_len(0);
            drop(file);
            let _ = fs::remove_file(path);
        }
    }
}

fn create(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new().write(true).create_new(true).open(path)?;
    // Write the marker only while holding the operating system lock. Otherwise other processes
    // would conclude that this one has died, and take over.
    if file.try_lock().is_ok() {
        let _ = file.write_all(marker().as_bytes());
    }
    Ok(file)
}

/// Takes over a lock file that was left by a killed eks-token on this machine. Returns `None` for
/// any other lock file.
fn take_over(path: &Path) -> Option<File> {
    let marker = marker();
    // Do not lock a file that has no marker, because its creator may be about to lock it.
    path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() == marker.len() as u64)?;
    let mut file = OpenOptions::new().read(true).write(true).open(path).ok()?;
    file.try_lock().ok()?;
    let mut found = String::new();
    file.read_to_string(&mut found).ok()?;
    (found == marker).then_some(file)
}

/// Returns the text that identifies a lock file as eks-token's. It includes the host name, because
/// an operating system lock in a shared folder may not be visible to other machines.
fn marker() -> String {
    format!("eks-token on {}\n", host_name())
}

fn is_held(cause: &io::Error, path: &Path) -> bool {
    // Windows denies access to a file that is being deleted.
    let being_released = || {
        cfg!(windows) && cause.kind() == ErrorKind::PermissionDenied && path.try_exists().is_err()
    };
    cause.kind() == ErrorKind::AlreadyExists || being_released()
}

/// Returns the lock files for `kubeconfig`: one for the path itself and one for the target of its
/// symlink, because kubectl locks whichever name it was given. Anything other than a regular file,
/// such as a pipe, has no lock.
pub fn lock_paths(kubeconfig: &Path) -> Vec<PathBuf> {
    if kubeconfig.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Vec::new();
    }
    vec![lock_path(kubeconfig), lock_path(&follow_links(kubeconfig))]
}

/// Returns the path of the lock file, with its folder canonicalised. Otherwise two paths to the
/// same folder would count as two locks, and this process would wait for itself.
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
