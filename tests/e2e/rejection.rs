//! Real clients meet a 401 from a real API server.

use std::fs;

use harness::time::wait_for;
use harness::{Command, Role, Sandbox};
use serde_json::json;

use crate::support::{Cluster, V1, exec_entry, kubectl, sandbox};
use crate::terraform::{copy, init, tofu};

const CHECK: &str = "GetCallerIdentity";

/// A profile's role, with `extra` lines, that no cluster knows yet. Gives the role too.
fn laptop(extra: &str) -> (Sandbox, Cluster, String) {
    let sandbox = sandbox();
    let role = sandbox.aws.add_role(Role::named("admin"));
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config(format!("[default]\nrole_arn = {role}\nsource_profile = base\n{extra}"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.write_kubeconfig(&sandbox, exec_entry(V1, "get --cluster-name prod"));
    (sandbox, cluster, role)
}

/// The API server remembers a good token for a while, so it must not have seen this one.
fn cache_a_dead_session(sandbox: &Sandbox) {
    sandbox.run("cache clear").succeeds();
    sandbox.eks_token("get --cluster-name prod").exec_info(false).run().succeeds();
    sandbox.aws.revoke_sessions();
}

fn fails_once_at_most<'a>(sandbox: &Sandbox, cluster: &Cluster, client: impl Fn() -> Command<'a>) {
    sandbox.watch_session_checks();
    // In the second round, the client has cached its discovery, and so makes fewer requests.
    for round in 1..=2 {
        cache_a_dead_session(sandbox);
        let refusals = cluster.refusals().len();

        client().run();
        assert!(cluster.refusals().len() > refusals);
        assert_eq!(
            sandbox.await_session_checks(),
            round,
            "the client did not run its plugin again"
        );

        client().run().succeeds();
    }
}

#[test]
fn kubectl_fails_once_at_most_with_a_dead_session() {
    let (sandbox, cluster, role) = laptop("");
    cluster.add_admin(&role);
    fails_once_at_most(&sandbox, &cluster, || kubectl(&sandbox, "get namespaces"));
}

#[test]
fn helm_fails_once_at_most_with_a_dead_session() {
    let (sandbox, cluster, role) = laptop("");
    cluster.add_admin(&role);
    fails_once_at_most(&sandbox, &cluster, || sandbox.command("helm").arg("list"));
}

#[test]
fn opentofu_fails_once_at_most_with_a_dead_session() {
    let (sandbox, cluster, role) = laptop("");
    cluster.add_admin(&role);
    copy(&sandbox, "tests/e2e/fixtures/namespaces/main.tf", ".");
    let variables = json!({"kubeconfig": sandbox.path(".kube/config")});
    sandbox.write("terraform.tfvars.json", variables.to_string());
    init(&sandbox, "");
    fails_once_at_most(&sandbox, &cluster, || tofu(&sandbox, "plan"));
}

#[test]
fn a_long_lived_client_recovers_by_itself() {
    let (sandbox, cluster, role) = laptop("");
    cluster.add_admin(&role);
    sandbox.watch_session_checks();
    let socket = sandbox.path("proxy");
    let _proxy = kubectl(&sandbox, "proxy --unix-socket").arg(&socket).spawn();
    wait_for("kubectl proxy", || fs::exists(&socket).unwrap().then_some(()));
    let status = || {
        let curl = sandbox.command("curl").args(["--silent", "--output", "body", "--noproxy", "*"]);
        let curl = curl.args(["--write-out", "%{http_code}", "--unix-socket"]).arg(&socket);
        curl.arg("http://localhost/api").run().stdout
    };
    assert_eq!(status(), "200");

    sandbox.aws.revoke_sessions();
    wait_for("the API server to forget the token", || (status() == "401").then_some(()));
    sandbox.await_session_checks();

    // The client still holds the token that it got during the check, so one more request fails.
    assert_eq!([status(), status()], ["401", "200"]);
}

#[test]
fn a_cluster_that_refuses_a_good_identity_costs_no_mfa_code() {
    const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
    let (sandbox, _cluster, _) = laptop(&format!("mfa_serial = {SERIAL}\n"));
    sandbox.run(&format!("login --mfa-code {}", sandbox.aws.mfa_code(SERIAL))).succeeds();
    sandbox.watch_session_checks();
    let start = sandbox.local_now();

    for _ in 0..10 {
        let output = kubectl(&sandbox, "get namespaces").run();
        assert!(!output.exits(1).stderr.contains("MFA"), "{output}");
    }

    sandbox.await_session_checks();
    let minutes_begun = 1 + (sandbox.local_now() - start) as usize / 60;
    assert!((1..=minutes_begun).contains(&sandbox.aws.count(CHECK)));
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}
