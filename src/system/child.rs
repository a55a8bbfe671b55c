//! Runs a helper program: no shell, a deadline, and a limit on what it prints.

use std::io::{self, ErrorKind, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::files::{self, KIB, MIB};
use super::terminal::{self, Terminal};
use super::{Env, text};

const MAX_STDOUT: u64 = MIB;
const KEPT_STDERR: u64 = 4 * KIB;

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    /// Empty if it went to a terminal.
    pub stderr: String,
}

/// Our own stdin may be the caller's data, so the child gets `terminal` or nothing.
pub fn run(
    words: &[String],
    env: &Env,
    terminal: Option<Terminal>,
    patience: Duration,
) -> io::Result<Output> {
    let (program, arguments) = words.split_first().ok_or(ErrorKind::InvalidInput)?;
    let (stdin, stderr) = match terminal {
        Some(terminal) => terminal.into_stdio(),
        None if terminal::stderr_is_terminal() => (Stdio::null(), Stdio::inherit()),
        None => (Stdio::null(), Stdio::piped()),
    };
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter());
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(stderr).spawn()?;
    collect(&mut child, patience).inspect_err(|_| {
        let _ = child.kill();
        let _ = child.wait();
    })
}

fn collect(child: &mut Child, patience: Duration) -> io::Result<Output> {
    let deadline = Instant::now() + patience;
    let left = || deadline.saturating_duration_since(Instant::now());
    let too_slow = || {
        io::Error::new(
            ErrorKind::TimedOut,
            format!("it did not finish in {} s", patience.as_secs()),
        )
    };

    let stdout = child.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
    let stdout = in_background(move || files::read_stream(stdout, MAX_STDOUT));
    let stderr = child.stderr.take().map(|mut stderr| {
        in_background(move || {
            let mut kept = Vec::new();
            let _ = stderr.by_ref().take(KEPT_STDERR).read_to_end(&mut kept);
            let _ = io::copy(&mut stderr, &mut io::sink());
            kept
        })
    });

    let stdout = stdout.recv_timeout(left()).map_err(|_| too_slow())?;
    let stdout = stdout.map_err(|cause| {
        io::Error::new(cause.kind(), format!("cannot read its output: {cause}"))
    })?;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if left().is_zero() => return Err(too_slow()),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    };
    // An agent that the helper left running may hold stderr open for good.
    let stderr = stderr
        .filter(|_| !status.success())
        .and_then(|stderr| stderr.recv_timeout(Duration::from_secs(1)).ok());
    Ok(Output {
        status,
        stdout: text::decode(stdout),
        stderr: text::decode(stderr.unwrap_or_default()),
    })
}

fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()).is_ok());
    receiver
}
