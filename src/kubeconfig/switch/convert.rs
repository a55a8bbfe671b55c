//! Decides how to make one entry run eks-token, or why to leave it.

use super::decision::{Change, Decision, ExecEntry, PluginCommand, SwitchOutcome, left, left_with};
use crate::auth::arguments::TokenRequest;
use crate::auth::exec_credential::{V1ALPHA1, V1BETA1};
use crate::kubeconfig::program::{Program, crosses_to_windows, is_path};
use crate::kubeconfig::yaml::ScalarChange;
use crate::kubeconfig::{Unacceptable, converted, redact, wrapper};
use crate::system::shell;

pub fn decide<'a>(
    entry: &ExecEntry<'a>,
    absolute: bool,
    wrapped: bool,
    sign_in: Option<&str>,
) -> Decision<'a> {
    let Some(command) = entry.plugin_command() else { return Err(not_recognised(entry, absolute)) };
    let is_ours = command.program == Program::EksToken;
    let needs_path = absolute
        || is_path(command.word)
        || command.wrapped_at.is_some_and(|at| wrapper::changes_path(entry.exec, at));
    let value = entry.own.spelled(needs_path);

    if !is_ours {
        let get = check_same_identity(entry, &command)?;
        check_kubectl_takes_it(entry, &command, &get)?;
    }
    if command.wrapped_at.is_some() && (!wrapped || wrapper::runs_elsewhere(entry.exec)) {
        return Err(if is_ours { SwitchOutcome::Done } else { still_wrapped(entry, value) });
    }

    let mut change = Change::default();
    if is_ours {
        change.original = entry.original.clone();
    }
    if !is_ours || (absolute && command.word != value) {
        let written = match is_ours {
            true => change.original.command.take(),
            false => Some(entry.document.spelling(command.node).to_owned()),
        };
        change.original.command = worth_noting(&command, written, value);
        change.values.push(ScalarChange {
            node: command.node,
            value: value.into(),
            spelling: None,
        });
    }
    if let Some(node) = entry.node.get("apiVersion").filter(|node| node.text() == Some(V1ALPHA1)) {
        change.original.api_version = Some(entry.document.spelling(node).to_owned());
        change.values.push(ScalarChange { node, value: V1BETA1.into(), spelling: None });
    }
    change.sign_in = sign_in.and_then(|mode| entry.with_sign_in(Some(mode)));
    if change.values.is_empty() && change.sign_in.is_none() {
        Err(SwitchOutcome::Done)
    } else {
        Ok(change)
    }
}

fn check_same_identity(
    entry: &ExecEntry<'_>,
    command: &PluginCommand<'_>,
) -> Result<TokenRequest, SwitchOutcome> {
    if command.peer() != Some(command.program) {
        return Err(left(format!("it runs {}, but not to get a token", command.program.name())));
    }
    if crosses_to_windows(command.word, entry.env) {
        return Err(left(format!(
            "{} is a Windows program, which reads Windows's AWS settings; eks-token would read ~/.aws here",
            command.word
        )));
    }
    converted(command.args, &entry.environment()).map_err(left)
}

fn check_kubectl_takes_it(
    entry: &ExecEntry<'_>,
    command: &PluginCommand<'_>,
    get: &TokenRequest,
) -> Result<(), SwitchOutcome> {
    // A wrapper may make an ExecCredential out of any other output.
    let reasons = entry.exec.why_unacceptable(Some(get).filter(|_| command.wrapped_at.is_none()));
    reasons.into_iter().try_for_each(|reason| {
        let (why, advice) = match reason {
            // Converting corrects this.
            Unacceptable::OutdatedApiVersion => return Ok(()),
            // These are no worse afterwards, and doctor names them.
            Unacceptable::NotText { .. } | Unacceptable::UnnamedVariable => return Ok(()),
            Unacceptable::ApiVersion(_) => {
                ("its apiVersion is missing or unknown", format!("Set `apiVersion: {V1BETA1}`."))
            }
            Unacceptable::InteractiveMode(_) => (
                "its interactiveMode is missing or unknown",
                "Set `interactiveMode: IfAvailable`.".into(),
            ),
            Unacceptable::Output => (
                "it does not print an ExecCredential",
                "Remove --output, --query and --token-only.".into(),
            ),
        };
        Err(left_with(
            format!("kubectl refuses it, because {why}"),
            format!("{advice} Then convert again."),
        ))
    })
}

/// The old command as it was `written`, unless `revert` would arrive at that by itself: it writes
/// the program's plain name, in the quotes that it finds.
fn worth_noting(
    command: &PluginCommand<'_>,
    written: Option<String>,
    value: &str,
) -> Option<String> {
    let name = command.peer()?.name();
    let plain = command.node.spell(name);
    let keeps_quotes = command.node.spell(value) == plain.replace(name, value);
    let written = written.unwrap_or_else(|| plain.clone());
    (written != plain || !keeps_quotes).then_some(written)
}

fn still_wrapped(entry: &ExecEntry<'_>, replacement: &str) -> SwitchOutcome {
    let wrapper = &entry.exec.command;
    if wrapper::runs_elsewhere(entry.exec) {
        return left(format!("{wrapper} runs its command where eks-token may not be installed"));
    }
    match wrapper::replace_peer(entry.exec, replacement, entry.env) {
        Some(Ok(line)) => left_with(
            format!("it runs its command through {wrapper}"),
            format!("With --wrapped, it would run: {line}"),
        ),
        Some(Err(why)) => left(why),
        None => entry.unrelated(),
    }
}

/// The entry's words name none of the three programs, but a script or an unknown name may hide one.
fn not_recognised(entry: &ExecEntry<'_>, absolute: bool) -> SwitchOutcome {
    let (command, args) = (&entry.exec.command, &entry.exec.args);
    let replacement = entry.own.spelled(absolute);
    if wrapper::runs_elsewhere(entry.exec) && args.iter().any(|arg| arg.contains("get-token")) {
        return still_wrapped(entry, replacement);
    }
    match wrapper::peer_in_script(entry.exec, entry.env) {
        Some(Ok(peer)) => {
            let why = format!("its command is inside a script for {command}");
            return left_with(
                why,
                format!(
                    "In that script, replace the word that runs {} with: {}",
                    peer.name(),
                    shell::quote(replacement)
                ),
            );
        }
        Some(Err(why)) => return left(why),
        None => {}
    }
    let peer =
        entry.exec.arguments().program_meant().filter(|&program| program != Program::EksToken);
    match (peer, peer.and_then(|_| converted(args, &entry.environment()).err())) {
        (Some(peer), None) => {
            let words = [&[replacement.to_owned()], &args[..]].concat();
            left_with(
                format!(
                    "{command} may do more than {} does, such as choose an identity",
                    peer.name()
                ),
                format!(
                    "If it does not, edit it to run: {}",
                    redact::words(&shell::command_line(&[], &words))
                ),
            )
        }
        _ if args.windows(2).any(|pair| pair == ["eks", "get-token"]) => left_with(
            format!("it runs the AWS CLI through {command}, in a way that eks-token cannot follow"),
            "Write a new entry with: eks-token kubeconfig add --cluster-name NAME",
        ),
        _ => entry.unrelated(),
    }
}
