//! The `--tunnel` options of an exec entry, before the command's placeholders are filled in.
//!
//! The port and the host duplicate the kubeconfig's cluster entry, because not every client passes
//! that entry to its plugin.

use rustls::pki_types::ServerName;

use super::Tunnel;
use super::line::{Placeholders, TunnelLine};
use crate::auth::arguments::{TokenRequest, TunnelArgs};
use crate::auth::identity::non_blank;
use crate::auth::token::host::region_of_server;
use crate::error::{Error, Result};
use crate::system::address::host_of;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TunnelOptions {
    pub line: TunnelLine,
    pub port: u16,
    pub host: String,
    pub account: Option<String>,
}

impl Tunnel {
    /// Returns the tunnel that a token request asks for, if any.
    pub fn of_request(request: &TokenRequest) -> Result<Option<Self>> {
        let fill = |options: TunnelOptions| {
            options.fill(&request.cluster, request.options.region.as_deref())
        };
        TunnelOptions::parse(request.tunnel.clone())?.map(fill).transpose()
    }
}

impl TunnelOptions {
    /// The options' long names, in the order of the fields.
    pub const NAMES: [&str; 4] = ["tunnel", "tunnel-port", "tunnel-host", "tunnel-account"];

    /// Validates the options. Returns `None` unless the command, the port and the host are all
    /// given.
    pub fn parse(args: TunnelArgs) -> Result<Option<Self>> {
        let TunnelArgs {
            tunnel: Some(line),
            tunnel_port: Some(port),
            tunnel_host: Some(endpoint),
            tunnel_account,
        } = args
        else {
            return Ok(None);
        };
        let host = host_of(endpoint.trim());
        // This check also prevents the tunnel's command from reading the host as an option.
        if ServerName::try_from(host.as_str()).is_err() {
            return Err(Error::usage(format!("--tunnel-host {endpoint:.80?} is not a host name"))
                .remedy("Pass the cluster's endpoint, as EKS gives it."));
        }
        Ok(Some(Self {
            line: TunnelLine::parse(&line)?,
            port,
            host,
            account: non_blank(tunnel_account),
        }))
    }

    /// Fills in the command's placeholders. `region` is the fallback for a host name that contains
    /// no region.
    pub fn fill(&self, cluster: &str, region: Option<&str>) -> Result<Tunnel> {
        let Self { line, port, host, account } = self;
        let region_of_host = region_of_server(host);
        let region = region_of_host.as_deref().or(region);
        let values =
            Placeholders { port: *port, host, cluster, region, account: account.as_deref() };
        let words = line.fill(&values)?;
        Ok(Tunnel { cluster: cluster.into(), host: host.clone(), port: *port, words })
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let Self { line, port, host, account } = self;
        let values = [
            Some(line.as_str().into()),
            Some(port.to_string()),
            Some(host.clone()),
            account.clone(),
        ];
        let named = Self::NAMES.into_iter().zip(values);
        named.filter_map(|(name, value)| Some([format!("--{name}"), value?])).flatten().collect()
    }
}
