//! Lock files in the cache folder, which let one process fetch credentials that several need.
//!
//! These locks only avoid duplicate AWS calls and prompts. They protect no data, so a process that
//! cannot get one continues without it.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::system::lock::FileLock;

/// The result of trying to take a lock. If the lock was acquired, it is released when this is
/// dropped.
#[derive(Default)]
pub struct Lock {
    /// Whether another process held the lock first. If so, the cache and the AWS files may have
    /// changed during the wait.
    pub waited: bool,
    _file: Option<FileLock>,
}

impl Cache<'_> {
    /// Takes the lock for `key`. Waits for up to `timeout`, and then continues without the lock.
    pub fn lock(&self, key: Digest, timeout: Duration) -> Lock {
        let Some(path) = self.lock_path(key) else { return Lock::default() };
        let log = &self.system.log;
        let note = || log.note(format_args!("waiting for another eks-token to finish"));
        let (lock, waited) = FileLock::wait_for(&path, timeout, note);
        let log_failure =
            |cause: &io::Error| log.note(format_args!("going on without the lock: {cause}"));
        Lock { waited, _file: lock.inspect_err(log_failure).ok() }
    }

    /// Returns the path of the lock file for `key`, and creates the cache folder if necessary.
    /// Returns `None` if the cache cannot be written.
    pub fn lock_path(&self, key: Digest) -> Option<PathBuf> {
        let folder = self.writable_folder().filter(|folder| folder.prepare().is_ok())?;
        Some(folder.path.join(EntryName::Lock(key).to_string()))
    }
}
