//! The `--tunnel` options of an exec entry.
//!
//! The port and the host duplicate the kubeconfig's cluster entry, because not every client passes
//! that entry to its plugin.

use rustls::pki_types::ServerName;

use super::Tunnel;
use super::line::TunnelLine;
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
        let (cluster, region) = (&request.cluster, request.options.region.as_deref());
        TunnelOptions::parse(request.tunnel.clone())?
            .map(|it| it.tunnel_to(cluster, region))
            .transpose()
    }

    /// Returns the program and its arguments, for a command that is to listen on `command_port`.
    pub fn words(&self, command_port: Option<u16>) -> Vec<String> {
        let port = command_port.map(|port| port.to_string());
        self.line.fill(|name| match name {
            "port" => port.as_deref(),
            "host" => Some(&self.host),
            "cluster" => Some(&self.cluster),
            "region" => self.region.as_deref(),
            "account" => self.account.as_deref(),
            _ => None,
        })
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

    /// Returns the tunnel to `cluster`, and fails if a placeholder in the command has no value.
    /// `region` is the fallback for a host name that contains no region.
    pub fn tunnel_to(&self, cluster: &str, region: Option<&str>) -> Result<Tunnel> {
        let Self { line, port, host, account } = self.clone();
        let region = region_of_server(&host).or(region.map(Into::into));
        for (name, value, option) in
            [("region", &region, "--region"), ("account", &account, "--tunnel-account")]
        {
            if value.is_none() && line.uses(name) {
                let problem = format!("the tunnel's command has {{{name}}}, and that is not known");
                return Err(Error::usage(problem).remedy(format!("Pass {option}.")));
            }
        }
        Ok(Tunnel { cluster: cluster.into(), host, port, region, account, line })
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
