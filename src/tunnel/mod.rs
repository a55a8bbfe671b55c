//! Tunnels to private clusters. The user's command does the forwarding, and we look after it.
//!
//! `get` starts a supervisor, a second eks-token that outlives the call. The supervisor holds the
//! tunnel's lock, runs the command, and ends all its processes once the tunnel's record is removed.

pub mod errors;
mod files;
mod line;
mod log;
mod open;
mod options;
pub mod port;
#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod process;
mod stop;
pub mod supervisor;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::auth::identity::Digest;
use crate::system::shell;
pub use files::{RunningTunnel, TunnelFiles, running};
pub use line::TunnelLine;
pub use open::{STATED_LIFETIME, open};
pub use options::TunnelOptions;
pub use stop::stop;

/// How long a command has to make its port answer. With the time that it takes to find that an
/// earlier tunnel hangs, and to end both, a caller waits less than 30 s.
const START_TIMEOUT: Duration = Duration::from_secs(20);

/// What an entry asks for. All the contexts of a cluster name one port and host, and so share one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tunnel {
    pub cluster: String,
    /// The host name of the cluster's endpoint.
    pub host: String,
    pub port: u16,
    /// The command, with its placeholders filled in. Never empty.
    pub words: Vec<String>,
}

impl Tunnel {
    /// The command as a person would type it.
    pub fn command_line(&self) -> String {
        shell::command_line(&[], &self.words)
    }

    /// Whether both lead from the same port to the same server, by whichever command.
    pub fn has_same_endpoints(&self, other: &Self) -> bool {
        (self.port, &self.host) == (other.port, &other.host)
    }

    /// The same, but the cluster may have been recreated since, and so have another endpoint.
    pub fn would_replace(&self, other: &Self) -> bool {
        self.port == other.port && (self.host == other.host || self.cluster == other.cluster)
    }
}

/// What `get` asks of a supervisor. It holds no secret: the credentials go in the environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct StartRequest {
    pub tunnel: Tunnel,
    /// What the command's credentials came from. `logout` goes by it.
    pub provenance: Vec<Digest>,
}
