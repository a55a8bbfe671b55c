//! The arguments that describe a tunnel, and those of the `tunnel` commands.

use std::path::PathBuf;

use clap::{Args, Subcommand, value_parser};

use super::{Format, context_name};
use crate::clusters::tunnels::TunnelChoice;
use crate::error::{Error, Result};
use crate::tunnel::TunnelLine;

// The tunnel options of `kubeconfig add` and `kubeconfig sync`.
#[derive(Args, Default)]
#[command(next_help_heading = "Private clusters")]
pub struct TunnelChoiceArgs {
    /// Reach the cluster through ssh:DESTINATION or ssm:INSTANCE_ID
    ///
    /// The tunnel opens whenever the cluster is used. LINE may also be a whole command that listens
    /// on the local port {port}. It may hold {host}, {cluster}, {region} and {account}, and runs
    /// without a shell.
    #[arg(long, value_name = "LINE")]
    tunnel: Option<String>,

    /// The tunnel's local port [default: one from 20000 to 29999]
    #[arg(long, value_name = "PORT", value_parser = value_parser!(u16).range(1..))]
    tunnel_port: Option<u16>,

    /// Remove the cluster's tunnel, and connect directly
    #[arg(long, conflicts_with_all = ["tunnel", "tunnel_port"])]
    no_tunnel: bool,
}

impl TunnelChoiceArgs {
    /// Returns what to do with the cluster's tunnel. `has_proxy` is true if `--proxy-url` was
    /// given. A proxy is another route to the cluster, so it removes an existing tunnel and
    /// conflicts with a new one.
    pub fn to_choice(&self, has_proxy: bool) -> Result<TunnelChoice> {
        Ok(match (&self.tunnel, self.tunnel_port) {
            (None, None) if self.no_tunnel || has_proxy => TunnelChoice::Remove,
            (None, None) => TunnelChoice::Keep,
            _ if has_proxy => {
                return Err(Error::usage("a tunnel cannot be used with --proxy-url")
                    .remedy("Remove one of the two."));
            }
            (Some(line), port) => TunnelChoice::Set(TunnelLine::parse_new(line)?, port),
            (None, Some(port)) => TunnelChoice::Move(port),
        })
    }
}

#[derive(Subcommand)]
pub enum TunnelCommand {
    /// Open a context's tunnel in the foreground, where its command can prompt
    #[command(after_help = "\
A tunnel opens by itself when its cluster is used. Use this command if it needs a
passphrase, a host key or a second factor. Ctrl-C ends it.

Examples:
  eks-token tunnel start
  eks-token tunnel start --context prod")]
    Start(TunnelStartArgs),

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

    // The background process that `get` starts for a tunnel. `parse` recognises it without clap.
    #[command(skip)]
    Supervise,

    // The `credential_process` of a tunnel's command. `parse` recognises it without clap.
    #[command(skip)]
    Credentials(Option<usize>),
}

#[derive(Args)]
pub struct TunnelStartArgs {
    /// The context whose tunnel to open [default: the current context]
    #[arg(long, value_name = "NAME", value_parser = context_name)]
    pub context: Option<String>,

    /// The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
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
