//! On Unix, a tunnel's processes are one process group, in a session of their own.

use std::fs::File;
use std::io;
use std::process::{Child, Command, Stdio};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_current_process_group, kill_process_group, setsid,
    waitid,
};

/// Starts the supervisor. It must keep none of our caller's pipes open, or their readers would hang.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    close_fds::set_fds_cloexec(3, &[]);
    command.spawn()
}

/// The supervisor, and all that it starts.
pub struct ProcessGroup(());

impl ProcessGroup {
    /// With no terminal, Ctrl-C does not reach the tunnel, and a prompt fails at once.
    pub fn lead() -> io::Result<Self> {
        setsid()?;
        Ok(Self(()))
    }

    /// An empty file. Through it the command holds the lock too, should the supervisor be killed.
    /// ssh would close any other descriptor.
    pub fn stdin(&self, lock: &File) -> io::Result<Stdio> {
        lock.try_clone().map(Stdio::from)
    }

    /// As Ctrl-C does: on SIGTERM, the Session Manager plugin would leave its session open. The
    /// caller must have put off signals.
    pub fn ask_to_end(&self) {
        for signal in [Signal::INT, Signal::CONT] {
            let _ = kill_current_process_group(signal);
        }
    }

    /// This process ends here too.
    pub fn kill(self) {
        let _ = kill_current_process_group(Signal::KILL);
    }
}

/// Gives a function that returns when `child` has exited, or is suspended and so forwards nothing.
pub fn watcher(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let id = Pid::from_child(child);
    let changes = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    Ok(move || {
        let _ = retry_on_intr(|| waitid(WaitId::Pid(id), changes));
    })
}

/// For a tunnel whose supervisor does not respond. The id is sound only while its lock is held.
pub fn kill_group(supervisor: u32) {
    // To the system, the group 1 means every process.
    let group = i32::try_from(supervisor).ok().filter(|&id| id > 1).and_then(Pid::from_raw);
    let _ = group.map(|group| kill_process_group(group, Signal::KILL));
}
