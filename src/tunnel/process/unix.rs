//! Process control for tunnels on Unix, where a command and its children form one process group.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigSet, Signal::SIGTTOU};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, getpgrp, getpid, kill_process, kill_process_group, waitid,
};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

/// Waits for the end of its input, and then kills its own process group. The input is a pipe from
/// the supervisor, so the command cannot outlive even a supervisor that is killed.
const WATCHDOG: &str = "read -r line; kill -s KILL 0";

/// A command and every process that it starts.
pub struct ProcessGroup {
    /// The group's leader. The group's ID cannot be reused until we have waited for it.
    watchdog: Child,
    /// The terminal, while this group is in its foreground.
    terminal: Option<File>,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().process_group(0);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { watchdog: watchdog.spawn()?, terminal: None })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.watchdog)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id().as_raw_nonzero().get()).spawn()
    }

    /// Puts the group in the foreground of our terminal, where alone its processes can prompt.
    pub fn lend_terminal(&mut self) -> io::Result<()> {
        let terminal = File::open("/dev/tty")?;
        tcsetpgrp(&terminal, self.id())?;
        self.terminal = Some(terminal);
        Ok(())
    }

    pub fn take_terminal_back(&mut self) {
        let lent = self.terminal.take().filter(|it| tcgetpgrp(it) == Ok(self.id()));
        // We are in the background now, so this call would suspend us unless SIGTTOU is blocked.
        let blocked = SigSet::from(SIGTTOU);
        if let Some(terminal) = lent
            && blocked.thread_block().is_ok()
        {
            let _ = tcsetpgrp(terminal, getpgrp());
            let _ = blocked.thread_unblock();
        }
    }

    /// If the user has pressed Ctrl-C while the group had the terminal, sends that signal to this
    /// process too, and returns true. The `command` may ignore it, but the watchdog does not.
    pub fn pass_on_interrupt(&self, command: &Child) -> bool {
        let exited = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let was_interrupted = |id| {
            let status = waitid(WaitId::Pid(id), exited).ok().flatten();
            status.and_then(|it| it.terminating_signal()) == Some(Signal::INT.as_raw())
        };
        self.terminal.is_some()
            && [self.id(), Pid::from_child(command)].into_iter().any(was_interrupted)
            && kill_process(getpid(), Signal::INT).is_ok()
    }

    /// Asks the group's processes to exit by sending SIGINT, as Ctrl-C does, and returns true. On
    /// SIGTERM, the Session Manager plugin would leave its session open.
    pub fn ask_to_end(&self) -> bool {
        for signal in [Signal::INT, Signal::CONT] {
            let _ = kill_process_group(self.id(), signal);
        }
        true
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.take_terminal_back();
        let _ = kill_process_group(self.id(), Signal::KILL);
        let _ = self.watchdog.wait();
    }
}

/// Returns the two ends of a command's stderr. It is a pseudo-terminal if one can be had, because
/// ssh asks for a security key to be touched only if its stderr is a terminal. This is nobody's
/// controlling terminal, so no prompt can wait on it.
pub fn stderr_channel() -> io::Result<(impl Read + Send + 'static, Stdio)> {
    let pipe = |_| io::pipe().map(|(reader, writer)| (reader.into(), writer.into()));
    let (reader, writer) = pseudo_terminal().or_else(pipe)?;
    Ok((File::from(reader), writer.into()))
}

fn pseudo_terminal() -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    let reader = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&reader, FdFlags::CLOEXEC)?;
    pty::grantpt(&reader)?;
    pty::unlockpt(&reader)?;
    let flags = OFlags::WRONLY | OFlags::NOCTTY | OFlags::CLOEXEC;
    let writer = rustix::fs::open(pty::ptsname(&reader, Vec::new())?, flags, Mode::empty())?;
    Ok((reader, writer))
}

/// Returns a function that blocks until `child` exits or is suspended. A suspended command forwards
/// nothing, so it counts as ended.
pub fn watcher(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let id = Pid::from_child(child);
    let changes = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    Ok(move || {
        let _ = retry_on_intr(|| waitid(WaitId::Pid(id), changes));
    })
}

/// Kills a supervisor that does not respond. Call this only while it still holds its lock, because
/// otherwise the process ID may have been reused.
pub fn kill(supervisor: u32) {
    let id = i32::try_from(supervisor).ok().and_then(Pid::from_raw);
    let _ = id.map(|id| kill_process(id, Signal::KILL));
}
