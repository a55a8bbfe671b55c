//! `kubeconfig add` in several regions, and the options that it writes into entries.

use harness::{ACCOUNT, Cluster, Fault, Keys};

use super::{CONFIG, Config, PROD, REGION, account, start_as_json};
use crate::support::*;

const ADD_PROD: &str = "kubeconfig add --profile dev --cluster-name prod";
const EVERYWHERE: &str = "kubeconfig add --profile dev --all --region all --alias {cluster}";

#[test]
fn every_region_is_searched_and_closed_ones_are_no_failure() {
    let (sandbox, dev, _) = account();
    start_as_json(&sandbox);
    sandbox.aws.add_cluster(Cluster::new("far", "ap-southeast-7"));
    sandbox.aws.disable_region(ACCOUNT, "af-south-1");
    sandbox.aws.forbid_region(ACCOUNT, "sa-east-1");

    sandbox.run(EVERYWHERE).succeeds().is_quiet().prints(&[
        "Skipped 1 region that is not enabled: af-south-1.\n",
        "Skipped 1 region that a policy closes: sa-east-1.\n",
    ]);

    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), ["far", "prod"]);
    assert_eq!(config.who(&sandbox, "far", "far").principal, dev.principal);
    assert_eq!(sandbox.aws.count("ListClusters"), REGION_COUNT);
}

#[test]
fn an_identity_that_every_region_refuses_is_one_failure() {
    let (sandbox, dev, _) = account();
    sandbox.aws.deny_eks(&dev.principal, "ListClusters");
    let denied = sandbox.run(EVERYWHERE);
    denied.fails(REFUSED).mentions(&["with profile dev:", "eks:ListClusters"]);

    let unknown = Keys { id: "AKIAIOSFODNN7EXAMPLE".into(), ..dev };
    sandbox.write_config(format!("[profile dev]\n{}", unknown.ini()));
    sandbox.run(EVERYWHERE).fails(REFUSED).mentions(&["with profile dev:", "Unrecognized"]);
}

#[test]
fn a_failing_region_is_named_and_the_rest_is_kept() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.aws.fail_region("us-east-2", "ListClusters", Fault::Unavailable);

    sandbox.run(EVERYWHERE).exits(NETWORK).mentions(&["profile dev in us-east-2"]);

    assert_eq!(Config::read(&sandbox).names("context"), ["prod"]);
}

#[test]
fn a_comma_list_names_regions_and_a_closed_one_among_them_is_a_failure() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.aws.add_cluster(Cluster::new("ohio", "us-east-2"));
    sandbox.aws.add_cluster(Cluster::new("unasked", "us-west-2"));
    sandbox.aws.disable_region(ACCOUNT, "af-south-1");
    let add = |list| {
        sandbox
            .eks_token("kubeconfig add --profile dev --all --alias {cluster} --region")
            .arg(list)
            .run()
    };

    add("us-east-2, EU-WEST-1,").succeeds();
    assert_eq!(Config::read(&sandbox).names("context"), ["prod", "ohio"]);

    add("af-south-1,eu-west-1").exits(REFUSED).mentions(&["af-south-1", "enabled this region"]);
    add("eu-west-1,europe").fails(USAGE).mentions(&["europe"]);
}

#[test]
fn a_cluster_in_another_region_is_found_by_the_advice_and_no_sibling_is_suggested() {
    let (sandbox, ..) = account();
    sandbox.write(CONFIG, r#"{"current-context": "mine"}"#);
    sandbox.aws.add_cluster(Cluster::new("dev-eu", REGION));
    let arn = sandbox.aws.add_cluster(Cluster::new("dev-us", "us-east-2"));
    let add = "kubeconfig add --profile dev --cluster-name dev-us";

    let output = sandbox.run(add);
    output.fails(REFUSED).mentions(&[REGION, "--region all"]);
    assert!(!output.stderr.contains("dev-eu"), "{output}");

    sandbox.run(&format!("{add} --region all")).succeeds();
    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), [&arn]);
    assert_eq!(config.0["current-context"], arn);

    sandbox
        .run(&format!("{add}x --region all"))
        .fails(REFUSED)
        .mentions(&["dev-usx", "any region"]);
}

#[test]
fn a_namespace_a_proxy_and_a_tls_name_are_written_and_outlive_a_later_add() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    let options =
        "--namespace payments --proxy-url socks5://localhost:1080 --tls-server-name kubernetes";

    sandbox.run(&format!("{ADD_PROD} {options}")).succeeds();
    sandbox.run(ADD_PROD).succeeds().prints(&["up to date"]);

    let config = Config::read(&sandbox);
    assert_eq!(config.entry("context", PROD)["namespace"], "payments");
    assert_eq!(config.entry("cluster", PROD)["proxy-url"], "socks5://localhost:1080");
    assert_eq!(config.entry("cluster", PROD)["tls-server-name"], "kubernetes");
}

#[test]
fn values_that_kubectl_would_refuse_are_refused_first() {
    let (sandbox, ..) = account();
    for option in [
        "--namespace Payments",
        "--proxy-url proxy.example:3128",
        "--proxy-url ftp://robin:hunter2@proxy.example",
        "--tls-server-name https://kubernetes",
    ] {
        let output = sandbox.run(&format!("{ADD_PROD} {option}"));
        output.fails(USAGE).mentions(&[option.split(' ').next().unwrap()]);
        assert!(
            !output.stderr.contains("hunter2") && !output.stderr.contains("Usage:"),
            "{output}"
        );
    }
    assert_eq!(sandbox.aws.connections(), 0);
}
