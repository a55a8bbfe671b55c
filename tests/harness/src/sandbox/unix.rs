//! Sessions, users, limits, signals and scripts.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::{io, process};

use rustix::process::{Pid, Signal};

use super::{Command, Process, Sandbox, Terminal};

const NOBODY: u32 = 65534;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[track_caller]
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).expect("a changed mode");
}

#[derive(Default)]
pub(super) struct Options {
    terminal: Option<File>,
    user: Option<u32>,
    #[cfg(target_os = "linux")]
    lacks_locks: bool,
}

impl Options {
    pub fn spawn(self, mut command: process::Command) -> io::Result<process::Child> {
        if let Some(id) = self.user {
            command.uid(id).gid(id);
        }
        let enter_session = move || {
            rustix::process::setsid()?;
            // A shell's background job ignores these, and would pass that on.
            for signal in [libc::SIGINT, libc::SIGHUP] {
                // SAFETY: restoring the default action runs no code of ours.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            if let Some(terminal) = &self.terminal {
                rustix::process::ioctl_tiocsctty(terminal)?;
            }
            #[cfg(target_os = "linux")]
            if self.lacks_locks {
                refuse_locks()?;
            }
            Ok(())
        };
        // SAFETY: the closure only makes system calls, which is allowed between fork and exec.
        // std has no stable way to leave the developer's terminal behind.
        unsafe { command.pre_exec(enter_session) };
        command.spawn()
    }
}

/// Has the kernel answer every `flock` with ENOLCK, as some network file systems do.
#[cfg(target_os = "linux")]
fn refuse_locks() -> std::io::Result<()> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_flock as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOLCK as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: 4, filter: steps.as_mut_ptr() };
    // SAFETY: two system calls, and the filter outlives the one that copies it.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) != 0
    };
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

impl Command<'_> {
    /// Runs it as if no file system had locks.
    #[cfg(target_os = "linux")]
    pub fn without_locks(mut self) -> Self {
        self.unix.lacks_locks = true;
        self
    }

    /// Makes `terminal` its controlling terminal, and its stdin and stderr, as under kubectl.
    pub fn on(self, terminal: &Terminal) -> Self {
        self.controlled_by(terminal).stdin(terminal.device()).stderr(terminal.device())
    }

    /// Makes `terminal` its controlling terminal, and leaves its streams alone.
    pub fn controlled_by(mut self, terminal: &Terminal) -> Self {
        self.unix.terminal = Some(terminal.device());
        self
    }

    /// Runs it through a shell script, in which `"$@"` is the command.
    pub fn in_shell(mut self, script: &str) -> Self {
        self.words.splice(0..0, ["/bin/sh", "-c", script, "sh"].map(OsString::from));
        self
    }

    /// Runs it as a user whom file modes bind. Under root, the sandbox passes to `nobody`.
    pub fn unprivileged(mut self) -> Self {
        if !is_root() {
            return self;
        }
        let root = self.sandbox.root.path();
        give_away(root);
        // The build folder may be out of that user's reach.
        let (binary, reachable) = (self.sandbox.binary(), root.join("eks-token"));
        if !reachable.exists() {
            self.sandbox.command("cp").args([binary, &reachable]).run().succeeds();
            set_mode(&reachable, 0o755);
        }
        for word in self.words.iter_mut().filter(|word| *word == binary) {
            *word = reachable.clone().into();
        }
        self.unix.user = Some(NOBODY);
        self
    }
}

fn give_away(path: &Path) {
    lchown(path, Some(NOBODY), Some(NOBODY)).expect("a changed owner");
    if !path.is_symlink() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            give_away(&entry.path());
        }
    }
}

impl Process {
    /// Freezes it, as Ctrl-Z would.
    pub fn stop(&self) {
        self.signal(Signal::STOP);
    }

    pub fn resume(&self) {
        self.signal(Signal::CONT);
    }

    pub fn interrupt(&self) {
        self.signal(Signal::INT);
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub(super) fn signal(&self, signal: Signal) {
        let group = i32::try_from(self.id()).ok().and_then(Pid::from_raw).expect("a process id");
        // It may have ended already.
        let _ = rustix::process::kill_process_group(group, signal);
    }
}

impl Sandbox {
    /// Puts a shell script on the sandbox's PATH, and gives its whole path.
    #[track_caller]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.bin_dir().join(name);
        // A file that this process wrote could still be open in a child that another test has just
        // forked, and could then not be run (ETXTBSY).
        let write = r#"PATH=/usr/bin:/bin; mkdir -p "${1%/*}" && rm -f "$1" && cat > "$1" && chmod 755 "$1""#;
        let writer = self.command("/bin/sh").args(["-c", write, "sh"]).arg(&path);
        writer.input(format!("#!/bin/sh\n{body}\n")).run().succeeds();
        path
    }
}
