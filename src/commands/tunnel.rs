//! `tunnel start`, `tunnel list` and `tunnel stop`, and the tunnel functions that other commands
//! share with them.

use std::path::Path;

use serde_json::{Value, json};

use crate::auth::caller::{Caller, TokenNeeds};
use crate::auth::sources::{Interaction, Purpose};
use crate::cli::{Format, TunnelCommand, TunnelStartArgs, TunnelStopArgs};
use crate::error::{Error, Result};
use crate::kubeconfig::{Invocation, Kubeconfig, Paths, Selection};
use crate::system::clock::{format_span, format_time};
use crate::system::text::printable;
use crate::system::{Env, System, shell};
use crate::tunnel::{
    self, CommandState, RunningTunnel, Tunnel, TunnelRecord, credentials, port, supervisor,
};

pub fn run(command: TunnelCommand, system: &System) -> Result<()> {
    match command {
        TunnelCommand::Start(args) => start(&args, system),
        TunnelCommand::List(args) => list(args.output, system),
        TunnelCommand::Stop(args) => stop(&args, system),
        TunnelCommand::Supervise => supervisor::run_in_background(system),
        TunnelCommand::Credentials(index) => {
            super::print(credentials::ask_supervisor(index, &system.env)?.expose())
        }
    }
}

/// Follows the entry as kubectl would, since the user has asked for its command to be run.
fn start(args: &TunnelStartArgs, system: &System) -> Result<()> {
    let (context, Invocation { get, tunnel, env }) =
        entry_of(args.context.as_deref(), args.kubeconfig.as_deref(), &system.env)?;
    let tunnel = tunnel.ok_or_else(|| no_tunnel_error(&context))?;
    let sign_in = get.options.sign_in_mode(&env, true)?;
    let interaction = Interaction::new(Purpose::Attended, None)?;
    let caller = Caller::new(System { env, ..system.clone() }, get.options, get.cache, interaction);
    let needs =
        TokenNeeds { cluster: &get.cluster, is_for_a_client: false, sign_in, wants_session: true };
    let (_, session) = caller.token(needs)?;
    supervisor::run_in_foreground(&tunnel, &caller, session)
}

fn list(format: Format, system: &System) -> Result<()> {
    let tunnels = tunnel::running(&system.env);
    if format == Format::Json {
        return super::print(&format!("{:#}\n", json!({"tunnels": as_json(&tunnels)})));
    }
    if tunnels.is_empty() {
        system.log.tell(format_args!("No tunnel is running."));
    }
    let describe = |running: &RunningTunnel| {
        let state = match running.state {
            CommandState::Starting => "  Its command is starting.\n",
            CommandState::Listening(_) => "",
            CommandState::Ended => {
                "  Its command has ended. The next connection starts it again.\n"
            }
        };
        format!(
            "{}\n{state}  Command: {}\n  Log:     {}\n",
            summary(running, system),
            printable(&shell::command_line(&[], &command_of(running))),
            printable(&running.files.log().to_string_lossy()),
        )
    };
    super::print(&tunnels.iter().map(describe).collect::<String>())
}

fn stop(args: &TunnelStopArgs, system: &System) -> Result<()> {
    let of_context = |name: &str| {
        let (_, entry) = entry_of(Some(name), args.kubeconfig.as_deref(), &system.env)?;
        entry.tunnel.ok_or_else(|| no_tunnel_error(name))
    };
    let named = args.context.as_deref().map(of_context).transpose()?;
    let is_selected =
        |it: &TunnelRecord| named.as_ref().is_none_or(|named| it.tunnel.has_same_endpoints(named));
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

fn no_tunnel_error(context: &str) -> Error {
    Error::config(format!("the context {context} has no tunnel")).remedy(
        "`eks-token kubeconfig sync --help` shows how to give it one, and `eks-token tunnel list` shows those that are running.",
    )
}

/// Stops each running tunnel that `is_selected` accepts, tells the user, and returns how many there
/// were. If one cannot be stopped, the rest are still stopped before the error is returned.
pub fn stop_each(system: &System, is_selected: impl Fn(&TunnelRecord) -> bool) -> Result<usize> {
    let mut tunnels = tunnel::running(&system.env);
    tunnels.retain(|running| is_selected(&running.record));
    let stop = |running: &RunningTunnel| {
        let cluster = &running.record.tunnel.cluster;
        tunnel::stop(running)
            .map(|()| system.log.tell(format_args!("Stopped the tunnel to {cluster}.")))
    };
    Error::combine("stop every tunnel", tunnels.iter().filter_map(|it| stop(it).err()).collect())?;
    Ok(tunnels.len())
}

/// Returns the name and the exec entry of the context `name`, or of the current context if `name`
/// is `None`.
pub fn entry_of(
    name: Option<&str>,
    file: Option<&Path>,
    env: &Env,
) -> Result<(String, Invocation)> {
    let config = Kubeconfig::load(&Paths::find(file, env)?)?;
    let context = config.require_context(name)?;
    Ok((context.name.clone(), config.read(context, env).require_direct(context)?))
}

/// Returns the `tunnel start` command that opens `tunnel` as `caller`. A client does not tell its
/// plugin the context's name, so we look for a context with the same options.
pub fn start_command(tunnel: &Tunnel, caller: &Caller) -> Option<String> {
    let (env, options) = (&caller.system().env, caller.options().to_arguments());
    let config = Kubeconfig::load_readable(&Paths::find(None, env).ok()?);
    let is_this_entry = |selection: &Selection<'_>| {
        selection.read(env).direct().is_some_and(|it| {
            it.tunnel.as_ref() == Some(tunnel)
                && it.get.options.to_arguments() == options
                && it.env.get("AWS_PROFILE") == env.get("AWS_PROFILE")
        })
    };
    let context = config.selections().find(is_this_entry)?.context;
    Some(shell::command_line(&[], &["eks-token", "tunnel", "start", "--context", &context.name]))
}

/// Describes a tunnel in one line, such as `prod on 127.0.0.1:20443, started 5 minutes ago`.
pub fn summary(RunningTunnel { record, .. }: &RunningTunnel, system: &System) -> String {
    let Tunnel { cluster, port, .. } = &record.tunnel;
    let age = format_span(system.clock.now() - record.started);
    format!("{} on {}, started {age} ago", printable(cluster), port::address(*port))
}

pub fn as_json(tunnels: &[RunningTunnel]) -> Value {
    let describe = |running: &RunningTunnel| {
        let TunnelRecord { tunnel, started, process_id, .. } = &running.record;
        json!({
            "cluster": tunnel.cluster,
            "host": tunnel.host,
            "port": tunnel.port,
            "command": command_of(running),
            "started": format_time(*started),
            "pid": process_id,
            "log": running.files.log().to_string_lossy(),
        })
    };
    tunnels.iter().map(describe).collect()
}

fn command_of(RunningTunnel { record, state, .. }: &RunningTunnel) -> Vec<String> {
    record.tunnel.words(match state {
        CommandState::Listening(port) => Some(*port),
        CommandState::Starting | CommandState::Ended => None,
    })
}
