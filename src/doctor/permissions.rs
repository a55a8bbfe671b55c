//! Describes what an identity may do in a cluster that accepts it. This is for a user who runs
//! `doctor` after kubectl has said Forbidden, and who finds that every check passes.

use serde_json::json;

use super::CheckedCluster;
use super::api::Api;
use crate::clusters::in_parallel;
use crate::clusters::phrases::{all_of, one_of};

/// Actions that tell the usual roles apart: a description, and the verb, API group, resource and
/// subresource to ask about.
const SAMPLE_ACTIONS: [(&str, [&str; 4]); 4] = [
    ("list pods", ["list", "", "pods", ""]),
    ("change deployments", ["update", "apps", "deployments", ""]),
    ("exec into pods", ["create", "", "pods", "exec"]),
    ("read secrets", ["get", "", "secrets", ""]),
];

/// Returns sentences about the identity's permissions. Unless it may do everything, they also name
/// the other contexts for the cluster, one of which may have the permission that is missing.
pub fn describe(api: &Api, target: &CheckedCluster<'_>) -> Vec<String> {
    if let Ok(true) = api.is_allowed(json!({"verb": "*", "group": "*", "resource": "*"})) {
        return vec!["You may do anything in this cluster.".into()];
    }
    let others = target.context.map(|it| &it.alternatives[..]).unwrap_or_default();
    let others = (!others.is_empty()).then(|| {
        format!(
            "If kubectl says Forbidden, try another context for this cluster: {}.",
            all_of(others)
        )
    });
    in_namespace(api, target.namespace()).into_iter().chain(others).collect()
}

/// Returns `None` if the cluster does not answer every question.
fn in_namespace(api: &Api, namespace: &str) -> Option<String> {
    let answers = in_parallel(&SAMPLE_ACTIONS, SAMPLE_ACTIONS.len(), |(_, action)| {
        let [verb, group, resource, subresource] = action;
        let attributes = json!({
            "namespace": namespace,
            "verb": verb,
            "group": group,
            "resource": resource,
            "subresource": subresource,
        });
        api.is_allowed(attributes).ok()
    });
    let answers: Vec<bool> = answers.into_iter().collect::<Option<_>>()?;
    let with_answer = |wanted| -> Vec<_> {
        let actions = SAMPLE_ACTIONS.iter().zip(&answers);
        actions.filter(|(_, answer)| **answer == wanted).map(|((title, _), _)| *title).collect()
    };
    let abilities = match (with_answer(true), with_answer(false)) {
        (allowed, denied) if denied.is_empty() => format!("may {}", all_of(allowed)),
        (allowed, denied) if allowed.is_empty() => format!("may not {}", one_of(denied)),
        (allowed, denied) => format!("may {}, but not {}", all_of(allowed), one_of(denied)),
    };
    Some(format!(
        "In the namespace {namespace}, you {abilities}. For the rest, run `kubectl auth can-i --list`."
    ))
}
