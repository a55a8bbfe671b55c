//! Discovery at a large company's size. Speed is held as counts of calls; the benchmark has the times.

use std::time::Duration;

use harness::{Cluster, Fault, Sandbox, Service};

use super::{Config, REGION, account, cluster_in, setup_line, signed_in, start_as_json};
use crate::support::*;

const CALLS_PER_REGION: usize = 5;
const ADD_ALL: &str = "kubeconfig add --all --profile dev";

fn with_clusters(each: usize, regions: &[&str]) -> Sandbox {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.aws.set_eks_page_size(100);
    for region in regions {
        sandbox.aws.add_cluster(Cluster::new("prod", region));
        (1..each)
            .for_each(|n| drop(sandbox.aws.add_cluster(Cluster::new(&format!("c{n}"), region))));
    }
    sandbox
}

fn with_accounts(count: usize, roles: &[&str]) -> Sandbox {
    let sandbox = signed_in();
    start_as_json(&sandbox);
    for n in 0..count {
        let id = format!("{:012}", n + 1);
        sandbox.aws.assign(&id, &format!("team {n}"), roles);
        sandbox.aws.add_cluster(cluster_in(&id, "main", REGION));
    }
    sandbox
}

fn contexts(sandbox: &Sandbox) -> usize {
    Config::read(sandbox).names("context").len()
}

#[test]
fn three_hundred_clusters_are_read_fifteen_at_a_time() {
    let regions = [REGION, "us-east-2", "ap-south-1"];
    let sandbox = with_clusters(100, &regions);
    sandbox.aws.set_latency(Duration::from_millis(100));

    sandbox.run(&format!("{ADD_ALL} --region {}", regions.join(","))).succeeds();

    assert_eq!(contexts(&sandbox), 300);
    assert_eq!(sandbox.aws.calls().len(), 3 + 300);
    // More than two regions' worth shows that all three overlap. A busy machine may not reach 15.
    let most = sandbox.aws.most_in_flight();
    assert!((2 * CALLS_PER_REGION + 1..=3 * CALLS_PER_REGION).contains(&most), "{most}");
}

#[test]
fn a_region_that_keeps_failing_is_given_up_as_a_whole() {
    each_in_parallel([(Fault::Unavailable, 4), (Fault::Silence, 1)], |(fault, attempts)| {
        let sandbox = with_clusters(100, &[REGION, "us-east-2"]);
        sandbox.aws.fail_region(REGION, "DescribeCluster", fault);

        let output = sandbox.run(&format!("{ADD_ALL} --region {REGION},us-east-2"));

        output.exits(NETWORK).mentions(&["c1 in eu-west-1", "95 more"]);
        assert_eq!(contexts(&sandbox), 100);
        assert!(sandbox.aws.count("DescribeCluster") <= 100 + CALLS_PER_REGION * attempts);
    });
}

#[test]
fn throttling_loses_no_cluster() {
    let sandbox = with_clusters(12, &[REGION]);
    // More in a row than the usual retries of one call.
    sandbox.aws.fail_next(6, Service::Eks, Fault::Throttle);

    sandbox.run(ADD_ALL).succeeds();

    assert_eq!(contexts(&sandbox), 12);
    assert_eq!(sandbox.aws.calls().len(), 6 + 1 + 12);
}

#[test]
fn setup_asks_all_regions_at_once_and_reads_each_cluster_once() {
    let sandbox = with_accounts(4, &["Admin", "View"]);
    sandbox.aws.set_latency(Duration::from_millis(100));

    sandbox.run(&setup_line("")).succeeds();

    assert_eq!(contexts(&sandbox), 8);
    assert_eq!(
        ["ListClusters", "DescribeCluster"].map(|it| sandbox.aws.count(it)),
        // The second role of an account asks only where the first found a cluster.
        [4 * (REGION_COUNT + 1), 4]
    );
    // How many more overlap depends on how fast this machine signs them.
    let most = sandbox.aws.most_in_flight();
    assert!((2 * CALLS_PER_REGION + 1..=REGION_COUNT * CALLS_PER_REGION).contains(&most), "{most}");
}

#[test]
fn setup_reads_every_page_of_two_hundred_accounts_within_the_portals_limit() {
    let sandbox = with_accounts(200, &["Admin"]);

    sandbox.run(&setup_line(&format!("--region {REGION}"))).succeeds();

    assert_eq!(contexts(&sandbox), 200);
    let (throttled, answered): (Vec<_>, Vec<_>) =
        sandbox.aws.calls().into_iter().partition(|call| call.refusal.is_some());
    let made = |action: &str| answered.iter().filter(|call| call.action == action).count();
    assert_eq!(["ListAccountRoles", "GetRoleCredentials"].map(made), [200, 200]);
    // A busy machine can bunch a few calls together.
    assert!(throttled.len() <= 20, "{} calls were throttled", throttled.len());
}

#[cfg(unix)]
#[test]
fn a_low_limit_on_open_files_loses_no_region() {
    // With only the soft limit set, eks-token may raise it.
    for limit in ["-S -n 24", "-n 128", "-n 40"] {
        let sandbox = with_accounts(3, &["Admin", "View"]);
        // Each region then has a host, and so connections, of its own.
        sandbox.use_real_host_names();
        sandbox.aws.set_latency(Duration::from_millis(50));

        let setup = sandbox.eks_token(&setup_line(""));
        setup.in_shell(&format!(r#"ulimit {limit} && exec "$@""#)).run().succeeds();

        assert_eq!(
            (contexts(&sandbox), sandbox.aws.count("ListClusters")),
            (6, 3 * (REGION_COUNT + 1))
        );
    }
}

#[test]
fn sync_sits_out_throttling() {
    let sandbox = with_accounts(4, &["Admin"]);
    sandbox.run(&setup_line(&format!("--region {REGION}"))).succeeds();
    // The usual retries of two calls.
    sandbox.aws.fail_next(8, Service::Sso, Fault::Throttle);

    sandbox.run("kubeconfig sync").succeeds().prints(&["4 contexts are up to date"]);
}

#[test]
fn sync_goes_on_after_accounts_that_fail() {
    let sandbox = with_accounts(4, &["Admin"]);
    sandbox.run(&setup_line(&format!("--region {REGION}"))).succeeds();
    for account in ["000000000001", "000000000002"] {
        sandbox.aws.fail_account(account, Fault::Refuse(500, "InternalServerException", "Oops"));
    }

    sandbox.run("kubeconfig sync").exits(NETWORK).prints(&["2 contexts are up to date"]);
}
