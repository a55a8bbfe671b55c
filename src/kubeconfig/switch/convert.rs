//! Decides how `convert` changes one `exec` entry to run eks-token, or why it must skip the entry.

use super::decision::{
    Change, Decision, ExecEntry, PluginCommand, SwitchOutcome, skipped, skipped_with_advice,
};
use super::helpers::HelperFinder;
use super::{Conversion, ReuseHelper};
use crate::auth::arguments::TokenRequest;
use crate::auth::exec_credential::{V1ALPHA1, V1BETA1};
use crate::auth::identity::SUGGESTED_REUSE;
use crate::kubeconfig::program::{Program, crosses_to_windows, is_path};
use crate::kubeconfig::yaml::ScalarChange;
use crate::kubeconfig::{Unacceptable, converted, redact, wrapper};
use crate::system::shell;

pub fn decide<'a>(
    entry: &ExecEntry<'a>,
    absolute: bool,
    Conversion { wrapped, sign_in, reuse_helper }: Conversion<'_>,
    helpers: &HelperFinder,
) -> Decision<'a> {
    let Some(command) = entry.plugin_command() else { return Err(not_recognised(entry, absolute)) };
    let runs_eks_token = command.program == Program::EksToken;
    let needs_path = absolute
        || is_path(command.word)
        || command.wrapped_at.is_some_and(|at| wrapper::changes_path(entry.exec, at));
    let value = entry.own.spelled(needs_path);

    if !runs_eks_token {
        let request = check_same_identity(entry, &command)?;
        check_kubectl_accepts(entry, &command, &request)?;
    }
    if command.wrapped_at.is_some() && (!wrapped || wrapper::runs_elsewhere(entry.exec)) {
        return Err(if runs_eks_token { SwitchOutcome::Done } else { skip_wrapped(entry, value) });
    }

    let mut change = Change::default();
    if runs_eks_token {
        change.original = entry.original.clone();
    }
    if !runs_eks_token || (absolute && command.word != value) {
        let written = match runs_eks_token {
            true => change.original.command.take(),
            false => Some(entry.document.spelling(command.node).to_owned()),
        };
        change.original.command = spelling_to_record(&command, written, value);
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
    let is_reuse_given = matches!(reuse_helper, ReuseHelper::Given(_));
    let helper =
        (is_reuse_given || !runs_eks_token).then(|| helpers.find(entry, &command)).flatten();
    let reuse = match (helper, reuse_helper) {
        (Some(_), ReuseHelper::Given(span)) => Some(span),
        (Some(helper), ReuseHelper::Accepted) if helper.is_reuse_undecided() => {
            Some(SUGGESTED_REUSE)
        }
        (Some(helper), ReuseHelper::Unchanged) if helper.is_reuse_undecided() => {
            change.helper_to_reuse = Some(helper.words[0].clone());
            None
        }
        _ => None,
    };
    change.arguments = entry.with_options([sign_in, reuse]);
    if change.values.is_empty() && change.arguments.is_none() {
        Err(SwitchOutcome::Done)
    } else {
        Ok(change)
    }
}

/// Fails unless eks-token would use the same AWS identity as the program that it replaces. Returns
/// the parsed arguments.
fn check_same_identity(
    entry: &ExecEntry<'_>,
    command: &PluginCommand<'_>,
) -> Result<TokenRequest, SwitchOutcome> {
    if command.peer() != Some(command.program) {
        return Err(skipped(format!("it runs {}, but not to get a token", command.program.name())));
    }
    if crosses_to_windows(command.word, entry.env) {
        return Err(skipped(format!(
            "{} is a Windows program, which reads Windows's AWS settings; eks-token would read ~/.aws here",
            command.word
        )));
    }
    converted(command.args, &entry.environment()).map_err(skipped)
}

fn check_kubectl_accepts(
    entry: &ExecEntry<'_>,
    command: &PluginCommand<'_>,
    request: &TokenRequest,
) -> Result<(), SwitchOutcome> {
    // The output format of a wrapped command is not checked, because the wrapper may turn it into
    // an ExecCredential.
    let reasons =
        entry.exec.why_unacceptable(Some(request).filter(|_| command.wrapped_at.is_none()));
    reasons.into_iter().try_for_each(|reason| {
        let (why, advice) = match reason {
            // `convert` upgrades the `apiVersion` itself.
            Unacceptable::OutdatedApiVersion => return Ok(()),
            // Converting does not make these faults worse, and `doctor` reports them.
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
        Err(skipped_with_advice(
            format!("kubectl refuses it, because {why}"),
            format!("{advice} Then convert again."),
        ))
    })
}

/// Returns the old command's spelling (`written`) if it must be recorded for `revert`. There is no
/// need when the default of `revert` gives the same text: the program's plain name, in the quoting
/// style that the new `value` will have.
fn spelling_to_record(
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

/// Explains why an entry that runs its command through a wrapper is not converted.
fn skip_wrapped(entry: &ExecEntry<'_>, replacement: &str) -> SwitchOutcome {
    let wrapper = &entry.exec.command;
    if wrapper::runs_elsewhere(entry.exec) {
        return skipped(format!("{wrapper} runs its command where eks-token may not be installed"));
    }
    match wrapper::replace_peer(entry.exec, replacement, entry.env) {
        Some(Ok(line)) => skipped_with_advice(
            format!("it runs its command through {wrapper}"),
            format!("With --wrapped, it would run: {line}"),
        ),
        Some(Err(why)) => skipped(why),
        None => entry.unrelated(),
    }
}

/// Returns the outcome for an entry in which eks-token, the AWS CLI and aws-iam-authenticator were
/// not found. One of them may still run inside a script or under an unknown name, in which case the
/// outcome says how to convert the entry by hand.
fn not_recognised(entry: &ExecEntry<'_>, absolute: bool) -> SwitchOutcome {
    let (command, args) = (&entry.exec.command, &entry.exec.args);
    let replacement = entry.own.spelled(absolute);
    if wrapper::runs_elsewhere(entry.exec) && args.iter().any(|arg| arg.contains("get-token")) {
        return skip_wrapped(entry, replacement);
    }
    match wrapper::peer_in_script(entry.exec, entry.env) {
        Some(Ok(peer)) => {
            let why = format!("its command is inside a script for {command}");
            return skipped_with_advice(
                why,
                format!(
                    "In that script, replace the word that runs {} with: {}",
                    peer.name(),
                    shell::quote(replacement)
                ),
            );
        }
        Some(Err(why)) => return skipped(why),
        None => {}
    }
    let peer =
        entry.exec.arguments().intended_program().filter(|&program| program != Program::EksToken);
    match (peer, peer.and_then(|_| converted(args, &entry.environment()).err())) {
        (Some(peer), None) => {
            let words = [&[replacement.to_owned()], &args[..]].concat();
            skipped_with_advice(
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
        _ if args.windows(2).any(|pair| pair == ["eks", "get-token"]) => skipped_with_advice(
            format!("it runs the AWS CLI through {command}, in a way that eks-token cannot follow"),
            "Write a new entry with: eks-token kubeconfig add --cluster-name NAME",
        ),
        _ => entry.unrelated(),
    }
}
