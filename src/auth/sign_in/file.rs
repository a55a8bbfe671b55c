//! Writes the sign-in files that we share with the AWS CLI, which knows nothing of our locks.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::auth::cache::Cache;
use crate::auth::identity::{Key, LoginFile, own_aws_folder};
use crate::error::{Error, Result};
use crate::system::lock::FileLock;
use crate::system::signals::{self, Deferred};
use crate::system::{System, files, private};

/// Longer than a refresh takes, even one that first fails to connect a few times.
const LOCK_PATIENCE: Duration = Duration::from_secs(50);
/// Several times the size of any sign-in.
const ROOM_BYTES: usize = 32 * 1024;

pub enum Locked {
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
    patience: Duration,
    before_waiting: impl Fn(),
) -> Locked {
    let key =
        Key::builder(job).add(path.file_name().unwrap_or_default().as_encoded_bytes()).finish();
    let own = || {
        let folder = own_aws_folder(&system.env).ok()?;
        private::create_folder(&folder).ok()?;
        Some(folder.join(format!("lock-{key}")))
    };
    for path in
        [&own as &dyn Fn() -> _, &|| cache.lock_path(key)].into_iter().filter_map(|place| place())
    {
        match FileLock::wait_for(&path, patience, &before_waiting) {
            (Ok(lock), waited) => return Locked::Held { _lock: lock, waited },
            (Err(cause), _) if cause.kind() == ErrorKind::WouldBlock => return Locked::Busy,
            (Err(cause), _) => {
                system.log.note(format_args!("cannot lock {}: {cause}", path.display()))
            }
        }
    }
    Locked::Unavailable
}

/// Locks the sign-in at `path` against whoever else would change it.
pub fn lock(system: &System, cache: &Cache<'_>, path: &Path) -> Locked {
    let note = || {
        system.log.note(format_args!("waiting for another eks-token to finish with the sign-in"))
    };
    lock_for(system, cache, path, "refresh", LOCK_PATIENCE, note)
}

/// Space on the disk, and the right to use it, for a sign-in that is yet to come. Until it is
/// filled or dropped, a signal to stop waits.
pub struct Room {
    staged: NamedTempFile,
    target: PathBuf,
    _signals: Deferred,
}

impl Room {
    pub fn make(path: &Path) -> io::Result<Self> {
        let (target, _signals) = (files::behind_links(path), signals::defer());
        private::create_folder(files::folder_of(&target))?;
        // Other tools read every file in the folder as JSON.
        let padding = format!("{{}}{}", " ".repeat(ROOM_BYTES));
        let staged = files::stage_for(&target, padding.as_bytes())?;
        staged.as_file().sync_all()?;
        Ok(Self { staged, target, _signals })
    }

    pub fn fill(self, contents: &Value) -> io::Result<()> {
        let text = Zeroizing::new(contents.to_string());
        files::overwrite(self.staged.path(), text.as_bytes())
            .and_then(|()| files::replace(self.staged, &self.target))
            .or_else(|cause| files::overwrite(&self.target, text.as_bytes()).map_err(|_| cause))
    }
}

/// Completes or removes what a killed process left half written. The caller holds the lock.
pub fn finish_interrupted_write(login: &LoginFile) {
    for left in left_behind(&login.path).into_iter().map(LoginFile::read) {
        let _ = match login.contents.is_ok() && left.lineage() == login.lineage() {
            true => std::fs::rename(&left.path, files::behind_links(&login.path)),
            false => std::fs::remove_file(&left.path),
        };
    }
}

/// The files that killed processes were about to put at `path`.
pub fn left_behind(path: &Path) -> Vec<PathBuf> {
    let target = files::behind_links(path);
    let client = |path: &Path| LoginFile::read(path.into()).contents.ok()?.get("clientId").cloned();
    // Release 0.1.0 did not name them for their place.
    let mut staged = files::staged_without_target(files::folder_of(&target));
    staged.retain(|file| client(file).is_some_and(|id| client(path) == Some(id)));
    [files::staged_for(&target), staged].concat()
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
