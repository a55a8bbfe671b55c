//! Stops a tunnel, either for good or to give its port to a new supervisor.

use std::io;
use std::time::{Duration, Instant};

use super::files::{CommandState, RunningTunnel, TunnelFiles};
use super::port::{self, ANSWER_TIMEOUT};
use super::{Tunnel, errors, process};
use crate::error::{Error, Result};

/// How long to wait for a supervisor to release its lock. This is longer than it takes to end its
/// command.
const RELEASE_TIMEOUT: Duration = Duration::from_millis(1500);

pub fn stop(RunningTunnel { record, files, .. }: &RunningTunnel) -> Result<()> {
    let tunnel = &record.tunnel;
    let stopped = files.lock_start_and_stop().and_then(|_lock| {
        stop_supervisor(files, tunnel.port)?;
        files.remove_lease().and(files.remove_failure())
    });
    stopped.map_err(|cause| {
        Error::other(format!("cannot stop the tunnel to {}: {cause}", tunnel.cluster))
            .remedy(format!("End the program that listens on port {} yourself.", tunnel.port))
    })
}

/// Frees the port for a new supervisor of `tunnel`, or says who has it. The lease is kept, because
/// clients may hold tokens from the old supervisor. The caller must hold the start/stop lock.
pub(super) fn make_room(tunnel: &Tunnel, files: &TunnelFiles) -> Result<()> {
    files.running().iter().try_for_each(|running| check_no_other_tunnel(tunnel, running))?;
    stop_supervisor(files, tunnel.port)
        .map_err(|cause| errors::cannot_supervise(tunnel, &cause))?;
    if port::stays_taken(tunnel.port) { Err(errors::port_taken(tunnel, None)) } else { Ok(()) }
}

/// Fails if `running`, which has the port of `tunnel`, leads to another cluster that still exists.
pub fn check_no_other_tunnel(tunnel: &Tunnel, running: &RunningTunnel) -> Result<()> {
    let other = &running.record.tunnel;
    // A cluster that is recreated keeps its name and gets a new host. It differs from another
    // account's cluster of the same name only in that the old host no longer answers.
    let answers = || match running.state {
        CommandState::Listening(port) => port::ask(port, &other.host, ANSWER_TIMEOUT).is_ok(),
        CommandState::Starting => true,
        CommandState::Ended => false,
    };
    if other.has_same_endpoints(tunnel) || other.cluster == tunnel.cluster && !answers() {
        return Ok(());
    }
    Err(errors::port_taken(tunnel, Some(other)))
}

/// Ends the supervisor on `port`, if there is one.
fn stop_supervisor(files: &TunnelFiles, port: u16) -> io::Result<()> {
    let running = files.running();
    files.remove_record()?;
    if files.is_locked() {
        // The supervisor sleeps until a connection arrives, and then looks for its record.
        port::is_listening(port);
    }
    if wait_for_release(files) {
        return Ok(());
    }
    running.into_iter().for_each(|it| process::kill(it.record.process_id));
    if wait_for_release(files) { Ok(()) } else { Err(io::Error::other("it does not respond")) }
}

/// Waits for the tunnel's lock to be released. Returns false on timeout.
fn wait_for_release(files: &TunnelFiles) -> bool {
    let started = Instant::now();
    while files.is_locked() {
        if started.elapsed() > RELEASE_TIMEOUT {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}
