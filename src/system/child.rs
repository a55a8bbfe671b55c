//! Runs a helper program: no shell, a deadline, and a limit on what it prints.

use std::io::{self, ErrorKind, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::files::{KIB, MIB};
use super::terminal::{self, Terminal};
use super::{Env, locked, text};

const MAX_STDOUT: u64 = MIB;
const KEPT_STDERR: u64 = 4 * KIB;
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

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
    let started = Instant::now();
    let stdout = Capture::start(child.stdout.take(), MAX_STDOUT + 1);
    let stderr = Capture::start(child.stderr.take(), KEPT_STDERR);
    let status = loop {
        let status = child.try_wait()?;
        if stdout.bytes().len() as u64 > MAX_STDOUT {
            return Err(too_much());
        }
        match status {
            Some(status) => break status,
            None if started.elapsed() > patience => {
                let message = format!("it did not finish in {} s", patience.as_secs());
                return Err(io::Error::new(ErrorKind::TimedOut, message));
            }
            None => {
                std::thread::sleep((started.elapsed() / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE))
            }
        }
    };
    let stdout = Some(stdout.finish()).filter(|bytes| bytes.len() as u64 <= MAX_STDOUT);
    let stderr = if status.success() { Vec::new() } else { stderr.finish() };
    Ok(Output {
        status,
        stdout: text::decode(stdout.ok_or_else(too_much)?),
        stderr: text::decode(stderr),
    })
}

fn too_much() -> io::Error {
    io::Error::other(format!("its output is larger than the limit of {} MiB", MAX_STDOUT / MIB))
}

/// The beginning of a stream, read in the background. The rest is discarded, so that its writer never blocks.
struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    /// Disconnects at the stream's end.
    ended: Receiver<()>,
}

impl Capture {
    fn start(stream: Option<impl Read + Send + 'static>, limit: u64) -> Self {
        let (kept, (alive, ended)) = (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel());
        if let Some(mut stream) = stream {
            let kept = kept.clone();
            std::thread::spawn(move || {
                let (_alive, mut chunk) = (alive, [0; 8192]);
                let mut beginning = stream.by_ref().take(limit);
                while let Ok(length @ 1..) = beginning.read(&mut chunk) {
                    locked(&kept).extend_from_slice(&chunk[..length]);
                }
                let _ = io::copy(&mut stream, &mut io::sink());
            });
        }
        Self { kept, ended }
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        locked(&self.kept)
    }

    /// Call once the child has exited. An agent that it left running may hold the stream open for good.
    fn finish(self) -> Vec<u8> {
        let _ = self.ended.recv_timeout(Duration::from_secs(1));
        std::mem::take(&mut self.bytes())
    }
}
