//! Starts a second eks-token that outlives this one, such as a tunnel's supervisor.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

use super::Env;

/// Returns the command that runs this program with `arguments` and `env`. It has none of our
/// streams: if it kept one of our caller's pipes open, the reader of that pipe would hang.
pub fn command(arguments: &[&str], env: &Env) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).env_clear().envs(env.iter());
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

/// Starts a [`command`] and sends it `request`. The request travels over stdin, because it may hold
/// secrets, and every user of the machine can read a command line.
pub fn start(command: &mut Command, request: &impl Serialize) -> io::Result<Child> {
    let request = Zeroizing::new(serde_json::to_vec(request)?);
    let mut child = spawn(command)?;
    child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&request)?;
    Ok(child)
}

/// In the started process, reads the request. On Unix, the process also becomes the leader of a new
/// session and process group. The session has no terminal, so Ctrl-C does not reach the process,
/// and nothing that it runs can prompt.
pub fn receive<T: DeserializeOwned>() -> io::Result<T> {
    #[cfg(unix)]
    rustix::process::setsid()?;
    // serde's error message is discarded, because it could quote a secret.
    serde_json::from_reader(io::stdin().lock()).map_err(|_| io::ErrorKind::InvalidData.into())
}

#[cfg(unix)]
fn spawn(command: &mut Command) -> io::Result<Child> {
    close_fds::set_fds_cloexec(3, &[]);
    command.spawn()
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "std passes on every handle that we inherited")]
fn spawn(command: &mut Command) -> io::Result<Child> {
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW};

    for stream in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: this changes a flag on our own handle, and merely fails if the handle is absent.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    // `CREATE_NO_WINDOW` gives the process its own hidden console, which our Ctrl-C does not reach.
    // With no console at all, each program that it starts would open a window. The process also
    // leaves our caller's job, which would end it along with the caller. Some jobs forbid leaving,
    // so the second attempt stays in the job.
    let outside_the_job = command.creation_flags(CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB);
    outside_the_job.spawn().or_else(|_| command.creation_flags(CREATE_NO_WINDOW).spawn())
}
