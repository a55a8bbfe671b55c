//! Process control for tunnels on Unix, where a tunnel's processes form one process group in their
//! own session.

use std::fs::File;
use std::io;
use std::process::{Child, Stdio};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_current_process_group, kill_process_group, waitid,
};

/// The supervisor and every process that it starts.
pub struct ProcessGroup(());

impl ProcessGroup {
    /// Returns the group of this process, which must have been started by
    /// [`detached`](crate::system::detached), and so leads a group already.
    pub fn lead() -> io::Result<Self> {
        Ok(Self(()))
    }

    /// Returns the tunnel's lock file, which is empty, for use as the command's stdin. The command
    /// then holds the lock too, so the lock stays held if the supervisor is killed. It has to be
    /// stdin because ssh would close any other inherited descriptor.
    pub fn stdin(&self, lock: &File) -> io::Result<Stdio> {
        lock.try_clone().map(Stdio::from)
    }

    /// Asks the group's processes to exit by sending SIGINT, as Ctrl-C does. On SIGTERM, the
    /// Session Manager plugin would leave its session open. The signal reaches this process too, so
    /// the caller must have deferred signals.
    pub fn ask_to_end(&self) {
        for signal in [Signal::INT, Signal::CONT] {
            let _ = kill_current_process_group(signal);
        }
    }

    /// Kills every process in the group, including this one.
    pub fn kill(self) {
        let _ = kill_current_process_group(Signal::KILL);
    }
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

/// Kills the processes of a tunnel whose supervisor does not respond. Call this only while the
/// tunnel still holds its lock, because otherwise the process ID may have been reused.
pub fn kill_group(supervisor: u32) {
    // Killing group 1 would be `kill(-1)`, which signals every process.
    let group = i32::try_from(supervisor).ok().filter(|&id| id > 1).and_then(Pid::from_raw);
    let _ = group.map(|group| kill_process_group(group, Signal::KILL));
}
