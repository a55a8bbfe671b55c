//! Ends a tunnel, with every process that it has started.

use std::io;
use std::time::{Duration, Instant};

use super::files::TunnelFiles;
use super::{Tunnel, process};
use crate::error::{Error, Result};
use crate::system::Env;

/// Longer than a supervisor takes to notice, and to end its command.
const TIMEOUT: Duration = Duration::from_millis(1500);

pub fn stop(tunnel: &Tunnel, env: &Env) -> Result<()> {
    let stopped = TunnelFiles::prepare(env, tunnel.port).and_then(|files| {
        let _turn = files.lock_start_and_stop()?;
        stop_under_lock(&files)
    });
    stopped.map_err(|cause| {
        Error::other(format!("cannot stop the tunnel to {}: {cause}", tunnel.cluster))
            .remedy(format!("End the program that listens on port {} yourself.", tunnel.port))
    })
}

/// Leaves the lock free for another tunnel.
pub(super) fn stop_under_lock(files: &TunnelFiles) -> io::Result<()> {
    let running = files.running();
    files.remove_record()?;
    if is_released(files) {
        return Ok(());
    }
    let Some(running) = running else {
        // The tunnel is over, and a process that had left its group has kept the lock.
        return files.disown_lock();
    };
    process::kill_group(running.process_id);
    if is_released(files) {
        return Ok(());
    }
    files.disown_lock()?;
    Err(io::Error::other("one of its processes is still running"))
}

fn is_released(files: &TunnelFiles) -> bool {
    let started = Instant::now();
    while files.is_locked() {
        if started.elapsed() > TIMEOUT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
