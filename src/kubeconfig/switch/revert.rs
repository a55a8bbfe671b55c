//! Decides how to give one entry back to the AWS CLI or aws-iam-authenticator, or why to leave it.

use super::decision::{Change, Decision, ExecEntry, SIGN_IN, SwitchOutcome, left, left_with};
use crate::auth::exec_credential::V1BETA1;
use crate::kubeconfig::Arguments;
use crate::kubeconfig::exec::compatibility::objection;
use crate::kubeconfig::program::{Program, find_on_path, is_path};
use crate::kubeconfig::yaml::{Document, Node, ScalarChange};

pub fn decide<'a>(entry: &ExecEntry<'a>, absolute: bool) -> Decision<'a> {
    let command = entry.plugin_command().ok_or_else(|| entry.unrelated())?;
    if command.program != Program::EksToken {
        return Err(SwitchOutcome::Done);
    }
    let peer = command.peer().ok_or_else(|| {
        left_with(
            "it was written for eks-token, so there is nothing to go back to",
            "Write an entry for the AWS CLI with: aws eks update-kubeconfig --name CLUSTER",
        )
    })?;
    if let Some(why) =
        objection(peer, &Arguments(command.args).without(&[SIGN_IN]), &entry.environment())
    {
        return Err(left(format!("{} would refuse its arguments: {why}", peer.name())));
    }

    let noted = as_noted(command.node, entry.original.command.as_ref())
        .filter(|noted| Program::named_by(&noted.value) == Some(peer))
        .filter(|noted| !absolute || is_path(&noted.value));
    let plain = |value| ScalarChange { node: command.node, value, spelling: None };
    let mut values = vec![match noted {
        Some(noted) => noted,
        None if absolute => find_on_path(peer.name(), entry.env)
            .and_then(|path| path.into_os_string().into_string().ok())
            .map(plain)
            .ok_or_else(|| left(format!("--absolute needs {} on PATH", peer.name())))?,
        None => plain(peer.name().to_owned()),
    }];
    // If the person has since chosen another version, theirs stays.
    let upgraded = entry.node.get("apiVersion").filter(|node| node.text() == Some(V1BETA1));
    values.extend(upgraded.and_then(|node| as_noted(node, entry.original.api_version.as_ref())));
    Ok(Change { values, sign_in: entry.with_sign_in(None), ..Change::default() })
}

fn as_noted<'a>(node: &'a Node, spelling: Option<&String>) -> Option<ScalarChange<'a>> {
    let value = Document::parse(spelling?.clone()).ok()?.root().text()?.to_owned();
    Some(ScalarChange { node, value, spelling: spelling.cloned() })
}
