//! The supervisor: a background process that runs and monitors one tunnel's command. It enforces
//! the start timeout itself, so that no process is left behind even if the `get` that started it is
//! interrupted.

use std::fs::File;
use std::io;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::files::{NotStarted, RunningTunnel, StartFailure, TunnelFiles};
use super::log::TunnelLog;
use super::process::{self, ProcessGroup};
use super::{START_TIMEOUT, StartRequest, Tunnel, port};
use crate::system::{Env, System, child, detached, private, signals};

/// The arguments that run eks-token as a supervisor. They are internal, so the help does not list
/// them.
pub const ARGUMENTS: [&str; 2] = ["tunnel", "supervise"];

/// How often the supervisor checks whether it should stop. The command's exit is noticed
/// immediately.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// How long the command's processes are given to exit before they are killed.
const GRACE_PERIOD: Duration = Duration::from_millis(500);
/// The timeout of the supervisor's own probe, which it makes before it gives up on a start.
const FINAL_PROBE_TIMEOUT: Duration = Duration::from_secs(1);

/// Starts a supervisor process. The tunnel's command inherits `env` from it.
pub(super) fn spawn(request: &StartRequest, env: &Env, files: &TunnelFiles) -> io::Result<Child> {
    let mut command = detached::command(&ARGUMENTS, env)?;
    command.stderr(private::append(&files.log())?);
    // The tunnel outlives its first caller, so it must not keep that caller's working directory in
    // use.
    if let Some(home) = env.home().filter(|home| home.is_dir()) {
        command.current_dir(home);
    }
    detached::start(&mut command, request)
}

/// The supervisor's main function. It reads a [`StartRequest`] from stdin, and runs the tunnel's
/// command until the tunnel ends. It then kills all of the tunnel's processes, including itself.
pub fn run(system: &System) -> io::Result<()> {
    let request: StartRequest = detached::receive()?;
    let files = TunnelFiles::prepare(&system.env, request.tunnel.port)?;
    let lock = files.lock()?;
    let group = ProcessGroup::lead()?;
    let tunnel = request.tunnel.clone();
    let (started, process_id) = (system.clock.now(), std::process::id());
    files.write_record(&RunningTunnel { request, started, process_id })?;

    let mut forwarder = Forwarder::start(&tunnel, &group, &lock, &files, &system.env);
    let why = match &mut forwarder {
        Ok(forwarder) => forwarder.watch(&tunnel, &files, system),
        Err(cause) => Some(NotStarted::CannotRun(cause.to_string())),
    };
    // The supervisor is in the process group that it is about to signal, and must survive that
    // signal to finish cleaning up.
    let _signals = signals::defer();
    forwarder.into_iter().for_each(|forwarder| forwarder.end(&group));
    let failure = why.map(|why| StartFailure { tunnel, time: system.clock.now(), why });
    let failure_written = failure.map_or(Ok(()), |failure| files.write_failure(&failure));
    let outcome = files.remove_record().and(failure_written);
    group.kill();
    outcome
}

/// The user's port-forwarding command, while it runs.
struct Forwarder {
    child: Child,
    /// This channel disconnects when the command exits or is suspended.
    ended: Receiver<()>,
    log: Arc<TunnelLog>,
    /// This channel disconnects when all the output of the command's processes has been read.
    output_ended: Receiver<()>,
}

impl Forwarder {
    fn start(
        tunnel: &Tunnel,
        group: &ProcessGroup,
        lock: &File,
        files: &TunnelFiles,
        env: &Env,
    ) -> io::Result<Self> {
        let (program, arguments) = tunnel.words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let (log, (output, writer)) = (Arc::new(TunnelLog::open(files.log(), env)?), io::pipe()?);
        let shared_log = log.clone();
        let output_ended = in_background(move || shared_log.copy_from(output))?;
        let child = Command::new(child::program_path(program, env))
            .args(arguments)
            .stdin(group.stdin(lock)?)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        Ok(Self { ended: in_background(process::watcher(&child)?)?, child, log, output_ended })
    }

    /// Blocks until the tunnel ends. Returns the reason if it failed to start, and `None` if the
    /// cluster answered at some point or the tunnel was told to stop.
    fn watch(
        &mut self,
        tunnel: &Tunnel,
        files: &TunnelFiles,
        system: &System,
    ) -> Option<NotStarted> {
        let (started, mut has_answered) = (Instant::now(), false);
        while self.ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if !files.has_record() {
                return None;
            }
            has_answered = has_answered || files.last_answered().is_some();
            if !has_answered && started.elapsed() > system.clock.timeout(START_TIMEOUT) {
                // The `get` that was probing the port may have exited, so probe once more before
                // giving up.
                if port::ask(tunnel, FINAL_PROBE_TIMEOUT).is_err() {
                    return Some(NotStarted::NeverAnswered);
                }
                has_answered = true;
                let _ = files.write_answered(system.clock.now());
            }
        }
        if has_answered || files.last_answered().is_some() {
            // Remove the record immediately, so that no caller relies on the dead tunnel.
            let _ = files.remove_record();
            return None;
        }
        Some(match self.child.try_wait() {
            Ok(Some(status)) if status.success() => NotStarted::Finished,
            Ok(Some(status)) => NotStarted::Failed(status.to_string()),
            Ok(None) | Err(_) => NotStarted::Failed("it was suspended".into()),
        })
    }

    fn end(mut self, group: &ProcessGroup) {
        group.ask_to_end();
        let _ = self.output_ended.recv_timeout(GRACE_PERIOD);
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.log.finish();
    }
}

/// Runs `work` on a new thread. The returned channel disconnects when `work` is done.
fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<Receiver<()>> {
    let (alive, done) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let _alive = alive;
        work();
    })?;
    Ok(done)
}
