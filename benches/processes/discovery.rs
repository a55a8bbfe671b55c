//! Finding clusters at a large company's size, over TLS, with a real network's delay on every request.

use std::time::Duration;

use harness::time::HOUR;
use harness::{Cluster, Fault, SSO_REGION, START_URL, Sandbox};

use crate::measure::{Case, Subject};
use crate::support::{REGION, sandbox};

const LATENCY: Duration = Duration::from_millis(100);
const REGIONS: [&str; 3] = [REGION, "us-east-2", "ap-south-1"];

pub const DISCOVERY: &[Case] = &[
    ("`kubeconfig add --all`, 1 cluster", 1, add_all::<1>),
    ("`kubeconfig add --all`, 300 clusters in 3 regions", 1, add_all::<300>),
    ("`kubeconfig add --all`, 100 clusters that all give 503", 1, failing_region),
    ("`setup`, 20 accounts with 2 roles each, every region", 1, setup::<20>),
    ("`setup`, 200 accounts with 2 roles each, every region", 1, setup::<200>),
];

fn add_all<const CLUSTERS: usize>() -> Subject {
    let regions = &REGIONS[..CLUSTERS.min(REGIONS.len())];
    Subject {
        check: |sandbox, _| assert_eq!(contexts(sandbox), CLUSTERS),
        ..adding(CLUSTERS, regions)
    }
}

fn failing_region() -> Subject {
    let mut subject = adding(100, &[REGION]);
    subject.sandbox.aws.fail_region(REGION, "DescribeCluster", Fault::Unavailable);
    subject.words.splice(..0, ["sh", "-c", r#""$0" "$@"; [ $? = 6 ]"#].map(String::from));
    subject
}

fn adding(clusters: usize, regions: &[&str]) -> Subject {
    let subject =
        far_from_aws(&format!("kubeconfig add --all --profile dev --region {}", regions.join(",")));
    let sandbox = &subject.sandbox;
    sandbox.write_config(format!("[profile dev]\n{}", sandbox.aws.user("dev").ini()));
    for (n, region) in (0..clusters).zip(regions.iter().cycle()) {
        sandbox.aws.add_cluster(Cluster::new(&format!("team-{n}"), region));
    }
    subject
}

fn setup<const ACCOUNTS: usize>() -> Subject {
    let subject = far_from_aws(&format!("setup {START_URL} --sso-region {SSO_REGION}"));
    let sandbox = &subject.sandbox;
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * HOUR));
    for (n, region) in (1..=ACCOUNTS).zip(REGIONS.iter().cycle()) {
        let account = format!("{n:012}");
        sandbox.aws.assign(&account, &format!("team-{n}"), &["Admin", "View"]);
        sandbox.aws.add_cluster(Cluster { account, ..Cluster::new("main", region) });
    }
    Subject { check: |sandbox, _| assert_eq!(contexts(sandbox), 2 * ACCOUNTS), ..subject }
}

fn far_from_aws(arguments: &str) -> Subject {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.set_latency(LATENCY);
    sandbox.aws.set_eks_page_size(100);
    let program = sandbox.binary().to_owned();
    Subject {
        prepare: Some("rm -rf .kube"),
        check: |_, _| (),
        ..Subject::new(sandbox, &program, arguments)
    }
}

fn contexts(sandbox: &Sandbox) -> usize {
    sandbox.read(".kube/config").matches("- --cluster-name\n").count()
}
