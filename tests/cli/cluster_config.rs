//! A controller that runs one command for many clusters names each in `spec.cluster.config`.

use harness::{Command, Sandbox};
use serde_json::{Value, json};

use crate::support::*;

fn run_for<'a>(sandbox: &'a Sandbox, arguments: &str, server: &str, config: Value) -> Command<'a> {
    let info = json!({
        "kind": "ExecCredential",
        "apiVersion": "client.authentication.k8s.io/v1",
        "spec": {"interactive": false, "cluster": {"server": server, "config": config}},
    });
    sandbox.eks_token(arguments).env("KUBERNETES_EXEC_INFO", info.to_string())
}

fn get(sandbox: &Sandbox, config: Value) -> Command<'_> {
    run_for(sandbox, "get", "https://k8s.acme.test", config)
}

#[test]
fn each_cluster_gets_its_own_token_from_one_session() {
    let sandbox = alice();
    for (key, name) in [("clusterName", "prod"), ("clusterName", "staging"), ("clusterId", "1f2e")]
    {
        let output = get(&sandbox, json!({key: name})).args(["--role-arn", ADMIN]).run();
        assert_eq!(sandbox.who(&output, name).principal, ADMIN);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn a_cluster_in_the_arguments_wins_and_the_config_is_not_read() {
    let sandbox = alice();
    let config = json!({"clusterName": 7, "region": "eu-west-1"});
    let output = get(&sandbox, config).args(["--cluster-name", "prod"]).run();
    sandbox.caller_of(&output);
    assert_ne!(output.token().host(), "sts.eu-west-1.amazonaws.com");
}

#[test]
fn its_region_counts_only_when_nothing_else_gives_one() {
    let sandbox = alice();
    let config = || json!({"clusterName": "prod", "region": "eu-west-1"});
    let host = |command: Command<'_>| command.run().token().host().to_owned();
    let eks_address = "https://A1.gr7.us-east-2.eks.amazonaws.com";

    assert_eq!(host(get(&sandbox, config())), "sts.eu-west-1.amazonaws.com");
    assert_eq!(
        host(run_for(&sandbox, "get", eks_address, config())),
        "sts.us-east-2.amazonaws.com"
    );
    sandbox.write_config("[default]\nregion = us-west-2\n");
    assert_eq!(host(get(&sandbox, config())), "sts.us-west-2.amazonaws.com");
}

#[test]
fn it_never_chooses_the_identity() {
    let sandbox = alice();
    sandbox.write_credentials(format!("[bob]\n{}", sandbox.aws.user("bob").ini()));
    let config = json!({
        "clusterName": "prod", "roleArn": ADMIN, "roleARN": ADMIN, "role": ADMIN, "profile": "bob",
        "args": ["--role-arn", ADMIN], "env": {"AWS_PROFILE": "bob"},
    });
    assert_eq!(sandbox.caller_of(&get(&sandbox, config).run()).principal, user("alice"));
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_config_that_names_no_usable_cluster_is_explained() {
    let sandbox = alice();
    for (config, fact) in [
        (Value::Null, "--cluster-name"),
        (json!("prod"), "clusterName"),
        (json!({"cluster": "prod"}), "clusterName"),
        (json!({"clusterName": ""}), "clusterName"),
        (json!({"clusterName": 7}), "quotes"),
        (json!({"clusterName": "a", "clusterId": "b"}), "both"),
        (json!({"clusterName": "prod\r\nx: y"}), "'\\r'"),
        (json!({"clusterName": "arn:aws:eks:eu-west-1:111122223333:cluster/prod"}), "ARN"),
        (json!({"clusterName": "prod", "region": "evil.test/"}), "region"),
    ] {
        get(&sandbox, config)
            .run()
            .fails(USAGE)
            .mentions(&["client.authentication.k8s.io/exec", fact]);
    }
}

#[test]
fn commands_that_read_a_context_find_its_cluster_as_get_would() {
    let sandbox = alice();
    let extension = json!({
        "name": "client.authentication.k8s.io/exec",
        "extension": {"clusterName": "shop", "region": "eu-west-1"},
    });
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "command": "eks-token",
        "args": ["get", "--role-arn", ADMIN], "interactiveMode": "Never", "provideClusterInfo": true,
    });
    let mut config = json!({
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://prod.test", "extensions": [extension]}}],
        "users": [{"name": "u", "user": {"exec": exec}}],
    });
    sandbox.write(".kube/config", config.to_string());
    sandbox.run("whoami --context prod").succeeds().prints(&[ADMIN]);
    sandbox.eks_token("doctor").diagnose().says("entry", "ok", &[]).says("token", "ok", &[]);

    config["users"][0]["user"]["exec"]["provideClusterInfo"] = json!(false);
    sandbox.write(".kube/config", config.to_string());
    sandbox.eks_token("doctor").diagnose().blames("entry", &["provideClusterInfo"]);
}
