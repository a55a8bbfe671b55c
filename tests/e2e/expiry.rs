//! Clients that keep running while their token, and the session behind it, expire.
//!
//! A client's clock cannot be moved, so these tests use sessions that end within seconds.

use std::io::Write;

use harness::time::{self, MINUTE};
use harness::{AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, Role, Sandbox};
use serde_json::json;

use crate::support::{Cluster, V1, V1BETA1, exec_entry, installed, sandbox};
use crate::terraform::{copy, init, tofu};

const TOKEN_LIFETIME: i64 = 10;
/// A token is said to expire a minute before its session does.
const SESSION_LIFETIME: i64 = TOKEN_LIFETIME + MINUTE;

/// Each script prints the access key id that the cluster saw, waits for a line, and does so again.
const PYTHON: &str = r#"
import sys
from kubernetes import client, config
config.load_kube_config()
api = client.AuthenticationV1Api()
def key():
    return api.create_self_subject_review({}).status.user_info.extra["accessKeyId"][0]
print(key())
print("waiting", file=sys.stderr, flush=True)
input()
print(key())
"#;

const JAVASCRIPT: &str = r#"
const { KubeConfig, AuthenticationV1Api } = require("@kubernetes/client-node");
const config = new KubeConfig();
config.loadFromDefault();
const api = config.makeApiClient(AuthenticationV1Api);
const show = async () => {
  const review = await api.createSelfSubjectReview({ body: {} });
  console.log(review.status.userInfo.extra.accessKeyId[0]);
};
show().then(() => {
  console.error("waiting");
  process.stdin.once("data", show);
});
"#;

/// Waits until every token issued so far has expired, then ends their sessions at AWS too.
/// From then on, `role` gives sessions of the usual length.
fn outlive_the_sessions(sandbox: &Sandbox, role: Role) {
    sandbox.aws.add_role(role);
    let end = time::now() + TOKEN_LIFETIME;
    time::wait_for("the token's expiry", || (time::now() > end).then_some(()));
    sandbox.aws.move_clock(SESSION_LIFETIME);
}

fn works_through_an_expiry(program: &str, arguments: [&str; 2], api_version: &str) {
    let sandbox = sandbox();
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let role = sandbox.aws.add_role(Role::named("deployer").sessions_last(SESSION_LIFETIME));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    let exec = exec_entry(api_version, &format!("get --cluster-name prod --role-arn {role}"));
    cluster.write_kubeconfig(&sandbox, exec);
    let (stdin, mut keyboard) = std::io::pipe().expect("a pipe");
    let client = sandbox.command(installed(&format!("clients/bin/{program}"))).args(arguments);
    let client = client.env("NODE_PATH", installed("clients/node_modules")).stdin(stdin).spawn();

    client.wait_for_word("waiting");
    outlive_the_sessions(&sandbox, Role::named("deployer"));
    writeln!(keyboard).expect("a line for the client");
    drop(keyboard);

    let output = client.wait();
    let keys: Vec<_> = output.succeeds().stdout.lines().collect();
    assert!(matches!(keys[..], [before, after] if before != after), "{output}");
    assert_eq!(cluster.refusals(), [""; 0]);
}

#[test]
fn the_python_client_works_through_an_expiry() {
    works_through_an_expiry("python", ["-c", PYTHON], V1BETA1);
}

#[test]
fn the_javascript_client_works_through_an_expiry() {
    works_through_an_expiry("node", ["--eval", JAVASCRIPT], V1);
}

#[test]
fn an_opentofu_apply_outlives_its_first_oidc_token_and_its_first_session() {
    const SUBJECT: &str = "sc://acme/shop/aws";
    let sandbox = sandbox();
    let deployer =
        Role::named("deployer").trusts_web(AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, SUBJECT);
    let role = sandbox.aws.add_role(deployer.clone().sessions_last(SESSION_LIFETIME));
    sandbox.aws.set_web_token_lifetime(SESSION_LIFETIME);
    sandbox.inject_azure_devops_job("connection", SUBJECT);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    copy(&sandbox, "packaging/terraform/cluster-auth", ".");
    copy(&sandbox, "tests/e2e/fixtures/long-apply/main.tf", ".");
    let variables =
        json!({"server": cluster.server(), "ca_file": sandbox.ca_file(), "role_arn": role});
    sandbox.write("terraform.tfvars.json", variables.to_string());
    init(&sandbox, "");

    let mut apply = tofu(&sandbox, "apply -auto-approve").spawn();
    let is_paused = || sandbox.path("waiting").exists();
    time::wait_for("the slow resource", || (is_paused() || !apply.is_running()).then_some(()));
    assert!(is_paused(), "{}", apply.wait());
    let old_token = sandbox.aws.last("AssumeRoleWithWebIdentity").param("WebIdentityToken");
    outlive_the_sessions(&sandbox, deployer);
    sandbox.write("continue", "");

    let output = apply.wait();
    sandbox.aws.assert_no_secret_in(&output.succeeds().stdout);
    sandbox.aws.assert_no_secret_in(&sandbox.read("terraform.tfstate"));
    cluster.admin("get configmap before after");
    assert_eq!(cluster.refusals(), [""; 0]);
    // A job that had saved its OIDC token would have failed here.
    let saved = sandbox.eks_token(&format!("get -i prod --web-identity env:SAVED --role {role}"));
    saved.env("SAVED", old_token.expect("a token")).run().fails(5).mentions(&["expired"]);
}
