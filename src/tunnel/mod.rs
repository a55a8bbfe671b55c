//! Tunnels to private clusters. A command such as `ssh -L` does the forwarding, and this module
//! keeps that command running.
//!
//! ```text
//! kubectl ──> the entry's port ──> the command's port ──> bastion ──> cluster
//!             (the supervisor)     (ssh, or the AWS CLI)
//! ```
//!
//! `get` starts a supervisor, which is a second eks-token process. The supervisor holds the entry's
//! port and relays each connection to the command. It therefore sees when the command has stopped
//! answering, and when nobody needs the tunnel any more. TLS runs from the client to the cluster, so
//! the supervisor sees no request and no token.

mod aws_profile;
mod command;
pub mod credentials;
pub mod errors;
mod failure;
mod files;
mod forwarder;
mod line;
mod log;
mod open;
mod options;
pub mod port;
#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod process;
mod relay;
mod stop;
pub mod supervisor;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::auth::identity::{Digest, Identity, is_ci_job};
use crate::auth::token::ACCEPTED_FOR;
use crate::system::{Env, System, shell};
pub use aws_profile::HELPER_ARGUMENTS;
pub use command::locate;
pub use files::{CommandState, RunningTunnel, TunnelFiles, TunnelRecord, running};
pub use line::{EXAMPLE, TunnelLine};
pub use open::{TunnelOpener, keep_open};
pub use options::TunnelOptions;
pub use stop::{check_no_other_tunnel, stop};

/// How long a tunnel's command may take until the cluster answers through it.
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// The same for a user at a terminal, who may have to touch a key or answer a prompt.
const ATTENDED_START_TIMEOUT: Duration = Duration::from_secs(120);

/// A CI job's tunnel has the job's secrets in its environment, so it ends soon after its last use.
const IDLE_SECONDS_IN_CI: i64 = 60;

/// The tunnel that an exec entry asks for. All the contexts of a cluster name the same port and
/// host, so they share one tunnel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tunnel {
    pub cluster: String,
    /// The host name of the cluster's endpoint.
    pub host: String,
    /// The port that clients connect to.
    pub port: u16,
    region: Option<String>,
    account: Option<String>,
    line: TunnelLine,
}

impl Tunnel {
    /// The command, quoted as for a shell. Its own port is chosen at each start, so `{port}` stays.
    pub fn command_line(&self) -> String {
        shell::command_line(&[], &self.words(None))
    }

    pub fn program(&self) -> &str {
        self.line.program()
    }

    /// Whether both tunnels forward the same port to the same host, even if their commands differ.
    pub fn has_same_endpoints(&self, other: &Self) -> bool {
        (self.port, &self.host) == (other.port, &other.host)
    }
}

/// Returns the longest lifetime, in seconds, to report for a token that is used through a tunnel.
/// A client runs `get` again only when its token expires, so no token may outlast the tunnel.
pub fn max_token_lifetime(env: &Env) -> i64 {
    if is_ci_job(env) { IDLE_SECONDS_IN_CI / 2 } else { ACCEPTED_FOR }
}

/// Returns how long a tunnel stays after its last connection has closed, or its last token was
/// given out.
fn idle_time(system: &System) -> Duration {
    let seconds = if is_ci_job(&system.env) { IDLE_SECONDS_IN_CI } else { ACCEPTED_FOR };
    system.clock.timeout(Duration::from_secs(seconds.unsigned_abs()))
}

/// Returns the digests of the sign-ins and sessions that the credentials of `identity` come from.
fn provenance(identity: &Identity) -> Vec<Digest> {
    [identity.provenance(identity.last_step(), true), identity.roots()].concat()
}
