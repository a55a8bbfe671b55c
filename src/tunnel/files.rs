//! The files through which a tunnel's supervisor and other eks-token processes communicate. They
//! are kept in a private folder, and named after the tunnel's port.
//!
//! | Extension | Written or locked by | Meaning |
//! |---|---|---|
//! | `lock` | the supervisor | Locked while the tunnel runs. If it is unlocked, the record is stale |
//! | `record` | the supervisor | Describes the tunnel. Removing it tells the supervisor to stop |
//! | `state` | the supervisor | The [`CommandState`] |
//! | `lease` | the supervisor and `get` | Its modification time is when an idle tunnel may end |
//! | `failure` | the supervisor | Why the command last failed to start |
//! | `shown` | `get` | Which client has been shown that failure |
//! | `log` | the supervisor | The output of the command |
//! | `aws-config` | the supervisor | The command's AWS config file |
//! | `turn` | a caller | The start/stop lock, held while starting or stopping a supervisor |

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Tunnel;
use super::failure::StartFailure;
use crate::auth::identity::Digest;
use crate::system::files::{self, KIB, MIB};
use crate::system::lock::FileLock;
use crate::system::{Env, folders, private};

const FOLDER: &str = "tunnels";
/// How long to wait for the start/stop lock. This is longer than its holder should need to stop one
/// supervisor and start another.
const START_STOP_LOCK_TIMEOUT: Duration = Duration::from_secs(15);
/// The age at which the files of another network's tunnel are removed, if it is not running.
const LEFTOVER_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// The end of each file's name, which says whose loopback network the port belongs to. On Linux,
/// several machines and containers may share one home folder. A host name cannot tell them apart,
/// because it may change while a tunnel runs.
static NETWORK: LazyLock<String> = LazyLock::new(|| {
    let boot = files::read(Path::new("/proc/sys/kernel/random/boot_id"), KIB).unwrap_or_default();
    let namespace = std::fs::read_link("/proc/self/ns/net").unwrap_or_default();
    let mut digest = Digest::builder("loopback network");
    let digest = digest.add(boot).add(namespace.as_os_str().as_encoded_bytes()).finish();
    format!("-{:.8}", digest.to_string())
});

#[derive(Clone)]
pub struct TunnelFiles {
    /// The path that all of the tunnel's files share, without an extension.
    stem: PathBuf,
}

/// The contents of a tunnel's record. The format must stay compatible between releases, because a
/// tunnel may keep running across an upgrade.
#[derive(Serialize, Deserialize)]
pub struct TunnelRecord {
    pub tunnel: Tunnel,
    /// Digests of the sign-ins and sessions that the command's credentials come from. `logout` uses
    /// them to find the tunnels that it must stop.
    pub provenance: Vec<Digest>,
    /// When the tunnel was started, in Unix seconds.
    pub started: i64,
    /// The supervisor's process ID.
    pub process_id: u32,
    /// Whether the supervisor is `tunnel start`.
    pub is_in_foreground: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CommandState {
    Starting,
    /// The cluster has answered through the command, which listens on this port.
    Listening(u16),
    /// The command has exited or failed to start. The next connection starts it again.
    Ended,
}

pub struct RunningTunnel {
    pub record: TunnelRecord,
    pub state: CommandState,
    pub files: TunnelFiles,
}

/// Lists every running tunnel, sorted by cluster name and then by port.
pub fn running(env: &Env) -> Vec<RunningTunnel> {
    let paths = folders::state_locations(env, FOLDER).into_iter().flat_map(|it| paths_in(&it));
    let records = paths.filter(|path| path.extension().is_some_and(|it| it == "record"));
    let files = records.map(|path| TunnelFiles::of(&path)).filter(TunnelFiles::is_of_this_network);
    let mut tunnels: Vec<_> = files.filter_map(|files| files.running()).collect();
    tunnels.sort_by_key(|it| (it.record.tunnel.cluster.clone(), it.record.tunnel.port));
    tunnels
}

fn paths_in(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

impl TunnelFiles {
    fn of(path: &Path) -> Self {
        Self { stem: path.with_extension("") }
    }

    fn in_folder(folder: &Path, port: u16) -> Self {
        Self { stem: folder.join(format!("{port}{}", *NETWORK)) }
    }

    /// Locates the files of a tunnel that has used `port`, without creating anything.
    pub fn find(env: &Env, port: u16) -> Option<Self> {
        let folders = folders::state_locations(env, FOLDER).into_iter();
        folders.map(|it| Self::in_folder(&it, port)).find(|it| it.path("lock").exists())
    }

    /// Creates the private folder if it is missing, and returns the files for a tunnel on `port`.
    pub(super) fn prepare(env: &Env, port: u16) -> io::Result<Self> {
        Ok(Self::in_folder(&folders::prepare_shared_state(env, FOLDER)?, port))
    }

    fn is_of_this_network(&self) -> bool {
        self.stem.to_string_lossy().ends_with(&*NETWORK)
    }

    /// Removes the old files of other networks' tunnels. Each boot of the machine is a new network,
    /// so they would otherwise pile up.
    pub(super) fn remove_leftovers(&self) {
        for path in paths_in(files::folder_of(&self.stem)) {
            let (owner, modified) = (Self::of(&path), path.metadata().and_then(|it| it.modified()));
            let is_old = modified.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LEFTOVER_AGE));
            if is_old && !owner.is_of_this_network() && !owner.is_locked() {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    pub fn running(&self) -> Option<RunningTunnel> {
        let record = self.read("record").filter(|_| self.is_locked())?;
        let state = self.read("state").unwrap_or(CommandState::Ended);
        Some(RunningTunnel { record, state, files: self.clone() })
    }

    pub fn log(&self) -> PathBuf {
        self.path("log")
    }

    pub(super) fn aws_config(&self) -> PathBuf {
        self.path("aws-config")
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

    pub(super) fn lock_start_and_stop(&self) -> io::Result<FileLock> {
        FileLock::acquire(&self.path("turn"), START_STOP_LOCK_TIMEOUT).map_err(|cause| match cause
            .kind()
        {
            io::ErrorKind::WouldBlock => io::Error::other("another eks-token is still using it"),
            _ => cause,
        })
    }

    pub(super) fn write_record(&self, record: &TunnelRecord) -> io::Result<()> {
        self.write("record", record)
    }

    pub(super) fn has_record(&self) -> bool {
        self.path("record").exists()
    }

    pub(super) fn remove_record(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("record"))
    }

    pub(super) fn write_state(&self, state: CommandState) -> io::Result<()> {
        self.write("state", &state)
    }

    /// Keeps the tunnel running for at least `duration` from now.
    pub(super) fn extend_lease(&self, duration: Duration) -> io::Result<()> {
        let (file, end) =
            (private::open_or_create(&self.path("lease"))?, SystemTime::now() + duration);
        file.set_modified(end.max(file.metadata()?.modified()?))
    }

    /// Returns `None` if the lease has run out.
    pub(super) fn lease_left(&self) -> Option<Duration> {
        let end = self.path("lease").metadata().and_then(|it| it.modified()).ok()?;
        end.duration_since(SystemTime::now()).ok()
    }

    pub(super) fn remove_lease(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("lease"))
    }

    pub(super) fn failure(&self) -> Option<StartFailure> {
        self.read("failure")
    }

    pub(super) fn write_failure(&self, failure: &StartFailure) -> io::Result<()> {
        files::remove_if_present(&self.path("shown"))?;
        self.write("failure", failure)
    }

    pub(super) fn remove_failure(&self) -> io::Result<()> {
        files::remove_if_present(&self.path("failure"))
    }

    /// Records that the failure is shown to the process `client`, and returns whether that is the
    /// first time.
    pub(super) fn note_failure_shown(&self, client: u32) -> bool {
        let is_first = self.read("shown") != Some(client);
        let _ = self.write("shown", &client);
        is_first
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
