//! Runs a helper program: no shell, a deadline, and a limit on what it prints.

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
const KEPT_STDERR: u64 = 4 * KIB;
/// How often the limits are checked while the program runs. Its exit is noticed at once.
const CHECK_EVERY: Duration = Duration::from_millis(50);

pub struct ProgramOutput {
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
    collect(&mut child, timeout).inspect_err(|_| {
        let _ = child.kill();
        let _ = child.wait();
    })
}

/// Expands a leading `~`, and looks the program up. Windows by itself would miss the `.cmd` files
/// that npm and pip install, and on Unix only a program with a path is started without a slow fork.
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

/// The names that a program's file may have, in the order in which kubectl would try them.
pub fn file_names(program: &OsStr, env: &Env) -> Vec<OsString> {
    // Desktop programs may start us without PATHEXT. Go then assumes this list.
    let extensions = env.get("PATHEXT").unwrap_or(".com;.exe;.bat;.cmd").to_lowercase();
    let extensions = extensions.split(';').filter(|_| cfg!(windows));
    // The bare name comes last, because npm puts a Unix script of that name beside the `.cmd`.
    let with = |extension: &str| [program, extension.as_ref()].join(OsStr::new(""));
    extensions.chain([""]).map(with).collect()
}

fn collect(child: &mut Child, timeout: Duration) -> io::Result<ProgramOutput> {
    let started = Instant::now();
    let stdout = Capture::start(child.stdout.take(), MAX_STDOUT + 1)?;
    let stderr = Capture::start(child.stderr.take(), KEPT_STDERR)?;
    let status = loop {
        match child.wait_timeout(CHECK_EVERY)? {
            Some(status) => break status,
            None if locked(&stdout.kept).len() as u64 > MAX_STDOUT => return Err(too_much()),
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
        stdout: text::decode(stdout.ok_or_else(too_much)?),
        stderr: text::decode(stderr),
    })
}

fn too_much() -> io::Error {
    io::Error::other(format!("its output is larger than the limit of {} MiB", MAX_STDOUT / MIB))
}

/// The beginning of a stream, read in the background. The rest is discarded, so that its writer
/// never blocks. Libraries read to the end instead, which never comes if the program has left an
/// agent running that holds the stream open.
struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    /// Disconnects at the stream's end.
    ended: Receiver<()>,
}

impl Capture {
    fn start(stream: Option<impl Read + Send + 'static>, limit: u64) -> io::Result<Self> {
        let (kept, (alive, ended)) = (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel());
        if let Some(mut stream) = stream {
            let kept = kept.clone();
            std::thread::Builder::new().spawn(move || {
                let (_alive, mut chunk) = (alive, Zeroizing::new([0; 8192]));
                let mut beginning = stream.by_ref().take(limit);
                while let Ok(length @ 1..) = beginning.read(&mut *chunk) {
                    locked(&kept).extend_from_slice(&chunk[..length]);
                }
                let _ = io::copy(&mut stream, &mut io::sink());
            })?;
        }
        Ok(Self { kept, ended })
    }

    /// Call once the program has exited.
    fn finish(self) -> Vec<u8> {
        let _ = self.ended.recv_timeout(Duration::from_secs(1));
        std::mem::take(&mut locked(&self.kept))
    }
}
