//! The errors and advice that the user sees when a tunnel cannot be opened.

use std::io;

use super::failure::{NotStarted, StartFailure};
use super::files::TunnelFiles;
use super::port::NoAnswer;
use super::{Tunnel, log};
use crate::error::{Advice, Cause, Error};
use crate::system::clock::format_span;

const STOPPED: &str = "it was stopped before the cluster answered";

/// Returns the error from the last attempt to start this tunnel, if that attempt failed.
pub fn last_failure(tunnel: &Tunnel, files: &TunnelFiles) -> Option<Error> {
    let failure = files.failure().filter(|failure| failure.attempt.tunnel == *tunnel)?;
    Some(describe(tunnel, Some(&failure), log::last_lines(&files.log())).0)
}

/// The error with which `get` reports a start that has failed. It leaves out the command's
/// `shown_lines`, which the user has seen already.
pub(super) fn start_failed(
    tunnel: &Tunnel,
    files: &TunnelFiles,
    shown_lines: &[String],
    start_command: Option<String>,
    now: i64,
) -> Error {
    let (failure, mut lines) = (files.failure(), log::last_lines(&files.log()));
    lines.retain(|line| !shown_lines.contains(line));
    let (error, advice) = describe(tunnel, failure.as_ref(), lines);
    let lead = match failure.map(|it| it.seconds_of_pause_left(now)) {
        Some(seconds @ 1..) => {
            format!("It is not tried again for {}. To try it now,", format_span(seconds))
        }
        _ => "To try it".into(),
    };
    let lead = format!("{lead} in the foreground, where it can prompt,");
    let start = match start_command {
        Some(command) => Advice::command(format!("{lead} run:"), command),
        None => format!(
            "{lead} run `eks-token tunnel start --context NAME` for a context that has this tunnel."
        )
        .into(),
    };
    error.remedy(advice.and(start))
}

/// The error of `tunnel start`, whose user has seen the command's output.
pub(super) fn failed_in_foreground(tunnel: &Tunnel, files: &TunnelFiles) -> Error {
    let (error, advice) = describe(tunnel, files.failure().as_ref(), Vec::new());
    error.remedy(advice)
}

/// Returns what went wrong, and any advice that is particular to it. The error names the program
/// that actually ran, which may come from another context that shares the tunnel.
fn describe(
    wanted: &Tunnel,
    failure: Option<&StartFailure>,
    lines: Vec<String>,
) -> (Error, Advice) {
    let program = failure.map_or(wanted, |it| &it.attempt.tunnel).program().to_owned();
    let (status, advice) = match failure.map(|it| &it.why) {
        Some(NotStarted::CannotRun(cause)) => {
            let error = Error::config(format!("cannot run {program}: {cause}"));
            let advice = "Check that it is on PATH, or write the whole command with its full path.";
            return (while_opening(wanted, error), advice.into());
        }
        Some(NotStarted::Failed(status)) => (status.as_str(), None),
        Some(NotStarted::Finished) => (
            "it exited, but it must stay in the foreground",
            Some(
                "For ssh, pass -N, and not -f. Inside a script or `sh -c`, also pass -o ControlPath=none.",
            ),
        ),
        Some(NotStarted::NoAnswer(NoAnswer::NotListening)) => {
            ("it did not listen on its port in time", None)
        }
        Some(NotStarted::NoAnswer(NoAnswer::Silent)) => (
            "it listens, but the cluster is silent",
            Some(
                "Check that the cluster's security group allows port 443 from the machine in between.",
            ),
        ),
        Some(NotStarted::NoAnswer(NoAnswer::Closed)) => (
            "it listens, but closes each connection",
            Some(
                "Check that the machine in between may forward ports, and can resolve and reach the cluster's endpoint.",
            ),
        ),
        Some(NotStarted::NoAnswer(NoAnswer::NotTls)) => (
            "it leads to something other than a cluster",
            Some("Check that it forwards {port} to port 443 of {host}."),
        ),
        None => (STOPPED, None),
    };
    let cause = Cause::ProgramFailed { program, status: status.into(), stderr: lines.join("\n") };
    (while_opening(wanted, cause.into()), advice.map(Advice::from).unwrap_or_default())
}

/// The error for a client that has just been shown why the tunnel failed.
pub(super) fn still_failing(tunnel: &Tunnel) -> Error {
    Error::config(format!(
        "the tunnel to {} is still not open, for the reason above",
        tunnel.cluster
    ))
}

pub(super) fn still_starting(tunnel: &Tunnel) -> Error {
    let error = Error::config("its command is still starting")
        .remedy(Advice::command("Try again. To see its log, run:", "eks-token tunnel list"));
    while_opening(tunnel, error)
}

/// The error for a local port that is already in use. `holder` is our own tunnel to another
/// cluster, if that is what uses the port.
pub fn port_taken(tunnel: &Tunnel, holder: Option<&Tunnel>) -> Error {
    let holder = match holder {
        Some(it) if it.cluster == tunnel.cluster => {
            format!("the tunnel to another cluster of that name, at {}", it.host)
        }
        Some(it) => format!("the tunnel to {}", it.cluster),
        None => "another program".into(),
    };
    let error = Error::config(format!("port {} is taken by {holder}", tunnel.port)).remedy(
        "End that, or move this tunnel to a free port:\n\
         eks-token kubeconfig sync --context NAME --tunnel-port PORT",
    );
    while_opening(tunnel, error)
}

/// The error for a failure of our own files, locks or supervisor, as opposed to a failure of the
/// user's command.
pub(super) fn cannot_supervise(tunnel: &Tunnel, cause: &io::Error) -> Error {
    let error = Error::config(format!("cannot look after its command: {cause}")).remedy(
        "Try again. A tunnel needs a home folder in which eks-token can write and lock files.",
    );
    while_opening(tunnel, error)
}

fn while_opening(tunnel: &Tunnel, error: Error) -> Error {
    error.context(format_args!("cannot open the tunnel to {}", tunnel.cluster))
}
