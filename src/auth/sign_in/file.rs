//! Locks, writes, lists and removes sign-in files. The AWS CLI uses the same files, and does not
//! take eks-token's locks.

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

/// How long to wait for another process's refresh. This is longer than a refresh takes, even one
/// whose first few connection attempts fail.
const LOCK_TIMEOUT: Duration = Duration::from_secs(50);
/// The disk space to reserve for a sign-in file, which is several times the size of any real one.
const RESERVED_BYTES: usize = 32 * 1024;

pub enum LockOutcome {
    /// We hold the lock. `waited` is true if another process held it first.
    Held { _lock: FileLock, waited: bool },
    /// The file system does not support locks, or there is no folder for the lock file.
    Unavailable,
    /// Another process still held the lock when the timeout ended.
    Busy,
}

/// Locks the sign-in at `path` for one `purpose`. Each purpose has a separate lock.
///
/// The lock file is in `~/.aws/eks-token`, because processes with different cache folders share the
/// sign-in. It is not next to the sign-in, because other tools parse every file there as JSON. The
/// cache folder is the fallback if the lock cannot be made under `~/.aws`.
pub fn lock_for(
    system: &System,
    cache: &Cache<'_>,
    path: &Path,
    purpose: &str,
    timeout: Duration,
    before_waiting: impl Fn(),
) -> LockOutcome {
    let key = Digest::builder(purpose)
        .add(path.file_name().unwrap_or_default().as_encoded_bytes())
        .finish();
    let path_under_aws = || {
        let folder = own_aws_folder(&system.env).ok()?;
        private::create_folder(&folder).ok()?;
        Some(folder.join(format!("lock-{key}")))
    };
    for path in [&path_under_aws as &dyn Fn() -> _, &|| cache.lock_path(key)]
        .into_iter()
        .filter_map(|place| place())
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

/// Locks the sign-in at `path` against changes by other eks-token processes.
pub fn lock(system: &System, cache: &Cache<'_>, path: &Path) -> LockOutcome {
    let note = || {
        system.log.note(format_args!("waiting for another eks-token to finish with the sign-in"))
    };
    lock_for(system, cache, path, "refresh", LOCK_TIMEOUT, note)
}

/// A temporary file, allocated before a refresh so that the new refresh token can be saved even if
/// the disk fills. Ctrl-C, SIGTERM and SIGHUP are deferred until it is filled or dropped.
pub struct ReservedFile {
    temporary: NamedTempFile,
    target: PathBuf,
    _signals: DeferredSignals,
}

impl ReservedFile {
    pub fn make(path: &Path) -> io::Result<Self> {
        let (target, _signals) = (files::resolve_links(path), signals::defer());
        private::create_folder(files::folder_of(&target))?;
        // The padding is valid JSON, because other tools parse every file in this folder.
        let padding = format!("{{}}{}", " ".repeat(RESERVED_BYTES));
        let temporary = files::write_temporary_for(&target, padding.as_bytes())?;
        temporary.as_file().sync_all()?;
        Ok(Self { temporary, target, _signals })
    }

    /// Writes `contents` into the reserved space and renames it over the sign-in file. If that
    /// fails, as it does when the sign-in file is a mount point, that file is overwritten in place.
    pub fn fill(self, contents: &StoredSignIn) -> io::Result<()> {
        let text = contents.to_json();
        files::overwrite(self.temporary.path(), text.as_bytes())
            .and_then(|()| files::replace(self.temporary, &self.target))
            .or_else(|cause| files::overwrite(&self.target, text.as_bytes()).map_err(|_| cause))
    }
}

/// Cleans up after a process that was killed while saving this sign-in. A temporary file that holds
/// a refresh of the current sign-in is renamed into place, and any other is removed.
///
/// The caller should hold the sign-in's lock, or a running process's file could be removed.
pub fn finish_interrupted_write(sign_in_file: &SignInFile) {
    for leftover in leftover_files(&sign_in_file.path).into_iter().map(SignInFile::read) {
        let _ = match sign_in_file.contents.is_ok() && leftover.lineage() == sign_in_file.lineage()
        {
            true => std::fs::rename(&leftover.path, files::resolve_links(&sign_in_file.path)),
            false => std::fs::remove_file(&leftover.path),
        };
    }
}

/// Returns the temporary files that killed processes were about to rename to `path`.
pub fn leftover_files(path: &Path) -> Vec<PathBuf> {
    [files::temporary_files_for(&files::resolve_links(path)), migration::temporary_files_of(path)]
        .concat()
}

/// Returns all of eks-token's temporary files in `folder`, whichever sign-in they are for.
pub fn temporary_files_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|path| name_of(path).starts_with(files::TEMPORARY_PREFIX)).collect()
}

/// Removes the sign-in file at `path`, or its target if `path` is a symlink.
pub fn remove(path: &Path) -> Result<()> {
    let target = files::resolve_links(path);
    // On a read-only file system, removal fails even if the file does not exist.
    files::remove_if_present(&target).or_else(|cause| match target.try_exists() {
        Ok(false) => Ok(()),
        _ => Err(Error::config(format!("cannot remove the sign-in {}: {cause}", path.display()))
            .remedy("Make that folder writable, and sign out again.")),
    })
}

/// Returns the files in `folder` that are named `DIGEST.extension`, as the AWS CLI names sign-ins.
/// Other programs keep their own sign-ins in these folders too, and files with other names are left
/// to them.
pub fn files_named_by_digest(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let is_digest = |stem: &[u8]| stem.len() >= 40 && stem.iter().all(u8::is_ascii_hexdigit);
    let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
    let mut paths: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .filter(|path| path.file_stem().is_some_and(|stem| is_digest(stem.as_encoded_bytes())))
        // Skip dangling symlinks, which remain after the sign-in that they point to is removed.
        .filter(|path| path.exists())
        .collect();
    paths.sort_unstable();
    paths
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
