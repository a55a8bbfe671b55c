//! Stops a tunnel and every process that it has started.

use std::io;
use std::time::{Duration, Instant};

use super::files::TunnelFiles;
use super::{Tunnel, process};
use crate::error::{Error, Result};
use crate::system::Env;

/// How long to wait for a tunnel to release its lock. This is longer than a supervisor takes to
/// notice that its record is gone and to end its command.
const RELEASE_TIMEOUT: Duration = Duration::from_millis(1500);

pub fn stop(tunnel: &Tunnel, env: &Env) -> Result<()> {
    let stopped = TunnelFiles::prepare(env, tunnel.port).and_then(|files| {
        let _lock = files.lock_start_and_stop()?;
        stop_under_lock(&files)
    });
    stopped.map_err(|cause| {
        Error::other(format!("cannot stop the tunnel to {}: {cause}", tunnel.cluster))
            .remedy(format!("End the program that listens on port {} yourself.", tunnel.port))
    })
}

/// Stops the tunnel, and frees the tunnel's lock for a new one. The caller must hold the start/stop
/// lock.
pub(super) fn stop_under_lock(files: &TunnelFiles) -> io::Result<()> {
    let running = files.running();
    files.remove_record()?;
    if wait_for_release(files) {
        return Ok(());
    }
    let Some(running) = running else {
        // The tunnel has ended, but a process that left its process group still holds the lock.
        return files.remove_lock_file();
    };
    process::kill_group(running.process_id);
    if wait_for_release(files) {
        return Ok(());
    }
    files.remove_lock_file()?;
    Err(io::Error::other("one of its processes is still running"))
}

/// Waits for the tunnel's lock to be released. Returns false on timeout.
fn wait_for_release(files: &TunnelFiles) -> bool {
    let started = Instant::now();
    while files.is_locked() {
        if started.elapsed() > RELEASE_TIMEOUT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
