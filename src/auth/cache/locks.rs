//! Lets one caller do the work that many want. These locks save calls and
//! prompts, and guard no data, so one that cannot be had is done without.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::system::lock::FileLock;

/// Released when dropped.
#[derive(Default)]
pub struct Lock {
    /// Another process held it, so the world may have changed in the meantime.
    pub waited: bool,
    _file: Option<FileLock>,
}

impl Cache<'_> {
    /// Waits for up to `timeout`, and then goes on without the lock.
    pub fn lock(&self, key: Digest, timeout: Duration) -> Lock {
        let Some(path) = self.lock_path(key) else { return Lock::default() };
        let log = &self.system.log;
        let note = || log.note(format_args!("waiting for another eks-token to finish"));
        let (lock, waited) = FileLock::wait_for(&path, timeout, note);
        let go_on =
            |cause: &io::Error| log.note(format_args!("going on without the lock: {cause}"));
        Lock { waited, _file: lock.inspect_err(go_on).ok() }
    }

    /// A file to lock, in a folder that is ready for it.
    pub fn lock_path(&self, key: Digest) -> Option<PathBuf> {
        let folder = self.writable_folder().filter(|folder| folder.prepare().is_ok())?;
        Some(folder.path.join(EntryName::Lock(key).to_string()))
    }
}
