//! Writes the sign-in files that we share with the AWS CLI, which knows nothing of our locks.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::migration;
use crate::auth::cache::Cache;
use crate::auth::identity::{Digest, SignInFile, StoredSignIn, own_aws_folder};
use crate::error::{Error, Result};
use crate::system::lock::FileLock;
use crate::system::signals::{self, DeferredSignals};
use crate::system::{System, files, private};

/// Longer than a refresh takes, even one that first fails to connect a few times.
const LOCK_TIMEOUT: Duration = Duration::from_secs(50);
/// Several times the size of any sign-in.
const ROOM_BYTES: usize = 32 * 1024;

pub enum LockOutcome {
    /// `waited` says that another process had it first.
    Held { _lock: FileLock, waited: bool },
    /// The file system has no locks, or there is nowhere to put one.
    Unavailable,
    /// Another process still has it.
    Busy,
}

/// Locks the sign-in at `path` for one `job`. The lock is under `~/.aws`, since callers with
/// different caches share the sign-in, but not beside it, where other tools read every file as JSON.
pub fn lock_for(
    system: &System,
    cache: &Cache<'_>,
    path: &Path,
    job: &str,
    timeout: Duration,
    before_waiting: impl Fn(),
) -> LockOutcome {
    let key =
        Digest::builder(job).add(path.file_name().unwrap_or_default().as_encoded_bytes()).finish();
    let own = || {
        let folder = own_aws_folder(&system.env).ok()?;
        private::create_folder(&folder).ok()?;
        Some(folder.join(format!("lock-{key}")))
    };
    for path in
        [&own as &dyn Fn() -> _, &|| cache.lock_path(key)].into_iter().filter_map(|place| place())
    {
        match FileLock::wait_for(&path, timeout, &before_waiting) {
            (Ok(lock), waited) => return LockOutcome::Held { _lock: lock, waited },
            (Err(cause), _) if cause.kind() == ErrorKind::WouldBlock => return LockOutcome::Busy,
            (Err(cause), _) => {
                system.log.note(format_args!("cannot lock {}: {cause}", path.display()))
            }
        }
    }
    LockOutcome::Unavailable
}

/// Locks the sign-in at `path` against whoever else would change it.
pub fn lock(system: &System, cache: &Cache<'_>, path: &Path) -> LockOutcome {
    let note = || {
        system.log.note(format_args!("waiting for another eks-token to finish with the sign-in"))
    };
    lock_for(system, cache, path, "refresh", LOCK_TIMEOUT, note)
}

/// Space on the disk, and the right to use it, for a sign-in that is yet to come. Until it is
/// filled or dropped, a signal to stop waits.
pub struct ReservedFile {
    staged: NamedTempFile,
    target: PathBuf,
    _signals: DeferredSignals,
}

impl ReservedFile {
    pub fn make(path: &Path) -> io::Result<Self> {
        let (target, _signals) = (files::behind_links(path), signals::defer());
        private::create_folder(files::folder_of(&target))?;
        // Other tools read every file in the folder as JSON.
        let padding = format!("{{}}{}", " ".repeat(ROOM_BYTES));
        let staged = files::stage_for(&target, padding.as_bytes())?;
        staged.as_file().sync_all()?;
        Ok(Self { staged, target, _signals })
    }

    pub fn fill(self, contents: &StoredSignIn) -> io::Result<()> {
        let text = contents.to_json();
        files::overwrite(self.staged.path(), text.as_bytes())
            .and_then(|()| files::replace(self.staged, &self.target))
            .or_else(|cause| files::overwrite(&self.target, text.as_bytes()).map_err(|_| cause))
    }
}

/// Completes or removes what a killed process left half written. The caller holds the lock.
pub fn finish_interrupted_write(login: &SignInFile) {
    for left in left_behind(&login.path).into_iter().map(SignInFile::read) {
        let _ = match login.contents.is_ok() && left.lineage() == login.lineage() {
            true => std::fs::rename(&left.path, files::behind_links(&login.path)),
            false => std::fs::remove_file(&left.path),
        };
    }
}

/// The files that killed processes were about to put at `path`.
pub fn left_behind(path: &Path) -> Vec<PathBuf> {
    [files::staged_for(&files::behind_links(path)), migration::temporary_files_of(path)].concat()
}

pub fn staged_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|path| name_of(path).starts_with(files::STAGED_PREFIX)).collect()
}

pub fn remove(path: &Path) -> Result<()> {
    let target = files::behind_links(path);
    // A read-only file system refuses even to remove what is not there.
    files::remove_if_present(&target).or_else(|cause| match target.try_exists() {
        Ok(false) => Ok(()),
        _ => Err(Error::config(format!("cannot remove the sign-in {}: {cause}", path.display()))
            .remedy("Make that folder writable, and sign out again.")),
    })
}

/// The files named `DIGEST.extension`. Other programs keep their own sign-ins in these folders too.
pub fn named_by_digest(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let is_digest = |stem: &[u8]| stem.len() >= 40 && stem.iter().all(u8::is_ascii_hexdigit);
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    let mut paths: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .filter(|path| path.file_stem().is_some_and(|stem| is_digest(stem.as_encoded_bytes())))
        // A link stays when the sign-in behind it is removed.
        .filter(|path| path.exists())
        .collect();
    paths.sort_unstable();
    paths
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
