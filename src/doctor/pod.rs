//! Diagnoses a pod that has no AWS role, because neither IRSA nor EKS Pod Identity was injected
//! into it.

use std::path::PathBuf;

use super::{EksLookup, Finding, Status};
use crate::auth::sources::web_identity::Claims;
use crate::system::files::{self, KIB};
use crate::system::secret::Secret;
use crate::system::{Env, shell};

const TOKEN_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

pub fn is_running_in_pod(env: &Env) -> bool {
    env.get("KUBERNETES_SERVICE_HOST").is_some()
}

/// Returns the finding for a pod whose service account has no AWS role. `has_node_role` is true if
/// the pod has fallen back to its node's credentials.
pub fn finding(env: &Env, has_node_role: bool, lookup: Option<&EksLookup<'_>>) -> Finding {
    let account = service_account(env);
    let whose = account.as_ref().map(|(namespace, name)| format!(" ({namespace}/{name})"));
    let message = format!(
        "This pod's service account{} has no AWS role: neither IRSA nor Pod Identity was injected{}.",
        whose.unwrap_or_default(),
        if has_node_role { ", so the pod uses its node's role" } else { "" }
    );
    let association = lookup.zip(account.as_ref()).and_then(|(lookup, (namespace, name))| {
        lookup.client().ok()?.pod_identity_role(lookup.name, namespace, name).ok()
    });
    if let Some(Some(role)) = &association {
        return Finding::fault(format!(
            "{message} But it has a Pod Identity association, with {role}."
        ))
        .fix("Restart the pod, since an association takes effect only when a pod starts.")
        .fix("The cluster also needs the eks-pod-identity-agent add-on.");
    }
    let (namespace, name) = account.unwrap_or_else(|| ("NAMESPACE".into(), "NAME".into()));
    let cluster = lookup.map_or("CLUSTER", |lookup| lookup.name);
    let create = [
        ["aws", "eks", "create-pod-identity-association"].as_slice(),
        &["--cluster-name", cluster, "--namespace", &namespace, "--service-account", &name],
        &["--role-arn", "ROLE_ARN"],
    ];
    let finding =
        Finding::new(if has_node_role { Status::Warning } else { Status::Fault }, message)
            .fix("Give it a role, and restart the pod. Either annotate the service account with")
            .fix("eks.amazonaws.com/role-arn, or fill in the words in capitals and run:")
            .paste(shell::command_line(&[], &create.concat()));
    match association {
        Some(_) => finding.detail("It has no Pod Identity association."),
        None => finding.detail("Its Pod Identity association, if it has one, cannot be read."),
    }
}

/// Returns the namespace and name of the pod's service account, read from its mounted token.
fn service_account(env: &Env) -> Option<(String, String)> {
    let test_path = cfg!(feature = "testing")
        .then(|| env.path("EKS_TOKEN_TEST_SERVICE_ACCOUNT_TOKEN"))
        .flatten();
    let token = files::read_text(&test_path.unwrap_or(PathBuf::from(TOKEN_FILE)), 64 * KIB).ok()?;
    let subject = Claims::of(&Secret::new(token.trim()))?.subject;
    let (namespace, name) = subject.strip_prefix("system:serviceaccount:")?.split_once(':')?;
    Some((namespace.into(), name.into()))
}
