//! A region that is down, as me-south-1 was for months.

use harness::{ACCOUNT, Cluster, Fault, Sandbox, Service};

use super::{Config, REGION, account, setup_line, signed_in, start_as_json};
use crate::support::*;

/// It has run `setup` while both regions worked.
fn with_a_cluster_in(region: &str) -> Sandbox {
    let sandbox = signed_in();
    sandbox.aws.add_cluster(Cluster::new("near", REGION));
    sandbox.aws.add_cluster(Cluster::new("far", region));
    start_as_json(&sandbox);
    // `--prune` acts only on AWS's own hosts.
    sandbox.use_real_host_names();
    sandbox.run(&setup_line("")).succeeds();
    sandbox
}

#[test]
fn setup_soon_goes_on_without_it_and_prunes_nothing_there() {
    let cases = [
        ("me-south-1", Fault::Silence),
        ("me-south-1", Fault::HangUp),
        ("us-west-2", Fault::Silence),
    ];
    each_in_parallel(cases, |(region, fault)| {
        let sandbox = with_a_cluster_in(region);
        sandbox.aws.fail_region(region, "ListClusters", fault);

        let output = sandbox.run(&setup_line("--prune"));

        match region {
            "me-south-1" => output
                .succeeds()
                .prints(&["1 region that did not answer, and could not be checked: me-south-1."]),
            // Every account has this one, so a cluster may well be missing.
            _ => output
                .exits(NETWORK)
                .mentions(&["us-west-2 may be down or blocked, and was not checked"]),
        };
        assert!(!output.stderr.contains("VPN"), "{output}");
        assert_eq!(Config::read(&sandbox).names("context").len(), 2);
    });
}

/// The answer would have come within a call's usual deadline, so only the shorter wait can miss it.
#[test]
fn it_gets_less_time_than_a_region_that_is_asked_alone() {
    each_in_parallel([("all", "prod"), ("me-south-1", "far")], |(regions, found)| {
        let (sandbox, ..) = account();
        start_as_json(&sandbox);
        sandbox.aws.add_cluster(Cluster::new("far", "me-south-1"));
        sandbox.aws.delay_region("me-south-1", std::time::Duration::from_secs(10));

        let output = sandbox.run(&format!(
            "kubeconfig add --all --profile dev --alias {{cluster}} --region {regions}"
        ));

        let is_named = output.succeeds().stdout.contains("could not be checked: me-south-1");
        assert_eq!(is_named, found != "far", "{output}");
        assert_eq!(Config::read(&sandbox).names("context"), [found]);
    });
}

#[test]
fn when_no_region_answers_it_is_the_network() {
    let (sandbox, ..) = account();
    sandbox.aws.fail(Service::Eks, Fault::HangUp);
    let output = sandbox.run("kubeconfig add --all --profile dev --region me-south-1,eu-west-1");
    output.exits(NETWORK).mentions(&["VPN"]);
}

#[test]
fn it_does_not_hide_that_an_identity_may_look_nowhere() {
    let (sandbox, ..) = account();
    sandbox.aws.deny_eks(&format!("arn:aws:iam::{ACCOUNT}:user/dev"), "ListClusters");
    sandbox.aws.fail_region("me-south-1", "ListClusters", Fault::HangUp);
    let output = sandbox.run("kubeconfig add --all --profile dev --region all");
    output.exits(REFUSED).mentions(&["eks:ListClusters"]);
}
