//! File locks between processes. The OS releases a lock when the process that holds it dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::private;

/// An exclusive lock on a file, which is released when this value is dropped.
pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Like [`Self::acquire`], but calls `before_waiting` if another process holds the lock. The
    /// `bool` is true if this call had to wait.
    pub fn wait_for(
        path: &Path,
        timeout: Duration,
        before_waiting: impl FnOnce(),
    ) -> (io::Result<Self>, bool) {
        match Self::acquire(path, Duration::ZERO) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                before_waiting();
                (Self::acquire(path, timeout), true)
            }
            first => (first, false),
        }
    }

    /// Takes the lock. Fails with `WouldBlock` if another process still holds it after `timeout`.
    pub fn acquire(path: &Path, timeout: Duration) -> io::Result<Self> {
        let file = private::open_or_create(path)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                // No OS offers a blocking lock with a timeout, so poll at growing intervals.
                Err(TryLockError::WouldBlock) if started.elapsed() < timeout => {
                    let pause = started.elapsed() / 8;
                    std::thread::sleep(
                        pause.clamp(Duration::from_millis(2), Duration::from_millis(40)),
                    );
                }
                Err(cause) => return Err(cause.into()),
            }
        }
    }
}
