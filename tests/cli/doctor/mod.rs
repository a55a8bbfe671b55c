//! `doctor`, against stand-ins. tests/e2e/doctor.rs and doctor_fixes.rs use a real API server and kubectl.

mod addresses;
mod authority;
mod cluster;
mod eks_errors;
mod entry;
mod identity;
mod partitions;
mod restraint;
// Paths and the quoting of commands look different on Windows.
#[cfg(unix)]
mod screens;
pub mod world;

use harness::{Diagnosis, Sandbox};
use serde_json::{Value, json};

const V1: &str = "client.authentication.k8s.io/v1";

/// A context for the cluster `prod` whose server is never called, with `changes` to a sound exec entry.
pub fn write_context(sandbox: &Sandbox, arguments: &str, changes: Value) {
    let args: Vec<_> =
        "get --cluster-name prod".split(' ').chain(arguments.split_whitespace()).collect();
    let mut exec = json!({"apiVersion": V1, "command": "eks-token", "args": args, "interactiveMode": "IfAvailable"});
    for (key, value) in changes.as_object().into_iter().flatten() {
        exec[key] = value.clone();
    }
    let config = json!({
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://prod.test", "insecure-skip-tls-verify": true}}],
        "users": [{"name": "u", "user": {"exec": exec}}],
    });
    sandbox.write(".kube/config", config.to_string());
}

#[track_caller]
fn diagnose(sandbox: &Sandbox, options: &str) -> Diagnosis {
    sandbox.eks_token(&format!("doctor {options}")).diagnose()
}

#[track_caller]
fn diagnose_context(sandbox: &Sandbox, arguments: &str, changes: Value) -> Diagnosis {
    write_context(sandbox, arguments, changes);
    diagnose(sandbox, "")
}
