//! While the cache is warm, no real client waits for a request to AWS.

use harness::{Role, Service};
use serde_json::json;

use crate::support::{Cluster, V1BETA1, exec_entry, installed, kubectl, repository, sandbox};
use crate::terraform::{copy, init, tofu};

const MANIFEST: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: piped}}";

const PYTHON: &str = r#"
from kubernetes import client, config
for _ in range(3):
    config.load_kube_config()
    client.CoreV1Api().list_namespace()
"#;

const JAVASCRIPT: &str = r#"
const { KubeConfig, CoreV1Api } = require("@kubernetes/client-node");
const config = new KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(CoreV1Api);
Promise.all([1, 2, 3, 4, 5].map(() => api.listNamespace()));
"#;

#[test]
fn ordinary_and_piped_commands_finish_while_sts_holds_every_request() {
    let sandbox = sandbox();
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let role = sandbox.aws.add_role(Role::named("admin"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    let exec = exec_entry(V1BETA1, &format!("get --cluster-name prod --role-arn {role}"));
    cluster.write_kubeconfig(&sandbox, exec);
    copy(&sandbox, "tests/e2e/fixtures/namespaces/main.tf", ".");
    sandbox.write(
        "terraform.tfvars.json",
        json!({"kubeconfig": sandbox.path(".kube/config")}).to_string(),
    );
    init(&sandbox, "");
    kubectl(&sandbox, "get namespaces").run().succeeds();
    sandbox.watch_session_checks();
    sandbox.aws.hold(Service::Sts);

    let chart = repository().join("tests/e2e/fixtures/chart");
    let node = sandbox.command(installed("clients/bin/node")).args(["--eval", JAVASCRIPT]);
    for command in [
        kubectl(&sandbox, "get namespaces"),
        sandbox.command("helm").args(["install", "marker"]).arg(chart),
        tofu(&sandbox, "plan"),
        node.env("NODE_PATH", installed("clients/node_modules")),
    ] {
        command.run().succeeds();
    }
    assert_eq!(sandbox.await_session_checks(), 0);

    // These ask twice for one token. That starts a check in a process of its own.
    kubectl(&sandbox, "apply --filename -").input(MANIFEST).run().succeeds().is_quiet();
    kubectl(&sandbox, "delete --filename -").input(MANIFEST).run().succeeds().is_quiet();
    sandbox.command(installed("clients/bin/python")).args(["-c", PYTHON]).run().succeeds();
    sandbox.aws.release();
    assert!(sandbox.await_session_checks() > 0);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}
