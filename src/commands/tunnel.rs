//! `tunnel list` and `tunnel stop`, and the tunnel functions that `status` and `logout` share with
//! them.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::{Format, TunnelCommand, TunnelStopArgs};
use crate::error::{Error, Result};
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::clock::{format_span, format_time};
use crate::system::text::printable;
use crate::system::{Env, System};
use crate::tunnel::{self, RunningTunnel, StartRequest, Tunnel, TunnelFiles, port, supervisor};

pub fn run(command: TunnelCommand, system: &System) -> Result<()> {
    match command {
        TunnelCommand::List(args) => list(args.output, system),
        TunnelCommand::Stop(args) => stop(&args, system),
        TunnelCommand::Supervise => supervisor::run(system)
            .map_err(|cause| Error::other(format!("cannot look after the tunnel: {cause}"))),
    }
}

fn list(format: Format, system: &System) -> Result<()> {
    let tunnels = tunnel::running(&system.env);
    if format == Format::Json {
        return super::print(&format!(
            "{:#}\n",
            json!({"tunnels": as_json(&tunnels, &system.env)})
        ));
    }
    if tunnels.is_empty() {
        system.log.tell(format_args!("No tunnel is running."));
    }
    let describe = |running: &RunningTunnel| {
        let tunnel = &running.request.tunnel;
        format!(
            "{}\n  Command: {}\n  Log:     {}\n",
            summary(running, system),
            printable(&tunnel.command_line()),
            printable(&log_path(tunnel, &system.env)),
        )
    };
    super::print(&tunnels.iter().map(describe).collect::<String>())
}

fn stop(args: &TunnelStopArgs, system: &System) -> Result<()> {
    let of_context = |name: &str| {
        of_context(Some(name), args.kubeconfig.as_deref(), &system.env)?.ok_or_else(|| {
            Error::config(format!("the context {name} has no tunnel"))
                .remedy("To see those that are running, run: eks-token tunnel list")
        })
    };
    let named = args.context.as_deref().map(of_context).transpose()?;
    let is_selected = |it: &StartRequest| {
        named.as_ref().is_none_or(|named| it.tunnel.has_same_port_and_cluster(named))
    };
    if stop_each(system, is_selected)? == 0 {
        match named {
            Some(Tunnel { cluster, .. }) => {
                system.log.tell(format_args!("The tunnel to {cluster} is not running."));
            }
            None => system.log.tell(format_args!("No tunnel is running.")),
        }
    }
    Ok(())
}

/// Stops each running tunnel that `is_selected` accepts, tells the user, and returns how many there
/// were. If one cannot be stopped, the rest are still stopped before the error is returned.
pub fn stop_each(system: &System, is_selected: impl Fn(&StartRequest) -> bool) -> Result<usize> {
    let mut tunnels = tunnel::running(&system.env);
    tunnels.retain(|running| is_selected(&running.request));
    let stop = |RunningTunnel { request: StartRequest { tunnel, .. }, .. }: &RunningTunnel| {
        tunnel::stop(tunnel, &system.env)
            .map(|()| system.log.tell(format_args!("Stopped the tunnel to {}.", tunnel.cluster)))
    };
    Error::combine("stop every tunnel", tunnels.iter().filter_map(|it| stop(it).err()).collect())?;
    Ok(tunnels.len())
}

/// Returns the tunnel in the exec entry of the context `name`, or of the current context if `name`
/// is `None`.
pub fn of_context(name: Option<&str>, file: Option<&Path>, env: &Env) -> Result<Option<Tunnel>> {
    let config = Kubeconfig::load(&Paths::find(file, env)?)?;
    let context = config.require_context(name)?;
    Ok(config.read(context, env).require_direct(context)?.tunnel)
}

/// Describes a tunnel in one line, such as `prod on 127.0.0.1:20443, started 5 minutes ago`.
pub fn summary(running: &RunningTunnel, system: &System) -> String {
    let Tunnel { cluster, port, .. } = &running.request.tunnel;
    let age = format_span(system.clock.now() - running.started);
    format!("{} on {}, started {age} ago", printable(cluster), port::address(*port))
}

pub fn as_json(tunnels: &[RunningTunnel], env: &Env) -> Value {
    let describe = |RunningTunnel { request, started, process_id }: &RunningTunnel| {
        let tunnel = &request.tunnel;
        json!({
            "cluster": tunnel.cluster,
            "host": tunnel.host,
            "port": tunnel.port,
            "command": tunnel.words,
            "started": format_time(*started),
            "pid": process_id,
            "log": log_path(tunnel, env),
        })
    };
    tunnels.iter().map(describe).collect()
}

fn log_path(tunnel: &Tunnel, env: &Env) -> String {
    TunnelFiles::find(env, tunnel.port).map(|it| it.log()).unwrap_or_default().display().to_string()
}
