//! Reads and edits the kubeconfig fields that configure a tunnel: the cluster's address, and the
//! `exec` arguments of each kubeconfig user.

use serde_json::{Map, Value};

use super::draft::Draft;
use super::entries::{Cluster, User};
use super::exec::{self, Arguments};
use crate::auth::exec_credential::EXTENSION;
use crate::auth::token::host::region_of_server;
use crate::system::address::{self, host_of, is_loopback, port_of};
use crate::tunnel::{TunnelOptions, port};

impl Cluster {
    /// Returns the port in the `server` URL, if the server is a loopback address.
    pub fn local_port(&self) -> Option<u16> {
        local_port(self.server.as_deref()?)
    }
}

fn local_port(server: &str) -> Option<u16> {
    address::parse(server, "https").filter(is_loopback)?.port()
}

impl User {
    pub fn tunnel(&self) -> Option<TunnelOptions> {
        self.exec.as_ref().filter(|exec| exec.is_direct())?.arguments().tunnel()
    }
}

impl Draft<'_> {
    /// Whether the entry of `cluster` has an indirect route to the cluster: a proxy, or a server
    /// other than its EKS `endpoint`.
    pub fn has_proxy_or_tunnel(&self, cluster: &str, endpoint: Option<&str>) -> bool {
        let host_and_port = |url: &str| (host_of(url), port_of(url));
        let server = self.fields("cluster", cluster)["server"].as_str();
        self.has_proxy(cluster) || server.map(host_and_port) != endpoint.map(host_and_port)
    }

    pub fn tunnel_of(&self, user: &str) -> Option<TunnelOptions> {
        Arguments(&exec::arguments_in(self.fields("user", user))).tunnel()
    }

    /// Like [`Cluster::local_port`], with the edits so far.
    pub fn local_port_of(&self, cluster: &str) -> Option<u16> {
        local_port(self.fields("cluster", cluster)["server"].as_str()?)
    }

    /// Creates the entry `new` with those settings of `old` that hold for any route to the cluster.
    pub fn branch_cluster(&mut self, old: &str, new: &str) {
        let old = self.fields("cluster", old).clone();
        let extensions = old["extensions"].as_array().into_iter().flatten();
        let for_plugin: Vec<_> = extensions.filter(|it| it["name"] == EXTENSION).cloned().collect();
        self.edit_entry("cluster", new, |fields| {
            for key in ["server", "tls-server-name", "disable-compression"] {
                fields.extend(old.get(key).map(|value| (key.into(), value.clone())));
            }
            fields
                .extend((!for_plugin.is_empty()).then(|| ("extensions".into(), for_plugin.into())));
        });
    }

    pub fn has_proxy(&self, cluster: &str) -> bool {
        self.fields("cluster", cluster)["proxy-url"].as_str().is_some_and(|url| !url.is_empty())
    }

    /// Points the entry of `cluster` at a tunnel's local `port`, or directly at `endpoint` if
    /// `port` is `None`. Returns whether the entry changed.
    pub fn set_tunnel_port(&mut self, cluster: &str, endpoint: &str, port: Option<u16>) -> bool {
        let write = |fields: &mut Map<String, Value>| {
            let host = host_of(endpoint);
            // A `tls-server-name` that is not an EKS host name was set by hand, so it is kept.
            let name = fields.get("tls-server-name").and_then(Value::as_str);
            let may_replace_name =
                name.is_none_or(|it| it.is_empty() || it == host || region_of_server(it).is_some());
            match port {
                Some(port) => {
                    fields
                        .insert("server".into(), format!("https://{}", port::address(port)).into());
                    // With a proxy, kubectl would ask the proxy to connect to the local port.
                    fields.shift_remove("proxy-url");
                    fields
                        .extend(may_replace_name.then(|| ("tls-server-name".into(), host.into())));
                }
                None => {
                    fields.insert("server".into(), endpoint.into());
                    fields.retain(|key, _| !may_replace_name || key != "tls-server-name");
                }
            }
        };
        self.edit_entry("cluster", cluster, write).1
    }

    /// Sets or removes the tunnel options of the kubeconfig user, and keeps its other arguments.
    /// Returns whether the entry changed.
    pub fn set_tunnel(&mut self, user: &str, tunnel: Option<&TunnelOptions>) -> bool {
        let change = |old: &[String]| {
            if Arguments(old).tunnel().as_ref() == tunnel {
                return old.into();
            }
            let new = tunnel.map(TunnelOptions::to_arguments).unwrap_or_default();
            [Arguments(old).without(&TunnelOptions::NAMES), new].concat()
        };
        self.edit_entry("user", user, |fields| exec::set_arguments(fields, change)).1
    }
}
