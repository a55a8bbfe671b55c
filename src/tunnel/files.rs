//! The files through which a tunnel's supervisor and other eks-token processes communicate. They
//! are kept in a private folder, and named after the tunnel's local port.
//!
//! | File | Written or locked by | Meaning |
//! |---|---|---|
//! | `PORT.lock` | the tunnel | Locked while the tunnel runs. If it is unlocked, the record is stale |
//! | `PORT.record` | the supervisor | Describes the tunnel. Removing it tells the supervisor to stop |
//! | `PORT.answered` | whoever probed the port | When the cluster last answered through the tunnel |
//! | `PORT.failure` | the supervisor | Why the tunnel failed to start |
//! | `PORT.log` | the supervisor | The output of the tunnel's command |
//! | `PORT.turn` | a caller | The start/stop lock, held while starting or stopping the tunnel |

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{StartRequest, Tunnel};
use crate::system::files::{self, MIB};
use crate::system::lock::FileLock;
use crate::system::{Env, folders, host_name, private};

/// How long to wait for the start/stop lock. This is longer than its holder should need to stop one
/// tunnel and start a new supervisor.
const START_STOP_LOCK_TIMEOUT: Duration = Duration::from_secs(15);

pub struct TunnelFiles {
    /// The path that all of the tunnel's files share, without an extension.
    stem: PathBuf,
}

/// The contents of `PORT.record`. The format must stay compatible between releases, because a
/// tunnel may keep running across an upgrade.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunningTunnel {
    #[serde(flatten)]
    pub request: StartRequest,
    /// When the tunnel was started, in Unix seconds.
    pub started: i64,
    /// The supervisor's process ID. On Unix, it is also the ID of the tunnel's process group.
    pub process_id: u32,
}

/// The contents of `PORT.failure`.
#[derive(Serialize, Deserialize)]
pub struct StartFailure {
    pub tunnel: Tunnel,
    /// When the start failed, in Unix seconds.
    pub time: i64,
    pub why: NotStarted,
}

/// Why a tunnel failed to start.
#[derive(Serialize, Deserialize)]
pub enum NotStarted {
    CannotRun(String),
    /// The command failed or was suspended. The text describes its exit status.
    Failed(String),
    /// The command exited successfully, which happens when it puts itself in the background.
    Finished,
    NeverAnswered,
}

/// Lists every running tunnel, sorted by cluster name and then by port.
pub fn running(env: &Env) -> Vec<RunningTunnel> {
    let entries = folders::state(env, &folder_name()).and_then(|folder| folder.read_dir().ok());
    let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    let records = paths.filter(|path| path.extension().is_some_and(|it| it == "record"));
    let mut tunnels: Vec<_> = records
        .filter_map(|path| TunnelFiles { stem: path.with_extension("") }.running())
        .collect();
    tunnels.sort_by_key(|it| (it.request.tunnel.cluster.clone(), it.request.tunnel.port));
    tunnels
}

/// The name of the state subfolder for tunnels. On Linux it includes the host name, because
/// machines often share a home folder while each has its own ports. A Mac's host name cannot be
/// used, because it changes with the network.
fn folder_name() -> String {
    match cfg!(target_os = "linux") {
        true => format!("tunnels-{}", host_name().replace('/', "-")),
        false => "tunnels".into(),
    }
}

impl TunnelFiles {
    /// Locates the files of the tunnel on `port` without creating anything. Returns `None` if there
    /// is no home folder.
    pub fn find(env: &Env, port: u16) -> Option<Self> {
        Some(Self { stem: folders::state(env, &folder_name())?.join(port.to_string()) })
    }

    /// Like [`Self::find`], but creates the private folder if it is missing.
    pub(super) fn prepare(env: &Env, port: u16) -> io::Result<Self> {
        Ok(Self { stem: folders::prepare_state(env, &folder_name())?.join(port.to_string()) })
    }

    pub fn running(&self) -> Option<RunningTunnel> {
        self.read("record").filter(|_| self.is_locked())
    }

    pub fn log(&self) -> PathBuf {
        self.path("log")
    }

    /// Takes the tunnel's lock for the supervisor. The wait needs no timeout, because other
    /// processes hold this lock only briefly, to test it.
    pub(super) fn lock(&self) -> io::Result<File> {
        let file = private::open_or_create(&self.path("lock"))?;
        file.lock()?;
        Ok(file)
    }

    pub(super) fn is_locked(&self) -> bool {
        // Test with a shared lock, so that two processes that test at the same time do not mistake
        // each other for the tunnel.
        File::open(self.path("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Deletes the lock file, so that a process that still holds the lock no longer counts as a
    /// running tunnel.
    pub(super) fn remove_lock_file(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("lock"))
    }

    pub(super) fn lock_start_and_stop(&self) -> io::Result<FileLock> {
        FileLock::acquire(&self.path("turn"), START_STOP_LOCK_TIMEOUT).map_err(|cause| match cause
            .kind()
        {
            io::ErrorKind::WouldBlock => io::Error::other("another eks-token is still using it"),
            _ => cause,
        })
    }

    pub(super) fn write_record(&self, record: &RunningTunnel) -> io::Result<()> {
        self.write("record", record)
    }

    pub(super) fn has_record(&self) -> bool {
        self.path("record").exists()
    }

    pub(super) fn remove_record(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("record"))
    }

    /// When the cluster last answered through this tunnel, in Unix seconds.
    pub(super) fn last_answered(&self) -> Option<i64> {
        self.read("answered")
    }

    pub(super) fn write_answered(&self, time: i64) -> io::Result<()> {
        self.write("answered", &time)
    }

    pub(super) fn failure(&self) -> Option<StartFailure> {
        self.read("failure")
    }

    pub(super) fn write_failure(&self, failure: &StartFailure) -> io::Result<()> {
        self.write("failure", failure)
    }

    /// Removes the files left by the previous tunnel on this port, so that they are not mistaken
    /// for the next tunnel's.
    pub(super) fn clear(&self) -> io::Result<()> {
        let remove = |extension| files::remove_if_present(&self.path(extension));
        ["record", "answered", "failure", "log"].into_iter().try_for_each(remove)
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }

    fn read<T: DeserializeOwned>(&self, extension: &str) -> Option<T> {
        serde_json::from_slice(&private::read(&self.path(extension), MIB).ok()?).ok()
    }

    fn write(&self, extension: &str, value: &impl Serialize) -> io::Result<()> {
        files::write_atomically(&self.path(extension), &serde_json::to_vec(value)?)
    }
}
