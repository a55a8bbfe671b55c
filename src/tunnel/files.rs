//! What the processes around one tunnel tell each other, in a private folder.
//!
//! | File | Written by | Means |
//! |---|---|---|
//! | `PORT.lock` | locked by the tunnel | it is running. Without this lock, the record means nothing |
//! | `PORT.record` | the supervisor | what is running. Removing it tells the supervisor to stop |
//! | `PORT.answered` | whoever has asked | when the cluster last answered through this tunnel |
//! | `PORT.failure` | the supervisor | why it never did |
//! | `PORT.log` | the supervisor | what the command has written |
//! | `PORT.turn` | locked by a caller | it is starting or stopping the tunnel |

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{StartRequest, Tunnel};
use crate::system::files::{self, MIB};
use crate::system::lock::FileLock;
use crate::system::{Env, folders, host_name, private};

/// Longer than stopping a tunnel and starting a supervisor may take.
const BROWSER_LOCK_TIMEOUT: Duration = Duration::from_secs(15);

pub struct TunnelFiles {
    /// The path of each, without its extension.
    stem: PathBuf,
}

/// The record. It is a stored format, since a tunnel may outlive an upgrade.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunningTunnel {
    #[serde(flatten)]
    pub request: StartRequest,
    /// Unix seconds.
    pub started: i64,
    /// The supervisor's, and on Unix also the id of the tunnel's process group.
    pub process_id: u32,
}

#[derive(Serialize, Deserialize)]
pub struct StartFailure {
    pub tunnel: Tunnel,
    /// Unix seconds.
    pub time: i64,
    pub why: NotStarted,
}

#[derive(Serialize, Deserialize)]
pub enum NotStarted {
    CannotRun(String),
    /// With its exit status in words.
    Failed(String),
    /// It exited with success, as a command does that goes into the background.
    Finished,
    NeverAnswered,
}

/// Every tunnel that is running, by the name of its cluster.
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

/// Linux machines often share a home folder, and each has ports of its own. A Mac's name would not
/// do, as it changes with the network.
fn folder_name() -> String {
    match cfg!(target_os = "linux") {
        true => format!("tunnels-{}", host_name().replace('/', "-")),
        false => "tunnels".into(),
    }
}

impl TunnelFiles {
    /// Nothing is created.
    pub fn find(env: &Env, port: u16) -> Option<Self> {
        Some(Self { stem: folders::state(env, &folder_name())?.join(port.to_string()) })
    }

    pub(super) fn prepare(env: &Env, port: u16) -> io::Result<Self> {
        Ok(Self { stem: folders::prepare_state(env, &folder_name())?.join(port.to_string()) })
    }

    pub fn running(&self) -> Option<RunningTunnel> {
        self.read("record").filter(|_| self.is_locked())
    }

    pub fn log(&self) -> PathBuf {
        self.path("log")
    }

    /// For the supervisor. Others hold the lock only for the moment that it takes to test it.
    pub(super) fn lock(&self) -> io::Result<File> {
        let file = private::open_or_create(&self.path("lock"))?;
        file.lock()?;
        Ok(file)
    }

    pub(super) fn is_locked(&self) -> bool {
        // A shared lock, so that those who test it at once do not take each other for the tunnel.
        File::open(self.path("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whoever still holds the lock no longer counts as the tunnel.
    pub(super) fn disown_lock(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("lock"))
    }

    pub(super) fn lock_start_and_stop(&self) -> io::Result<FileLock> {
        FileLock::acquire(&self.path("turn"), BROWSER_LOCK_TIMEOUT).map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::WouldBlock => {
                    io::Error::other("another eks-token is still using it")
                }
                _ => cause,
            }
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

    pub(super) fn answered(&self) -> Option<i64> {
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

    /// Removes what the port's last tunnel has left, so that none of it is taken for the next one's.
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
        let folder = self.stem.parent().unwrap_or(Path::new("."));
        files::replace(files::stage(folder, &serde_json::to_vec(value)?)?, &self.path(extension))
    }
}
