//! Writes the sign-in files that we share with the AWS CLI, which knows nothing of our locks.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::plan::{Key, aws_folder};
use crate::system::lock::FileLock;
use crate::system::{System, files, private, signals};

/// Longer than a refresh takes, even one that first fails to connect a few times.
const LOCK_PATIENCE: Duration = Duration::from_secs(50);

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
        let folder = aws_folder(&system.env).ok()?.join("eks-token");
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

pub fn write(path: &Path, contents: &Value) -> io::Result<()> {
    let _whole = signals::defer();
    files::replace(stage(path, contents)?, &files::behind_links(path))?;
    remove_old_locks(path);
    Ok(())
}

/// Whether a file the size of `contents` could be put in place.
pub fn check_writable(path: &Path, contents: &Value) -> io::Result<()> {
    let _whole = signals::defer();
    stage(path, contents).map(drop)
}

pub fn remove(path: &Path) -> Result<()> {
    files::remove_if_present(&files::behind_links(path)).map_err(|cause| {
        Error::config(format!("cannot remove the sign-in {}: {cause}", path.display()))
            .remedy("Make that folder writable, and sign out again.")
    })?;
    remove_old_locks(path);
    Ok(())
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

fn stage(path: &Path, contents: &Value) -> io::Result<NamedTempFile> {
    let target = files::behind_links(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    private::create_folder(folder)?;
    let staged = files::stage(folder, Zeroizing::new(contents.to_string()).as_bytes())?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// Release 0.1.0 left an empty `DIGEST.lock` beside each sign-in.
fn remove_old_locks(beside: &Path) {
    for path in named_by_digest(beside.parent().unwrap_or(Path::new(".")), "lock") {
        if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = std::fs::remove_file(path);
        }
    }
}
