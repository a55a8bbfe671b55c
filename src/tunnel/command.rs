//! One run of a tunnel's command: its processes, its output, and whether the cluster answers
//! through it.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::failure::NotStarted;
use super::log::TunnelLog;
use super::port::{self, NoAnswer};
use super::process::{self, ProcessGroup};
use super::{START_TIMEOUT, Tunnel};
use crate::system::terminal::Terminal;
use crate::system::{Clock, Env, child, locked};

/// How long the command's processes are given to exit before they are killed.
const GRACE_PERIOD: Duration = Duration::from_millis(500);
/// Where Unix looks for a program if PATH is not set.
const DEFAULT_PATH: &str = "/usr/bin:/bin";

pub struct RunningCommand {
    /// The port on which the command listens.
    pub port: u16,
    /// How many connections are being relayed through the command.
    pub connections: AtomicUsize,
    host: String,
    last_received: Mutex<Instant>,
    has_ended: AtomicBool,
    /// This is `None` once the processes have been ended.
    processes: Mutex<Option<Processes>>,
}

struct Processes {
    group: ProcessGroup,
    child: Child,
    /// This channel disconnects when all the output of the processes has been read.
    output_ended: Receiver<()>,
}

/// Finds the tunnel's program, and returns it with the command's PATH. A desktop client has a short
/// PATH, so we add our own folder and the program's. The AWS CLI looks for the Session Manager
/// plugin on PATH, and the plugin is usually installed beside it.
pub fn locate(tunnel: &Tunnel, env: &Env) -> (PathBuf, Env) {
    let with_folder_of = |program: &Path, env: &Env| {
        let folders = std::env::split_paths(env.raw("PATH").unwrap_or(DEFAULT_PATH.as_ref()));
        let folder = program.parent().filter(|it| it.is_absolute()).map(PathBuf::from);
        env.with(
            std::env::join_paths(folders.chain(folder)).map(|path| (OsString::from("PATH"), path)),
        )
    };
    let env = with_folder_of(&std::env::current_exe().unwrap_or_default(), env);
    let program = match (tunnel.program(), env.home()) {
        // A relative path starts from the folder in which the command runs.
        (path, Some(home))
            if Path::new(path).components().count() > 1 && !path.starts_with('~') =>
        {
            child::program_path(&home.join(path).to_string_lossy(), &env)
        }
        (name, _) => child::program_path(name, &env),
    };
    let env = with_folder_of(&program, &env);
    (program, env)
}

impl RunningCommand {
    /// Starts the command on a free port. With `is_in_foreground`, its output is shown as well as
    /// logged, and it can prompt until the cluster has answered. `on_exit` is called if it exits.
    pub fn spawn(
        tunnel: &Tunnel,
        env: &Env,
        log: &Arc<TunnelLog>,
        is_in_foreground: bool,
        on_exit: impl FnOnce(&Self) + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        let (port, mut group) = (port::for_command(tunnel.port)?, ProcessGroup::new()?);
        let stdin = match is_in_foreground.then(Terminal::open) {
            Some(Ok(terminal)) => group.lend_terminal().map(|()| terminal.into_stdio().0)?,
            _ => Stdio::null(),
        };
        let ((stdout, stdout_writer), (stderr, stderr_writer)) =
            (io::pipe()?, process::stderr_channel()?);
        let (reading, output_ended) = mpsc::channel();
        copy_to_log(stdout, log.clone(), is_in_foreground, reading.clone())?;
        copy_to_log(stderr, log.clone(), is_in_foreground, reading)?;

        let (program, env) = locate(tunnel, env);
        let mut command = Command::new(program);
        command.args(tunnel.words(Some(port)).iter().skip(1)).env_clear().envs(env.iter());
        if let Some(home) = env.home().filter(|home| home.is_dir()) {
            command.current_dir(home);
        }
        let child =
            group.spawn(command.stdin(stdin).stdout(stdout_writer).stderr(stderr_writer))?;
        let wait_for_exit = process::watcher(&child)?;
        let running = Arc::new(Self {
            port,
            connections: AtomicUsize::new(0),
            host: tunnel.host.clone(),
            last_received: Mutex::new(Instant::now()),
            has_ended: AtomicBool::new(false),
            processes: Mutex::new(Some(Processes { group, child, output_ended })),
        });
        let watched = running.clone();
        thread::Builder::new().spawn(move || {
            wait_for_exit();
            watched.has_ended.store(true, SeqCst);
            on_exit(&watched);
        })?;
        Ok(running)
    }

    /// Waits until the cluster answers through the command. The error is `None` if the command was
    /// ended on purpose, by [`Self::end`] or with Ctrl-C.
    pub fn wait_until_ready(
        &self,
        timeout: Duration,
        clock: Clock,
    ) -> Result<(), Option<NotStarted>> {
        let started = Instant::now();
        let mut deadline = started + clock.timeout(timeout);
        loop {
            self.check_still_running()?;
            let Err(why) = port::ask(self.port, &self.host, port::ANSWER_TIMEOUT) else { break };
            // A command that listens has signed in, so it no longer waits for the user.
            if why != NoAnswer::NotListening {
                deadline = deadline.min(Instant::now() + clock.timeout(START_TIMEOUT));
            }
            if Instant::now() > deadline {
                return self.check_still_running().and(Err(Some(NotStarted::NoAnswer(why))));
            }
            thread::sleep(match why {
                NoAnswer::NotListening => polling_interval(started),
                // Each of these attempts reaches the remote end, so make fewer.
                _ => Duration::from_millis(250),
            });
        }
        locked(&self.processes).iter_mut().for_each(|it| it.group.take_terminal_back());
        Ok(())
    }

    fn check_still_running(&self) -> Result<(), Option<NotStarted>> {
        // The order matters: Ctrl-C may be what has made the command exit.
        let has_ended = self.has_ended();
        let mut processes = locked(&self.processes);
        let processes =
            processes.as_mut().filter(|it| !it.group.pass_on_interrupt(&it.child)).ok_or(None)?;
        if !has_ended {
            return Ok(());
        }
        Err(Some(match processes.child.try_wait() {
            Ok(Some(status)) if status.success() => NotStarted::Finished,
            Ok(Some(status)) => NotStarted::Failed(status.to_string()),
            Ok(None) | Err(_) => NotStarted::Failed(
                "it was suspended, as when a background job tries to prompt".into(),
            ),
        }))
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(SeqCst)
    }

    pub fn note_received(&self) {
        *locked(&self.last_received) = Instant::now();
    }

    /// Judges whether the command has stopped working, after one connection has had no answer
    /// `since` that time. That alone proves nothing, so we try a connection of our own, and wait up
    /// to `timeout` for it or for data on any other.
    pub fn is_broken(&self, since: Instant, timeout: Duration) -> bool {
        let has_received = || *locked(&self.last_received) > since;
        if has_received() {
            return false;
        }
        match port::ask(self.port, &self.host, timeout) {
            Ok(()) => false,
            // The remote end is alive, and may still carry the connections that are open.
            Err(NoAnswer::Closed) if self.connections.load(SeqCst) > 0 => false,
            Err(_) => !has_received(),
        }
    }

    /// Ends the command and every process that it has started, and returns once their output is in
    /// the log.
    pub fn end(&self) {
        // The lock is held throughout, so that a second caller also waits for the end.
        let mut processes = locked(&self.processes);
        let Some(Processes { group, mut child, output_ended }) = processes.take() else { return };
        if group.ask_to_end() {
            let _ = output_ended.recv_timeout(GRACE_PERIOD);
        }
        drop(group);
        let _ = child.kill();
        let _ = child.wait();
        let _ = output_ended.recv_timeout(GRACE_PERIOD / 5);
    }
}

/// Returns how long to sleep while waiting for something that began at `started`. The interval is
/// a small part of the wait so far, so it adds little to a quick start or to a slow one.
pub fn polling_interval(started: Instant) -> Duration {
    (started.elapsed() / 32).clamp(Duration::from_millis(1), Duration::from_millis(50))
}

/// `reading` is dropped when `output` ends.
fn copy_to_log(
    output: impl Read + Send + 'static,
    log: Arc<TunnelLog>,
    is_shown: bool,
    reading: Sender<()>,
) -> io::Result<()> {
    let copy = move || {
        let _reading = reading;
        if is_shown {
            log.copy_from(output, io::stderr())
        } else {
            log.copy_from(output, io::sink())
        }
    };
    thread::Builder::new().spawn(copy).map(drop)
}
