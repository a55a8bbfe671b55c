//! Reads and edits the parts of entries that make a tunnel: the cluster's address, and each user's arguments.

use serde_json::{Map, Value};

use super::draft::Draft;
use super::entries::{Cluster, User};
use super::exec::{self, Arguments};
use crate::auth::token::host::region_of_server;
use crate::system::address::{self, host_of, is_loopback, port_of};
use crate::tunnel::{TunnelOptions, port};

impl Cluster {
    /// The port of its server, if that is on this machine.
    pub fn local_port(&self) -> Option<u16> {
        address::parse(self.server.as_deref()?, "https").filter(is_loopback)?.port()
    }
}

impl User {
    pub fn tunnel(&self) -> Option<TunnelOptions> {
        self.exec.as_ref().filter(|exec| exec.is_direct())?.arguments().tunnel()
    }
}

impl Draft<'_> {
    /// Whether the entry of `cluster` names a proxy, or another server than its `endpoint`.
    pub fn has_a_way_to(&self, cluster: &str, endpoint: Option<&str>) -> bool {
        let place = |url: &str| (host_of(url), port_of(url));
        let server = self.fields("cluster", cluster)["server"].as_str();
        self.has_proxy(cluster) || server.map(place) != endpoint.map(place)
    }

    pub fn tunnel_of(&self, user: &str) -> Option<TunnelOptions> {
        Arguments(&exec::arguments_in(self.fields("user", user))).tunnel()
    }

    pub fn has_proxy(&self, cluster: &str) -> bool {
        self.fields("cluster", cluster)["proxy-url"].as_str().is_some_and(|url| !url.is_empty())
    }

    /// Leads `cluster` to `endpoint` through a local port, or with no `port` directly. Gives whether
    /// that changed anything.
    pub fn set_tunnel_port(&mut self, cluster: &str, endpoint: &str, port: Option<u16>) -> bool {
        let write = |fields: &mut Map<String, Value>| {
            let host = host_of(endpoint);
            // Any other name has been chosen by a person.
            let name = fields.get("tls-server-name").and_then(Value::as_str);
            let is_ours =
                name.is_none_or(|it| it.is_empty() || it == host || region_of_server(it).is_some());
            match port {
                Some(port) => {
                    fields
                        .insert("server".into(), format!("https://{}", port::address(port)).into());
                    // kubectl would ask the proxy for that port.
                    fields.shift_remove("proxy-url");
                    fields.extend(is_ours.then(|| ("tls-server-name".into(), host.into())));
                }
                None => {
                    fields.insert("server".into(), endpoint.into());
                    fields.retain(|key, _| !is_ours || key != "tls-server-name");
                }
            }
        };
        self.merge("cluster", cluster, write).1
    }

    /// Changes no other argument of `user`. Gives whether that changed anything.
    pub fn set_tunnel(&mut self, user: &str, tunnel: Option<&TunnelOptions>) -> bool {
        let change = |old: &[String]| {
            if Arguments(old).tunnel().as_ref() == tunnel {
                return old.into();
            }
            let new = tunnel.map(TunnelOptions::to_arguments).unwrap_or_default();
            [Arguments(old).without(&TunnelOptions::NAMES), new].concat()
        };
        self.merge("user", user, |fields| exec::set_arguments(fields, change)).1
    }
}
