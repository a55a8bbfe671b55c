//! The fields of a cluster entry that say how to reach the API server and verify its certificate.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::entries::Cluster;
use crate::auth::token::host::region_of_server;
use crate::system::address::{host_of, port_of};
use crate::system::files::{self, MIB};

/// Values to write to a cluster entry. A field that is `None` leaves the entry's value unchanged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    pub server: Option<String>,
    /// PEM certificates, encoded in base64.
    pub certificate_authority_data: Option<String>,
    pub tls_server_name: Option<String>,
    pub proxy_url: Option<String>,
}

impl Address {
    /// Returns the fields of `entry` that must change, given that `self` is the address that EKS
    /// reports. A route that the user has set up, such as a tunnel or a proxy, is kept unless
    /// `self` specifies its own.
    pub fn corrections_for(&self, entry: &Cluster) -> Self {
        let Some(endpoint) = &self.server else { return Self::default() };
        let host = host_of(endpoint);
        let is_eks = |address: &str| region_of_server(address).is_some();
        let is_outdated = |address: &str| is_eks(address) && host_of(address) != host;
        let server = match entry.server.as_deref() {
            Some(old) if is_outdated(old) => Some(with_port_of(old, endpoint)),
            Some(old) if is_eks(endpoint) || old == endpoint => None,
            // A local cluster on Outposts has a plain IP address.
            _ => Some(endpoint.clone()),
        };
        let verifies_cluster_ca = !entry.insecure_skip_tls_verify && !self.is_behind_gateway(entry);
        let new_host = entry.tls_server_name.as_deref().is_some_and(is_outdated).then_some(host);
        Self {
            server,
            certificate_authority_data: self
                .certificate_authority_data
                .clone()
                .filter(|data| verifies_cluster_ca && !has_authority(entry, data)),
            tls_server_name: self.tls_server_name.clone().or(new_host),
            proxy_url: self.proxy_url.clone(),
        }
    }

    /// Whether `entry` reaches the cluster through a tunnel or a gateway, instead of connecting
    /// directly to an EKS endpoint.
    pub fn is_rerouted_by(&self, entry: &Cluster) -> bool {
        let is_eks = |server: &str| region_of_server(server).is_some();
        let is_elsewhere = |server: &str| !is_eks(server) || port_of(server).is_some();
        self.server.as_deref().is_some_and(is_eks)
            && entry.server.as_deref().is_some_and(is_elsewhere)
    }

    /// Whether `entry` points at a gateway: another server that terminates TLS with its own
    /// certificate. A tunnel is told apart by its `tls-server-name`, which a gateway does not need.
    pub fn is_behind_gateway(&self, entry: &Cluster) -> bool {
        let is_eks =
            |server: &Option<String>| server.as_deref().map(|it| region_of_server(it).is_some());
        (is_eks(&self.server), is_eks(&entry.server)) == (Some(true), Some(false))
            && entry.tls_server_name.is_none()
    }

    /// Whether `entry` names this address's host, either in `server` or, for a tunnel, in
    /// `tls-server-name`.
    pub fn is_host_of(&self, entry: &Cluster) -> bool {
        let host = self.server.as_deref().map(host_of);
        let mut named = entry.server.iter().chain(&entry.tls_server_name);
        named.any(|address| Some(host_of(address)) == host)
    }

    /// Returns the names of the fields that are set, for use in messages.
    pub fn parts(&self) -> Vec<&'static str> {
        [
            (&self.server, "address"),
            (&self.tls_server_name, "TLS server name"),
            (&self.certificate_authority_data, "certificate authority"),
            (&self.proxy_url, "proxy"),
        ]
        .into_iter()
        .filter_map(|(value, name)| value.as_ref().map(|_| name))
        .collect()
    }

    pub(super) fn write_to(&self, cluster: &mut Map<String, Value>) {
        let Self { server, certificate_authority_data, tls_server_name, proxy_url } = self;
        for (key, value) in [
            ("server", server),
            ("certificate-authority-data", certificate_authority_data),
            ("tls-server-name", tls_server_name),
            ("proxy-url", proxy_url),
        ] {
            cluster.extend(value.as_deref().map(|value| (key.into(), value.into())));
        }
        if certificate_authority_data.is_some() {
            // client-go refuses either of these fields together with `certificate-authority-data`.
            cluster.shift_remove("certificate-authority");
            cluster.shift_remove("insecure-skip-tls-verify");
        }
    }
}

fn with_port_of(old: &str, endpoint: &str) -> String {
    match port_of(old) {
        Some(port) => format!("https://{}:{port}", host_of(endpoint)),
        None => endpoint.to_owned(),
    }
}

/// Whether the entry trusts exactly the certificates in `data` (base64), either inline or through a
/// file.
fn has_authority(entry: &Cluster, data: &str) -> bool {
    let without_whitespace = |text: &[u8]| -> Vec<u8> {
        text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
    };
    let decode = |data: &str| BASE64_STANDARD.decode(without_whitespace(data.as_bytes())).ok();
    let present = match (&entry.certificate_authority_data, &entry.certificate_authority) {
        (Some(data), _) => decode(data),
        (None, path) => path.as_deref().and_then(|path| files::read(path, MIB).ok()),
    };
    present.zip(decode(data)).is_some_and(|(present, wanted)| {
        without_whitespace(&present) == without_whitespace(&wanted)
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::kubeconfig::File;

    const OLD: &str = "old.gr7.eu-west-1.eks.amazonaws.com";
    const NEW: &str = "new.gr7.eu-west-1.eks.amazonaws.com";

    #[test]
    fn corrections_follow_the_cluster_and_keep_the_way_to_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("new.pem"), "new\r\n").unwrap();
        let now = Address {
            server: Some(format!("https://{}", NEW.replace("new", "NEW"))),
            certificate_authority_data: Some(BASE64_STANDARD.encode("new\n")),
            ..Address::default()
        };
        let correct = |fields: &str| {
            let text = format!("clusters: [{{name: c, cluster: {{{fields}}}}}]");
            let path = Path::join(folder.path(), "config");
            now.corrections_for(&File::parse(&path, Some(text.as_bytes())).unwrap().clusters[0])
        };
        let authority = "certificate authority";
        for (fields, want) in [
            (format!("server: 'https://{NEW}:443', certificate-authority-data: bmV3"), vec![]),
            (format!("server: 'https://{NEW}', certificate-authority: new.pem"), vec![]),
            (format!("server: 'https://{NEW}', certificate-authority: gone.pem"), vec![authority]),
            (format!("server: 'https://{OLD}'"), vec!["address", authority]),
            (format!("server: 'https://{OLD}', insecure-skip-tls-verify: true"), vec!["address"]),
            (
                format!("server: 'https://localhost:8443', tls-server-name: {OLD}"),
                vec!["TLS server name", authority],
            ),
            (
                "server: 'https://localhost:8443', tls-server-name: kubernetes".into(),
                vec![authority],
            ),
            ("server: 'https://gateway.example', certificate-authority-data: b3du".into(), vec![]),
        ] {
            assert_eq!(correct(&fields).parts(), want, "{fields}");
        }
        let through_hosts_file = correct(&format!("server: 'https://{OLD}:8443'"));
        assert_eq!(through_hosts_file.server, Some(format!("https://{NEW}:8443")));
    }
}
