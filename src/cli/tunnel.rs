//! The arguments that describe a tunnel, and those of the `tunnel` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand, value_parser};
use rustls::pki_types::ServerName;

use super::{Format, context_name};
use crate::error::{Error, Result};
use crate::token::host::{host_of, region_of_server};
use crate::tunnel::{Placeholders, Tunnel, TunnelLine};

// They repeat what the cluster's entry says, because not every client tells its plugin of that.
#[derive(Args, Default)]
#[command(next_help_heading = "Private clusters")]
pub struct TunnelArgs {
    /// Keep this command running, to forward a local port to the cluster
    ///
    /// `eks-token kubeconfig add --tunnel` writes this option, and those below.
    #[arg(long, value_name = "LINE", requires_all = ["tunnel_port", "tunnel_host"], hide_short_help = true)]
    tunnel: Option<String>,

    /// The local port, which is the command's {port}
    #[arg(long, value_name = "PORT", value_parser = value_parser!(u16).range(1..), requires = "tunnel", hide_short_help = true)]
    tunnel_port: Option<u16>,

    /// The cluster's endpoint, which is the command's {host}
    #[arg(long, value_name = "HOST", requires = "tunnel", hide_short_help = true)]
    tunnel_host: Option<String>,

    /// The cluster's account, if the command has {account}
    #[arg(long, value_name = "ID", requires = "tunnel", hide_short_help = true)]
    tunnel_account: Option<String>,
}

impl TunnelArgs {
    /// `region` is the one that the other options name.
    pub fn into_tunnel(self, cluster: &str, region: Option<&str>) -> Result<Option<Tunnel>> {
        let Self {
            tunnel: Some(line), tunnel_port: Some(port), tunnel_host: Some(endpoint), ..
        } = &self
        else {
            return Ok(None);
        };
        let (port, host) = (*port, host_of(endpoint.trim()));
        // This also keeps it from being read as an option of the command.
        if ServerName::try_from(host.as_str()).is_err() {
            return Err(Error::usage(format!("--tunnel-host {endpoint:.80?} is not a host name"))
                .remedy("Pass the cluster's endpoint, as EKS gives it."));
        }
        let region_of_host = region_of_server(&host);
        let region = region_of_host.as_deref().or(region);
        let account = self.tunnel_account.as_deref().filter(|id| !id.is_empty());
        let values = Placeholders { port, host: &host, cluster, region, account };
        let words = TunnelLine::parse(line)?.fill(&values)?;
        Ok(Some(Tunnel { cluster: cluster.into(), host, port, words }))
    }
}

#[derive(Subcommand)]
pub enum TunnelCommand {
    /// List the tunnels that are running
    #[command(after_help = "\
Examples:
  eks-token tunnel list
  eks-token tunnel list --output json")]
    List(TunnelListArgs),

    /// Stop all tunnels, or that of one context
    #[command(after_help = "\
A tunnel opens again when its cluster is next used.

Examples:
  eks-token tunnel stop
  eks-token tunnel stop --context prod")]
    Stop(TunnelStopArgs),

    #[command(skip)]
    Supervise,
}

#[derive(Args)]
pub struct TunnelListArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

#[derive(Args)]
pub struct TunnelStopArgs {
    /// Stop only the tunnel that this context uses
    #[arg(long, value_name = "NAME", value_parser = context_name)]
    pub context: Option<String>,

    /// The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE", requires = "context")]
    pub kubeconfig: Option<PathBuf>,
}
