//! Gives each tunnel's cluster entry a local port that no other entry or program uses.

use std::collections::HashMap;
use std::ops::Range;

use crate::auth::identity::Digest;
use crate::error::{Error, Result};
use crate::kubeconfig::Kubeconfig;
use crate::tunnel::port::is_listening;

/// The range that local tunnel ports are chosen from. It lies below the ephemeral ports of
/// operating systems and the NodePort range of Kubernetes.
const PORTS: Range<u16> = 20_000..30_000;

/// Maps each local port to the name of the cluster entry that uses it.
pub struct Ports(HashMap<u16, String>);

impl Ports {
    pub fn of(config: &Kubeconfig) -> Self {
        let clusters = config.selections().map(|selection| selection.cluster);
        Self(clusters.filter_map(|it| Some((it.local_port()?, it.name.clone()))).collect())
    }

    /// Reserves a port for `entry`. The search starts from a hash of the cluster's ARN, so that a
    /// cluster usually gets the same port in every kubeconfig.
    pub fn choose(&mut self, entry: &str, arn: &str) -> u16 {
        let digest = Digest::builder("tunnel's port").add(arn).finish().to_string();
        let start = usize::from_str_radix(&digest[..7], 16).unwrap_or_default() % PORTS.len();
        let mut ports = PORTS.skip(start).chain(PORTS);
        let is_free = |port: &u16| {
            self.0.get(port).map_or_else(|| !is_listening(*port), |holder| holder == entry)
        };
        let port = ports.find(is_free).unwrap_or(PORTS.start);
        self.0.insert(port, entry.into());
        port
    }

    /// Reserves `port` for `entry`. Fails if it is held by an entry other than `entry` and its
    /// `predecessor`.
    pub fn claim(&mut self, port: u16, entry: &str, predecessor: &str) -> Result<u16> {
        if let Some(holder) = self.0.get(&port).filter(|it| *it != entry && *it != predecessor) {
            return Err(Error::config(format!(
                "the cluster entry {holder} has port {port} already"
            ))
            .remedy("Choose another with --tunnel-port."));
        }
        self.0.insert(port, entry.into());
        Ok(port)
    }
}
