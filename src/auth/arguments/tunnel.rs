//! The options of `get` that describe a tunnel to a private cluster. They are only parsed here; the
//! top-level `tunnel` module acts on them.

use clap::{Args, value_parser};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Private clusters")]
pub struct TunnelArgs {
    /// Keep a tunnel open through ssh:DESTINATION, ssm:INSTANCE_ID or a whole command
    ///
    /// `eks-token kubeconfig add --tunnel` writes this option, and those below.
    #[arg(long, value_name = "LINE", requires_all = ["tunnel_port", "tunnel_host"], hide_short_help = true)]
    pub tunnel: Option<String>,

    /// The local port that clients connect to
    #[arg(long, value_name = "PORT", value_parser = value_parser!(u16).range(1..), requires = "tunnel", hide_short_help = true)]
    pub tunnel_port: Option<u16>,

    /// The cluster's endpoint, which is the command's {host}
    #[arg(long, value_name = "HOST", requires = "tunnel", hide_short_help = true)]
    pub tunnel_host: Option<String>,

    /// The cluster's account, if the command has {account}
    #[arg(long, value_name = "ID", requires = "tunnel", hide_short_help = true)]
    pub tunnel_account: Option<String>,
}
