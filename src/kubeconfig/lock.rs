//! client-go's lock: a file named `<kubeconfig>.lock` that exists while a writer works.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Writers hold the lock for milliseconds, so one that outlasts this has almost surely died.
pub const PATIENCE: Duration = Duration::from_secs(10);

pub struct Lock(PathBuf);

impl Lock {
    /// Fails with `AlreadyExists` if another writer still holds it at the deadline. The file does not say whose
    /// it is, so it is never broken.
    pub fn take(path: &Path, deadline: Instant) -> io::Result<Self> {
        loop {
            match OpenOptions::new().write(true).create_new(true).open(path) {
                Ok(_) => return Ok(Self(path.to_owned())),
                Err(cause) if is_held(&cause, path) && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                Err(cause) => return Err(cause),
            }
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

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
