//! Opens a tunnel for `get`: keeps a running one alive, or starts a supervisor and waits until the
//! cluster answers through it.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::command::polling_interval;
use super::failure::Attempt;
use super::files::{CommandState, RunningTunnel, TunnelFiles};
use super::port::{self, ANSWER_TIMEOUT};
use super::stop::{make_room, stop};
use super::supervisor::StartRequest;
use super::{ATTENDED_START_TIMEOUT, START_TIMEOUT, Tunnel, errors, idle_time, log, provenance};
use crate::auth::caller::Caller;
use crate::auth::sessions::Session;
use crate::auth::sign_in::check_not_signed_out;
use crate::error::{Error, Result};
use crate::system::{System, parent, terminal};

/// How long a user at a terminal waits before being told why.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// How much longer than its supervisor `get` waits for a start, so that the supervisor can finish
/// its last attempt and record the failure.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(8);

/// Returns whether the tunnel is open, and if so keeps it open for as long as a new token lasts.
/// This sends nothing: if the command has stopped working, the supervisor replaces it while the
/// client's connection waits.
pub fn keep_open(tunnel: &Tunnel, system: &System) -> bool {
    let Some(files) = TunnelFiles::find(&system.env, tunnel.port) else { return false };
    let is_open =
        matches!(running(tunnel, &files).map(|it| it.state), Some(CommandState::Listening(_)));
    if is_open {
        let _ = files.extend_lease(idle_time(system));
    }
    is_open
}

fn running(tunnel: &Tunnel, files: &TunnelFiles) -> Option<RunningTunnel> {
    files.running().filter(|it| it.record.tunnel.has_same_endpoints(tunnel))
}

pub struct TunnelOpener<'a> {
    pub tunnel: &'a Tunnel,
    /// The identity that the command acts as, if it has to be started.
    pub caller: &'a Caller,
    /// Whether `get` was run by a Kubernetes client, which repeats it after a failure.
    pub is_for_a_client: bool,
    /// Returns the `tunnel start` command for this tunnel, if it can be found.
    pub start_command: &'a dyn Fn() -> Option<String>,
}

impl TunnelOpener<'_> {
    /// Returns once the cluster answers on the tunnel's port. `session` holds the caller's
    /// credentials, if they are at hand.
    pub fn open(&self, session: Option<Session>) -> Result<()> {
        let (tunnel, system) = (self.tunnel, self.caller.system());
        if keep_open(tunnel, system) || self.is_opened_by_another_program() {
            return Ok(());
        }
        let files = TunnelFiles::prepare(&system.env, tunnel.port)
            .map_err(|cause| errors::cannot_supervise(tunnel, &cause))?;
        let is_attended = terminal::stderr_is_terminal();
        let timeout = if is_attended { ATTENDED_START_TIMEOUT } else { START_TIMEOUT };
        self.start_if_needed(&files, StartRequest::new(tunnel, self.caller, session, timeout))?;
        self.wait(&files, system.clock.timeout(timeout) + TIMEOUT_MARGIN, is_attended)
    }

    /// Whether a TLS server answers on the port without us, as through an ssh that the user has
    /// run. It is safe to use, because the client checks the certificate before it sends a token.
    fn is_opened_by_another_program(&self) -> bool {
        let (Tunnel { port, host, .. }, System { env, log, .. }) =
            (self.tunnel, self.caller.system());
        let is_ours = TunnelFiles::find(env, *port).is_some_and(|files| files.is_locked());
        let answers = !is_ours && port::ask(*port, host, ANSWER_TIMEOUT).is_ok();
        if answers {
            log.note(format_args!("another program has port {port}, and a server answers there"));
        }
        answers
    }

    /// Starts a supervisor, unless the running one has a command. A supervisor whose command has
    /// ended is replaced, so that the next command gets this caller's environment and identity.
    fn start_if_needed(&self, files: &TunnelFiles, request: StartRequest) -> Result<()> {
        let (tunnel, system) = (self.tunnel, self.caller.system());
        let failed = |cause| errors::cannot_supervise(tunnel, &cause);
        let lock = files.lock_start_and_stop().map_err(failed)?;
        if running(tunnel, files)
            .is_some_and(|it| it.state != CommandState::Ended || it.record.is_in_foreground)
        {
            return Ok(());
        }
        let identity = self.caller.identity()?;
        let attempt = Attempt { tunnel: tunnel.clone(), identity: identity.key() };
        if files.failure().is_some_and(|it| it.pauses(&attempt, system.clock.now())) {
            return Err(self.failure(files, &[]));
        }
        make_room(tunnel, files)?;

        system.log.note(format_args!("starting {} for port {}", tunnel.program(), tunnel.port));
        let (mut supervisor, started) =
            (request.spawn(&system.env, files).map_err(failed)?, Instant::now());
        while !files.has_record() && supervisor.try_wait().map_err(failed)?.is_none() {
            if started.elapsed() > START_TIMEOUT {
                return supervisor.kill().map_err(failed);
            }
            sleep(polling_interval(started));
        }
        drop(lock);
        // A `logout` that ran before the tunnel's record was written could not see the tunnel, so
        // stop the tunnel here in that case.
        check_not_signed_out(system, &provenance(&identity))
            .or_else(|error| files.running().iter().try_for_each(stop).and(Err(error)))
    }

    /// Waits for the command to start.
    fn wait(&self, files: &TunnelFiles, timeout: Duration, is_attended: bool) -> Result<()> {
        let (tunnel, started, mut shown_lines) = (self.tunnel, Instant::now(), None);
        while let Some(running) = running(tunnel, files) {
            match running.state {
                CommandState::Listening(_) => {
                    let _ = files.extend_lease(idle_time(self.caller.system()));
                    return Ok(());
                }
                CommandState::Starting => {}
                // `tunnel start` runs its command again for a connection, which we make here so
                // that the client's own does not time out while the user answers a prompt.
                CommandState::Ended if running.record.is_in_foreground => {
                    let _ = port::ask(tunnel.port, &tunnel.host, Duration::from_millis(200));
                }
                CommandState::Ended => break,
            }
            if started.elapsed() > timeout {
                return Err(errors::still_starting(tunnel));
            }
            if is_attended && started.elapsed() > QUIET_WAIT {
                self.show_progress(&running, &mut shown_lines);
            }
            sleep(polling_interval(started));
        }
        Err(self.failure(files, &shown_lines.unwrap_or_default()))
    }

    /// Shows the command's lines that are not yet in `shown_lines`. The first time, when that is
    /// `None`, this also says what we are waiting for.
    fn show_progress(&self, running: &RunningTunnel, shown_lines: &mut Option<Vec<String>>) {
        let (log, RunningTunnel { record, files, .. }) = (&self.caller.system().log, running);
        if shown_lines.is_none() {
            let (program, cluster) = (record.tunnel.program(), &self.tunnel.cluster);
            log.tell(format_args!("Waiting for {program} to open the tunnel to {cluster}."));
            if record.is_in_foreground {
                log.tell(format_args!("It may be asking for something where `tunnel start` runs."));
            }
        }
        let shown_lines = shown_lines.get_or_insert_default();
        for line in log::last_lines(&files.log()) {
            if !shown_lines.contains(&line) {
                log.tell(format_args!("  | {line}"));
                shown_lines.push(line);
            }
        }
    }

    /// Returns the error for a start that has failed. kubectl runs `get` five times before it gives
    /// up, so a client gets the details only once.
    fn failure(&self, files: &TunnelFiles, shown_lines: &[String]) -> Error {
        let system = self.caller.system();
        let client =
            parent::id(&system.env).filter(|_| self.is_for_a_client && files.failure().is_some());
        if client.is_some_and(|client| !files.note_failure_shown(client)) {
            return errors::still_failing(self.tunnel);
        }
        errors::start_failed(
            self.tunnel,
            files,
            shown_lines,
            (self.start_command)(),
            system.clock.now(),
        )
    }
}
