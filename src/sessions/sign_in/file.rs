//! Writes the sign-in files that we share with the AWS CLI, which knows nothing of our locks.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;
use zeroize::Zeroizing;

use crate::cache::Cache;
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
        let is_taken = |cause: &io::Error| cause.kind() == ErrorKind::WouldBlock;
        let first = FileLock::acquire(&path, Duration::ZERO);
        let waited = first.as_ref().is_err_and(is_taken);
        if waited {
            before_waiting();
        }
        match if waited { FileLock::acquire(&path, patience) } else { first } {
            Ok(lock) => return Locked::Held { _lock: lock, waited },
            Err(cause) if is_taken(&cause) => return Locked::Busy,
            Err(cause) => system.log.note(format_args!("cannot lock {}: {cause}", path.display())),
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

pub fn remove(path: &Path) -> io::Result<()> {
    files::remove_if_present(&files::behind_links(path))?;
    remove_old_locks(path);
    Ok(())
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
    let files = beside.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    for file in files.flatten() {
        let name = file.file_name();
        let digest = name.to_str().and_then(|name| name.strip_suffix(".lock")).unwrap_or_default();
        let is_ours = digest.len() >= 40 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_ours && file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}
