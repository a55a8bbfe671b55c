//! Tunnels to private clusters. A command that the user supplies, such as `ssh -L`, forwards the
//! port. This module starts, monitors and stops that command.
//!
//! `get` starts a supervisor, which is a second eks-token process that keeps running after `get`
//! exits. The supervisor holds the tunnel's lock and runs the command. When the tunnel's record
//! file is removed, the supervisor ends all of the command's processes.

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

/// How long a tunnel's command may take until the cluster answers on its port. A caller waits less
/// than 30 s in total, even if it must first detect that an earlier tunnel hangs, and stop both
/// tunnels.
const START_TIMEOUT: Duration = Duration::from_secs(20);

/// The tunnel that an exec entry asks for. All the contexts of a cluster name the same port and
/// host, so they share one tunnel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tunnel {
    pub cluster: String,
    /// The host name of the cluster's endpoint.
    pub host: String,
    pub port: u16,
    /// The program and its arguments, with placeholders filled in. Never empty.
    pub words: Vec<String>,
}

impl Tunnel {
    /// The command, quoted so that the user can paste it into a shell.
    pub fn command_line(&self) -> String {
        shell::command_line(&[], &self.words)
    }

    /// Whether both tunnels forward the same port to the same host, even if their commands differ.
    pub fn has_same_endpoints(&self, other: &Self) -> bool {
        (self.port, &self.host) == (other.port, &other.host)
    }

    /// Whether both tunnels use the same port for the same cluster. Unlike
    /// [`Self::has_same_endpoints`], this also matches by the cluster's name, because a cluster
    /// that has been recreated has a new host.
    pub fn has_same_port_and_cluster(&self, other: &Self) -> bool {
        self.port == other.port && (self.host == other.host || self.cluster == other.cluster)
    }
}

/// The request that `get` sends to a new supervisor. It holds no secret, because credentials are
/// passed in the supervisor's environment.
#[derive(Clone, Serialize, Deserialize)]
pub struct StartRequest {
    pub tunnel: Tunnel,
    /// Digests of the sign-ins and sessions that the command's credentials came from. `logout` uses
    /// them to find the tunnels that it must stop.
    pub provenance: Vec<Digest>,
}
