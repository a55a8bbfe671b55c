//! Finds and runs external programs, such as a `credential_process`. They run without a shell, with
//! a timeout, and with a limit on the size of their output.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;
use zeroize::Zeroizing;

use super::files::{KIB, MIB};
use super::terminal::{self, Terminal};
use super::{Env, locked, text};

const MAX_STDOUT: u64 = MIB;
const MAX_STDERR: u64 = 4 * KIB;
/// How often the timeout and the output limit are checked while the program runs. The program's
/// exit is noticed immediately.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct ProgramOutput {
    pub status: ExitStatus,
    pub stdout: String,
    /// The beginning of the program's stderr. Empty if the program succeeded, or if its stderr went
    /// to a terminal.
    pub stderr: String,
}

/// Runs the command `words` to completion. The child's stdin is `terminal`, or else empty. It never
/// inherits our stdin, which may carry data meant for our caller, such as kubectl.
pub fn run(
    words: &[String],
    env: &Env,
    terminal: Option<Terminal>,
    timeout: Duration,
) -> io::Result<ProgramOutput> {
    let (program, arguments) = words.split_first().ok_or(ErrorKind::InvalidInput)?;
    let (stdin, stderr) = match terminal {
        Some(terminal) => terminal.into_stdio(),
        None if terminal::stderr_is_terminal() => (Stdio::null(), Stdio::inherit()),
        None => (Stdio::null(), Stdio::piped()),
    };
    let mut command = Command::new(program_path(program, env));
    command.args(arguments).env_clear().envs(env.iter());
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(stderr).spawn()?;
    wait_for_output(&mut child, timeout).inspect_err(|_| {
        let _ = child.kill();
        let _ = child.wait();
    })
}

/// Expands a leading `~` in `program`, and looks it up on PATH. We do the lookup ourselves because
/// Windows would miss the `.cmd` files that npm and pip install, and because on Unix the standard
/// library avoids a slow fork only if it is given a path.
pub fn program_path(program: &str, env: &Env) -> PathBuf {
    let path = if program.starts_with('~') { env.expand_path(program) } else { program.into() };
    find(&path, env).unwrap_or(path)
}

/// Finds a program, by its path or on `env`'s PATH.
pub fn find(program: impl AsRef<OsStr>, env: &Env) -> Option<PathBuf> {
    let folder = std::env::current_dir().unwrap_or_default();
    let mut names = file_names(program.as_ref(), env).into_iter();
    names.find_map(|name| which::which_in(name, env.raw("PATH"), &folder).ok())
}

/// The file names that `program` may have, in the order in which kubectl would try them.
pub fn file_names(program: &OsStr, env: &Env) -> Vec<OsString> {
    // Desktop programs may start us without PATHEXT. This default is the one that Go uses.
    let extensions = env.get("PATHEXT").unwrap_or(".com;.exe;.bat;.cmd").to_lowercase();
    let extensions = extensions.split(';').filter(|_| cfg!(windows));
    // The name without an extension comes last, because npm installs a Unix shell script of that
    // name beside the `.cmd` file.
    let with_extension = |extension: &str| [program, extension.as_ref()].join(OsStr::new(""));
    extensions.chain([""]).map(with_extension).collect()
}

fn wait_for_output(child: &mut Child, timeout: Duration) -> io::Result<ProgramOutput> {
    let started = Instant::now();
    let stdout = Capture::start(child.stdout.take(), MAX_STDOUT + 1)?;
    let stderr = Capture::start(child.stderr.take(), MAX_STDERR)?;
    let status = loop {
        match child.wait_timeout(POLL_INTERVAL)? {
            Some(status) => break status,
            None if locked(&stdout.captured).len() as u64 > MAX_STDOUT => {
                return Err(output_too_large());
            }
            None if started.elapsed() > timeout => {
                let message = format!("it did not finish in {} s", timeout.as_secs());
                return Err(io::Error::new(ErrorKind::TimedOut, message));
            }
            None => {}
        }
    };
    let stdout = Some(stdout.finish()).filter(|bytes| bytes.len() as u64 <= MAX_STDOUT);
    let stderr = if status.success() { Vec::new() } else { stderr.finish() };
    Ok(ProgramOutput {
        status,
        stdout: text::decode(stdout.ok_or_else(output_too_large)?),
        stderr: text::decode(stderr),
    })
}

fn output_too_large() -> io::Error {
    io::Error::other(format!("its output is larger than the limit of {} MiB", MAX_STDOUT / MIB))
}

/// Captures the beginning of a stream on a background thread. The rest is read and discarded, so
/// that the writer never blocks. Existing libraries wait for the end of the stream instead, which
/// never comes if the program leaves behind an agent process that holds the stream open.
struct Capture {
    captured: Arc<Mutex<Vec<u8>>>,
    /// This channel disconnects when the stream ends.
    ended: Receiver<()>,
}

impl Capture {
    fn start(stream: Option<impl Read + Send + 'static>, limit: u64) -> io::Result<Self> {
        let (captured, (alive, ended)) = (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel());
        if let Some(mut stream) = stream {
            let captured = captured.clone();
            std::thread::Builder::new().spawn(move || {
                let (_alive, mut chunk) = (alive, Zeroizing::new([0; 8192]));
                let mut beginning = stream.by_ref().take(limit);
                while let Ok(length @ 1..) = beginning.read(&mut *chunk) {
                    locked(&captured).extend_from_slice(&chunk[..length]);
                }
                let _ = io::copy(&mut stream, &mut io::sink());
            })?;
        }
        Ok(Self { captured, ended })
    }

    /// Returns the captured bytes, after waiting up to a second for the stream to end. Call it
    /// after the program has exited.
    fn finish(self) -> Vec<u8> {
        let _ = self.ended.recv_timeout(Duration::from_secs(1));
        std::mem::take(&mut locked(&self.captured))
    }
}
