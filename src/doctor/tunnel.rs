//! The first part of the `cluster` step, for an exec entry that has `--tunnel`. It checks that the
//! kubeconfig points at the tunnel's port, that the tunnel's program exists, and that a server
//! answers through the tunnel.
//!
//! The tunnel is never started here, because its command comes from a kubeconfig that may be
//! untrusted.

use url::Url;

use super::{Check, CheckedContext, Finding, Report};
use crate::error::{Cause, Error};
use crate::kubeconfig::redact;
use crate::system::address::is_loopback;
use crate::system::{Env, child};
use crate::tunnel::port::{self, ANSWER_TIMEOUT, NoAnswer};
use crate::tunnel::{
    CommandState, RunningTunnel, Tunnel, TunnelFiles, check_no_other_tunnel, errors, locate,
};

/// Checks the tunnel. `env` is the environment that the exec entry's plugin gets. An `Err` holds
/// the finding that explains why the API server cannot be tried.
pub fn check(
    tunnel: &Tunnel,
    context: &CheckedContext<'_>,
    env: &Env,
    report: &mut Report,
) -> Result<(), Finding> {
    let address = port::address(tunnel.port);
    check_entry(tunnel, context)?;
    report.add(
        Check::Cluster,
        Finding::ok(format!("The entry leads into its tunnel, at {address}.")),
    );

    let files = TunnelFiles::find(env, tunnel.port);
    let running = files.as_ref().and_then(TunnelFiles::running);
    match &running {
        Some(RunningTunnel { record, state: CommandState::Listening(port), files })
            if record.tunnel.has_same_endpoints(tunnel) =>
        {
            let program = record.tunnel.program();
            report.add(Check::Cluster, Finding::ok(format!("The tunnel is running {program}.")));
            // On the entry's port, the supervisor would replace a command that does not answer.
            port::ask(*port, &tunnel.host, ANSWER_TIMEOUT)
                .map_err(|why| no_answer(why, files, context))?;
            port::ask(tunnel.port, &tunnel.host, ANSWER_TIMEOUT).map_err(|_| {
                Finding::fault("The tunnel's command works, but the eks-token that holds its port is suspended.")
                    .fix("If you pressed Ctrl-Z in `tunnel start`, run `fg` or `bg` there. Or stop it:")
                    .paste("eks-token tunnel stop")
            })?;
        }
        None if port::is_taken(tunnel.port) => {
            port::ask(tunnel.port, &tunnel.host, ANSWER_TIMEOUT)
                .map_err(|_| errors::port_taken(tunnel, None))?;
            report
                .add(Check::Cluster, Finding::ok("Another program has opened the tunnel's port."));
        }
        _ => {
            check_program(tunnel, env)?;
            running.iter().try_for_each(|running| check_no_other_tunnel(tunnel, running))?;
            let failure = files.and_then(|files| errors::last_failure(tunnel, &files));
            return Err(not_running(tunnel, failure, context));
        }
    }
    report.add(Check::Cluster, Finding::ok("A server answers through the tunnel."));
    Ok(())
}

/// Checks that the kubeconfig's cluster entry sends kubectl through the tunnel.
fn check_entry(tunnel: &Tunnel, context: &CheckedContext<'_>) -> Result<(), Finding> {
    let entry = context.selection.cluster;
    let fault_with_setting = |fault: &str, setting: String| {
        let lead = format!("Set this in the cluster at {}:", entry.origin);
        Err(Finding::fault(fault).fix(lead).paste(setting))
    };
    let server = entry.server.as_deref().and_then(|server| Url::parse(server).ok());
    if !server.is_some_and(|url| is_loopback(&url) && url.port() == Some(tunnel.port)) {
        return fault_with_setting(
            "The entry has a tunnel, but its server is not the tunnel's port.",
            format!("server: https://{}", port::address(tunnel.port)),
        );
    }
    if entry.tls_server_name.is_none() {
        return fault_with_setting(
            "The entry has a tunnel but no tls-server-name, so the cluster's certificate will not fit.",
            format!("tls-server-name: {}", tunnel.host),
        );
    }
    if entry.proxy_url.is_some() {
        return Err(Finding::fault(
            "The entry has a tunnel, but its proxy-url leads kubectl past it.",
        )
        .fix(format!("Remove proxy-url from the cluster at {}.", entry.origin)));
    }
    Ok(())
}

fn check_program(tunnel: &Tunnel, env: &Env) -> Result<(), Finding> {
    let (program, (path, env)) = (tunnel.program(), locate(tunnel, env));
    child::find(path, &env).map(drop).ok_or_else(|| {
        Finding::fault(format!("The tunnel's program, {program}, cannot be found."))
            .fix("Install it, or write the whole command with its full path after --tunnel.")
    })
}

fn not_running(tunnel: &Tunnel, failure: Option<Error>, context: &CheckedContext<'_>) -> Finding {
    let has_failed = failure.is_some();
    let finding = match failure {
        Some(error) => failed_start(&error),
        None => Finding::unchecked(
            "The cluster was not tried. Its tunnel's command is not running, and doctor runs no program that a kubeconfig names.",
        ),
    };
    let (advice, command) = match has_failed {
        true => (
            "If you trust that, try it in the foreground, where it can prompt:",
            context.command_of(
                "eks-token",
                &["tunnel", "start", "--context", &context.selection.context.name],
            ),
        ),
        false => (
            "If you trust that, let kubectl open the tunnel, and then run doctor again:",
            kubectl(context),
        ),
    };
    finding
        .fix("The tunnel's command is:")
        .paste(redact::words(&tunnel.command_line()))
        .fix(advice)
        .paste(command)
}

/// Shows the same lines as `get`, because the very last one often gives only the consequence.
fn failed_start(error: &Error) -> Finding {
    let problem = super::sentence(&error.message());
    let finding = Finding::fault(format!("{problem} That was at the last attempt."));
    match &*error.cause {
        Cause::ProgramFailed { stderr, .. } if !stderr.is_empty() => {
            let finding = finding.fix("Its last lines were:");
            stderr.lines().fold(finding, |finding, line| finding.paste(format!("| {line}")))
        }
        _ => finding,
    }
}

fn no_answer(why: NoAnswer, files: &TunnelFiles, context: &CheckedContext<'_>) -> Finding {
    let problem = match why {
        NoAnswer::NotListening => "it does not listen on its port",
        NoAnswer::Closed => "its far end cannot reach the cluster",
        NoAnswer::Silent => "it hangs, as a tunnel may after sleep",
        NoAnswer::NotTls => "it leads to something other than a cluster",
    };
    Finding::fault(format!("The tunnel is running, but {problem}."))
        .fix("The next connection replaces its command. If that fails, kubectl says why:")
        .paste(kubectl(context))
        .detail(format!("The tunnel's log is {}.", files.log().display()))
}

fn kubectl(context: &CheckedContext<'_>) -> String {
    context.command_of("kubectl", &["version", "--context", &context.selection.context.name])
}
