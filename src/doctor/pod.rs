//! A pod into which neither IRSA nor Pod Identity was injected.

use std::path::PathBuf;

use super::{Finding, Registry};
use crate::plan::{Instance, Plan, Source};
use crate::secret::Secret;
use crate::sources::web_identity::Claims;
use crate::system::files::{self, KIB};
use crate::system::{Env, shell};

const TOKEN_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

pub fn is_in_one(env: &Env) -> bool {
    env.get("KUBERNETES_SERVICE_HOST").is_some()
}

pub fn has_only_the_nodes_role(plan: &Plan, env: &Env) -> bool {
    is_in_one(env) && matches!(plan.source, Source::Instance(Instance { last_resort: true, .. }))
}

/// `registry` is there if the node's role stood in.
pub fn finding(env: &Env, registry: Option<&Registry<'_>>) -> Finding {
    let account = service_account(env);
    let whose = account
        .as_ref()
        .map(|(namespace, name)| format!(" (service account {namespace}/{name})"))
        .unwrap_or_default();
    let consequence = if registry.is_some() { ", so it has the node's role" } else { "" };
    let message =
        format!("neither IRSA nor Pod Identity was injected into this pod{whose}{consequence}");

    let lookup = registry.zip(account.as_ref()).and_then(|(registry, (namespace, name))| {
        let (eks, cluster) = registry.client().ok()?;
        Some((cluster, eks.pod_identity_role(cluster, namespace, name).ok()?))
    });
    let (namespace, name) = account.unwrap_or_else(|| ("NAMESPACE".into(), "NAME".into()));
    let create = |cluster| {
        let words = [
            "aws",
            "eks",
            "create-pod-identity-association",
            "--cluster-name",
            cluster,
            "--namespace",
            &namespace,
            "--service-account",
            &name,
            "--role-arn",
            "ROLE",
        ];
        format!(
            "Annotate the service account with eks.amazonaws.com/role-arn, or run: {}\nThen restart the pod: both are injected only when it starts.",
            shell::command_line(&[], &words)
        )
    };
    match lookup {
        Some((cluster, Some(role))) => Finding::fault(format!("{message}, although {cluster} has a Pod Identity association for it, with {role}"))
            .fix("Restart the pod: an association is injected only when it starts. Its cluster needs the eks-pod-identity-agent add-on."),
        Some((cluster, None)) => Finding::warning(format!("{message}, and {cluster} has no Pod Identity association for it")).fix(create(cluster)),
        None => Finding::warning(format!("{message}; its Pod Identity association, if any, cannot be read")).fix(create("CLUSTER")),
    }
}

fn service_account(env: &Env) -> Option<(String, String)> {
    let moved = cfg!(feature = "testing")
        .then(|| env.path("EKS_TOKEN_TEST_SERVICE_ACCOUNT_TOKEN"))
        .flatten();
    let token = files::read_text(&moved.unwrap_or(PathBuf::from(TOKEN_FILE)), 64 * KIB).ok()?;
    let subject = Claims::of(&Secret::new(token.trim()))?.subject;
    let (namespace, name) = subject.strip_prefix("system:serviceaccount:")?.split_once(':')?;
    Some((namespace.into(), name.into()))
}
