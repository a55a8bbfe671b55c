//! The process that looks after one tunnel. It keeps the deadline for starting, so that nothing is
//! left behind even if the `get` that started it has been interrupted.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::files::{NotStarted, RunningTunnel, StartFailure, TunnelFiles};
use super::log::TunnelLog;
use super::process::{self, ProcessGroup};
use super::{START_TIMEOUT, StartRequest, Tunnel, port};
use crate::system::{Env, System, child, private, signals};

/// The arguments that make eks-token a supervisor. They are for no person, so no help lists them.
pub const ARGUMENTS: [&str; 2] = ["tunnel", "supervise"];

/// How often it looks whether it should stop. The command's exit is noticed at once.
const CHECK_EVERY: Duration = Duration::from_millis(200);
/// How long the command's processes have to end by themselves.
const GRACE: Duration = Duration::from_millis(500);
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// Starts a supervisor, whose command gets `env`.
pub(super) fn spawn(request: &StartRequest, env: &Env, files: &TunnelFiles) -> io::Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(ARGUMENTS).env_clear().envs(env.iter());
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(private::append(&files.log())?);
    // The tunnel serves callers in every folder, and must not keep the first one's in use.
    if let Some(home) = env.home().filter(|home| home.is_dir()) {
        command.current_dir(home);
    }
    let mut supervisor = process::spawn_detached(&mut command)?;
    let mut stdin = supervisor.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    stdin.write_all(&serde_json::to_vec(request)?)?;
    Ok(supervisor)
}

pub fn run(system: &System) -> io::Result<()> {
    let request: StartRequest = serde_json::from_reader(io::stdin().lock())?;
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
    // The signal that asks the group to end reaches us too.
    let _signals = signals::defer();
    forwarder.into_iter().for_each(|forwarder| forwarder.end(&group));
    let failure = why.map(|why| StartFailure { tunnel, time: system.clock.now(), why });
    let told = failure.map_or(Ok(()), |failure| files.write_failure(&failure));
    let outcome = files.remove_record().and(told);
    group.kill();
    outcome
}

/// The user's command, while it runs.
struct Forwarder {
    child: Child,
    /// Disconnects when the command no longer runs.
    ended: Receiver<()>,
    log: Arc<TunnelLog>,
    /// Disconnects when all that its processes have written has been read.
    logged: Receiver<()>,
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
        let logged = in_background(move || shared_log.keep(output))?;
        let child = Command::new(child::program_path(program, env))
            .args(arguments)
            .stdin(group.stdin(lock)?)
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        Ok(Self { ended: in_background(process::watcher(&child)?)?, child, log, logged })
    }

    /// Returns when the tunnel is over, with the reason if it never answered.
    fn watch(
        &mut self,
        tunnel: &Tunnel,
        files: &TunnelFiles,
        system: &System,
    ) -> Option<NotStarted> {
        let (started, mut has_answered) = (Instant::now(), false);
        while self.ended.recv_timeout(CHECK_EVERY) == Err(RecvTimeoutError::Timeout) {
            if !files.has_record() {
                return None;
            }
            has_answered = has_answered || files.answered().is_some();
            if !has_answered && started.elapsed() > system.clock.timeout(START_TIMEOUT) {
                // Whoever was waiting for it may have left.
                if port::ask(tunnel, LAST_CHANCE).is_err() {
                    return Some(NotStarted::NeverAnswered);
                }
                has_answered = true;
                let _ = files.write_answered(system.clock.now());
            }
        }
        if has_answered || files.answered().is_some() {
            // From this moment no caller may count on the tunnel.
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
        let _ = self.logged.recv_timeout(GRACE);
        let _ = self.child.kill();
        let _ = self.child.wait();
        self.log.finish();
    }
}

/// The channel disconnects when `work` is done.
fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<Receiver<()>> {
    let (alive, done) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let _alive = alive;
        work();
    })?;
    Ok(done)
}
