//! Decides how `revert` changes one `exec` entry back to the AWS CLI or aws-iam-authenticator, or
//! why it must skip the entry.

use super::decision::{
    ADDED_OPTIONS, Change, Decision, ExecEntry, SwitchOutcome, skipped, skipped_with_advice,
};
use crate::auth::exec_credential::V1BETA1;
use crate::kubeconfig::exec::compatibility::why_refused;
use crate::kubeconfig::program::{Program, find_on_path, is_path};
use crate::kubeconfig::yaml::{Document, Node, ScalarChange};
use crate::kubeconfig::{Arguments, wrapper};

pub fn decide<'a>(entry: &ExecEntry<'a>, absolute: bool) -> Decision<'a> {
    let command = entry.plugin_command().ok_or_else(|| {
        match wrapper::peer_in_script(entry.exec, entry.env) {
            Some(_) => SwitchOutcome::Done,
            None => entry.unrelated(),
        }
    })?;
    if command.program != Program::EksToken {
        return Err(SwitchOutcome::Done);
    }
    let peer = command.peer().ok_or_else(|| {
        skipped_with_advice(
            "it was written for eks-token, so there is nothing to go back to",
            "Write an entry for the AWS CLI with: aws eks update-kubeconfig --name CLUSTER",
        )
    })?;
    if Arguments(command.args).tunnel().is_some() {
        return Err(skipped_with_advice(
            format!("it has a tunnel, which {} cannot open", peer.name()),
            "First remove that with: eks-token kubeconfig sync --context NAME --no-tunnel",
        ));
    }
    if let Some(why) =
        why_refused(peer, &Arguments(command.args).without(&ADDED_OPTIONS), &entry.environment())
    {
        return Err(skipped(format!("{} would refuse its arguments: {why}", peer.name())));
    }

    let recorded = restore_spelling(command.node, entry.original.command.as_ref())
        .filter(|recorded| Program::named_by(&recorded.value) == Some(peer))
        .filter(|recorded| !absolute || is_path(&recorded.value));
    let plain = |value| ScalarChange { node: command.node, value, spelling: None };
    let mut values = vec![match recorded {
        Some(recorded) => recorded,
        None if absolute => find_on_path(peer.name(), entry.env)
            .and_then(|path| path.into_os_string().into_string().ok())
            .map(plain)
            .ok_or_else(|| skipped(format!("--absolute needs {} on PATH", peer.name())))?,
        None => plain(peer.name().to_owned()),
    }];
    // Restore the `apiVersion` only if it is still the one that `convert` wrote. A version that the
    // user has chosen since then is kept.
    let upgraded = entry.node.get("apiVersion").filter(|node| node.text() == Some(V1BETA1));
    values.extend(
        upgraded.and_then(|node| restore_spelling(node, entry.original.api_version.as_ref())),
    );
    Ok(Change { values, arguments: entry.without_added_options(), ..Change::default() })
}

/// Returns the change that restores `node` to a spelling that `convert` recorded, if there is a
/// valid one.
fn restore_spelling<'a>(node: &'a Node, spelling: Option<&String>) -> Option<ScalarChange<'a>> {
    let value = Document::parse(spelling?.clone()).ok()?.root().text()?.to_owned();
    Some(ScalarChange { node, value, spelling: spelling.cloned() })
}
