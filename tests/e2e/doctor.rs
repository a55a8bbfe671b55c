//! `doctor` explains what a real API server will not.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::net::{Authority, Response, Server};
use harness::time::HOUR;
use harness::{AccessEntry, Diagnosis, Sandbox, sso_config};
use serde_json::{Value, json};

use crate::support::{Cluster, REGION, V1, exec_entry, kubectl, sandbox};

const ALICE: &str = "arn:aws:iam::111122223333:user/alice";
const PROD: &str = "--cluster-name prod --region eu-west-1";

/// The cluster `prod`, known to EKS, and Alice's keys.
fn account() -> (Sandbox, Cluster) {
    let sandbox = sandbox();
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    let cluster = Cluster::start(&sandbox, "prod");
    sandbox.aws.add_cluster(cluster.description());
    (sandbox, cluster)
}

/// Writes a context with the address that EKS gives, and `changes` to its cluster entry.
fn diagnose(sandbox: &Sandbox, cluster: &Cluster, options: &str, changes: Value) -> Diagnosis {
    let mut config = cluster.kubeconfig(json!({"exec": exec_entry(V1, &format!("get {options}"))}));
    let entry = &mut config["clusters"][0]["cluster"];
    entry["server"] = json!(cluster.description().endpoint);
    entry["proxy-url"] = json!(cluster.open_tunnel());
    for (key, value) in changes.as_object().into_iter().flatten() {
        entry[key] = value.clone();
    }
    sandbox.write(".kube/config", config.to_string());
    sandbox.eks_token("doctor --context prod").diagnose()
}

#[track_caller]
fn assert_kubectl_says_only_unauthorized(sandbox: &Sandbox) {
    kubectl(sandbox, "get --raw /api").run().fails(1).mentions(&["You must be logged in"]);
}

#[test]
fn a_healthy_set_up_has_no_finding_however_the_server_is_reached() {
    let (sandbox, cluster) = account();
    cluster.add_admin(ALICE);
    let real_name = cluster.description().endpoint["https://".len()..].to_lowercase();
    for changes in [
        Value::Null,
        json!({"proxy-url": cluster.open_tunnel().replace("http", "socks5")}),
        json!({"server": cluster.server(), "proxy-url": null}),
        json!({"server": "https://bastion.test", "tls-server-name": real_name}),
        json!({"certificate-authority-data": null, "certificate-authority": sandbox.ca_file()}),
    ] {
        diagnose(&sandbox, &cluster, PROD, changes).is_all_ok().says(
            "cluster",
            "ok",
            &[ALICE, "system:masters"],
        );
        kubectl(&sandbox, "get --raw /api").run().succeeds();
    }

    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    sandbox.eks_token(&format!("doctor {PROD}")).diagnose().says("cluster", "ok", &[ALICE]).says(
        "access",
        "ok",
        &[],
    );
}

#[test]
fn a_name_or_a_region_that_is_not_the_servers() {
    let (sandbox, cluster) = account();
    cluster.add_admin(ALICE);
    for name in ["a", "b", "c", "staging"] {
        sandbox.aws.add_cluster(harness::Cluster::new(name, REGION));
    }
    for name in ["staging", "gone"] {
        let options = format!("--cluster-name {name} --region {REGION}");
        diagnose(&sandbox, &cluster, &options, Value::Null)
            .blames("cluster-name", &[&format!("signed for {name}"), "to prod"]);
        assert_kubectl_says_only_unauthorized(&sandbox);
    }
    diagnose(&sandbox, &cluster, "--cluster-name gone --region us-east-2", Value::Null)
        .blames("cluster-name", &["to prod", "us-east-2", "--region eu-west-1"]);
    diagnose(&sandbox, &cluster, "--cluster-name prod --region us-east-2", Value::Null).says(
        "cluster-name",
        "warning",
        &["--region eu-west-1"],
    );
}

#[test]
fn a_valid_identity_with_no_access_entry() {
    const PATH_FREE: &str = "arn:aws:iam::111122223333:role/AWSReservedSSO_Admin_0123456789abcdef";
    let (sandbox, cluster) = account();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", HOUR));
    let with_path = PATH_FREE
        .replace("role/", &format!("role/aws-reserved/sso.amazonaws.com/{}/", harness::SSO_REGION));
    let grant = format!(
        "aws eks create-access-entry --region {REGION} --cluster-name prod --principal-arn {with_path}\n"
    );
    let mapping = format!("rolearn: {PATH_FREE}");
    let run = || diagnose(&sandbox, &cluster, &format!("{PROD} --profile work"), Value::Null);

    run().blames("cluster", &["Unauthorized"]).says("cluster-name", "ok", &[]).says(
        "access",
        "fault",
        &["no access entry", &grant, &mapping],
    );
    assert_kubectl_says_only_unauthorized(&sandbox);

    sandbox.aws.add_cluster(harness::Cluster {
        authentication_mode: "CONFIG_MAP",
        ..cluster.description()
    });
    assert!(
        !run()
            .says("access", "fault", &["aws-auth", &mapping])
            .text("access")
            .contains("create-access-entry")
    );

    let entry = AccessEntry { principal: with_path.clone(), ..AccessEntry::default() };
    sandbox
        .aws
        .add_cluster(harness::Cluster { access_entries: vec![entry], ..cluster.description() });
    run().says("access", "fault", &["still refuses"]);
    sandbox.aws.deny_eks(PATH_FREE, "ListAccessEntries");
    run().says("access", "fault", &["still refuses"]);
    sandbox.aws.deny_eks(PATH_FREE, "DescribeAccessEntry");
    run().says("access", "fault", &["cannot be read", &grant, &mapping]);
}

#[test]
fn authenticated_but_without_permissions() {
    let (sandbox, cluster) = account();
    cluster.map(ALICE, "alice", &["team"]);
    let run = || diagnose(&sandbox, &cluster, PROD, Value::Null);

    run().blames("access", &["no permissions", "associate-access-policy", ALICE]).says(
        "cluster",
        "ok",
        &["alice", "team"],
    );
    kubectl(&sandbox, "get pods").run().fails(1).mentions(&["Forbidden"]);

    let policies = vec![(
        "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy".into(),
        vec!["shop".into()],
    )];
    let entry = AccessEntry { principal: ALICE.into(), policies, ..AccessEntry::default() };
    sandbox
        .aws
        .add_cluster(harness::Cluster { access_entries: vec![entry], ..cluster.description() });
    run().says("access", "warning", &["--namespace shop"]);

    cluster.admin("create role maps --verb get --resource configmaps");
    cluster.admin("create rolebinding maps --role maps --group team");
    harness::time::wait_for("the binding", || {
        kubectl(&sandbox, "auth can-i get configmaps").run().code.filter(|&code| code == 0)
    });
    run().is_all_ok();
}

#[test]
fn a_server_that_cannot_be_reached_or_trusted() {
    let (sandbox, cluster) = account();
    cluster.add_admin(ALICE);
    let proxy = Server::plain(Arc::new(|_| Response::text(502, "no route")));
    for (vpc, fact) in [
        (
            json!({"endpointPublicAccess": false, "endpointPrivateAccess": true}),
            "only a private endpoint",
        ),
        (
            json!({"endpointPublicAccess": true, "publicAccessCidrs": ["203.0.113.0/24"]}),
            "203.0.113.0/24",
        ),
        (
            json!({"endpointPublicAccess": true, "publicAccessCidrs": ["0.0.0.0/0"]}),
            "endpoint is public",
        ),
    ] {
        sandbox.aws.add_cluster(harness::Cluster {
            extra: json!({"resourcesVpcConfig": vpc}),
            ..cluster.description()
        });
        diagnose(&sandbox, &cluster, PROD, json!({"proxy-url": proxy.url()}))
            .blames("cluster", &["cannot reach", fact]);
    }

    let other_ca = BASE64_STANDARD.encode(Authority::generate().pem());
    for (changes, fix) in [
        (json!({"certificate-authority-data": other_ca}), "kubeconfig sync"),
        (json!({"tls-server-name": "another.test"}), "tls-server-name"),
    ] {
        diagnose(&sandbox, &cluster, PROD, changes).blames("cluster", &["certificate", fix]);
    }
}

#[test]
fn after_forbidden_it_says_what_the_role_may_do_and_names_the_other_contexts() {
    let (sandbox, cluster) = account();
    cluster.map(ALICE, "alice", &[]);
    cluster.admin("create role reader --verb list --resource pods");
    cluster.admin("create rolebinding reader --role reader --user alice");
    cluster.write_kubeconfig(&sandbox, exec_entry(V1, &format!("get {PROD}")));
    kubectl(&sandbox, "config set-credentials admin --token made-up").run().succeeds();
    kubectl(&sandbox, "config set-context prod-admin --cluster prod --user admin").run().succeeds();
    kubectl(&sandbox, "get secrets").run().fails(1).mentions(&["Forbidden"]);

    let report =
        sandbox.run("doctor").succeeds().stdout.split_whitespace().collect::<Vec<_>>().join(" ");

    let may = "In the namespace default, you may list pods, but not change deployments, exec into pods or read secrets.";
    assert!(report.contains(may) && report.contains("for this cluster: prod-admin."), "{report}");
}
