//! The errors and advice that the user sees when a tunnel cannot be opened.

use std::io;

use super::files::{NotStarted, TunnelFiles};
use super::{START_TIMEOUT, Tunnel, log};
use crate::error::{Advice, Cause, Error};

/// Returns the error from the last attempt to start this tunnel, if that attempt failed.
pub fn last_failure(tunnel: &Tunnel, files: &TunnelFiles) -> Option<Error> {
    files.failure().filter(|failure| failure.tunnel == *tunnel).map(|_| start_failed(tunnel, files))
}

/// The error for a tunnel that ended before the cluster answered. It shows the command that
/// actually ran, which may come from another context that shares the tunnel.
pub(super) fn start_failed(wanted: &Tunnel, files: &TunnelFiles) -> Error {
    let failure = files.failure();
    let tunnel = failure.as_ref().map_or(wanted, |failure| &failure.tunnel);
    let program = tunnel.words.first().cloned().unwrap_or_default();
    let by_hand = |lead: &str| Advice::command(lead, tunnel.command_line());
    const CANNOT_PROMPT: &str = "It cannot prompt you here. To see what it needs, run it by hand:";
    let (status, advice) = match failure.as_ref().map(|failure| &failure.why) {
        Some(NotStarted::CannotRun(cause)) => {
            let advice = "Check that it is on PATH, or give its full path. The command runs without a shell:";
            let error = Error::config(format!("cannot run {program}: {cause}"));
            return while_opening(wanted, error.remedy(by_hand(advice)));
        }
        Some(NotStarted::Failed(status)) => (status.clone(), by_hand(CANNOT_PROMPT)),
        Some(NotStarted::Finished) => (
            "it exited, but it must stay in the foreground".into(),
            by_hand(
                "For ssh, pass -N and -o ControlPath=none, and not -f. To try it, run it by hand:",
            ),
        ),
        Some(NotStarted::NeverAnswered) => (
            format!("no cluster answered on port {} in {} s", tunnel.port, START_TIMEOUT.as_secs()),
            by_hand(CANNOT_PROMPT),
        ),
        None => {
            ("it was stopped before it answered".into(), by_hand("Try again, or run it by hand:"))
        }
    };
    let cause = Cause::ProgramFailed { program, status, stderr: log::last_lines(&files.log()) };
    while_opening(wanted, Error::from(cause).remedy(advice))
}

/// The error for a local port that is already in use. `holder` is our own tunnel to another
/// cluster, if that is what uses the port.
pub fn port_taken(tunnel: &Tunnel, holder: Option<&Tunnel>) -> Error {
    let holder =
        holder.map_or("another program".into(), |it| format!("the tunnel to {}", it.cluster));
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
