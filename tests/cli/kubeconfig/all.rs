//! `kubeconfig add --all`.

use harness::{Cluster, Sandbox, sso_config};

use super::{CONFIG, Config, PROD, REGION, account, start_as_json};
use crate::support::sandbox;

const OTHER_REGION: &str = "us-east-2";

/// Profiles `p0` to `p7`, each in its own account. The first has more than a page of clusters.
fn thirty_clusters() -> Sandbox {
    let sandbox = sandbox();
    let account = |n: usize| format!("10000000000{n}");
    let profile = |n| {
        let keys = sandbox.aws.user_with_arn(&format!("arn:aws:iam::{}:user/robin", account(n)));
        format!("[profile p{n}]\n{}", keys.ini())
    };
    sandbox.write_config((0..8).map(profile).collect::<String>());
    for n in 0..30_usize {
        let region = if n % 5 == 0 { OTHER_REGION } else { REGION };
        let cluster = Cluster::new(&format!("c{n}"), region);
        sandbox.aws.add_cluster(Cluster { account: account(n.saturating_sub(7) / 3), ..cluster });
    }
    sandbox.write(CONFIG, r#"{"current-context": "mine"}"#);
    sandbox
}

fn add_all(profiles: impl IntoIterator<Item = usize>) -> String {
    let profiles: String = profiles.into_iter().map(|n| format!(" --profile p{n}")).collect();
    format!(
        "kubeconfig add --all --region {REGION} --region {OTHER_REGION} --alias {{profile}}/{{cluster}}{profiles}"
    )
}

#[test]
fn thirty_clusters_in_eight_accounts_take_one_command() {
    let sandbox = thirty_clusters();

    sandbox.run(&add_all(0..8)).succeeds().is_quiet();

    let config = Config::read(&sandbox);
    assert_eq!(["cluster", "user", "context"].map(|kind| config.names(kind).len()), [30; 3]);
    assert_eq!(config.0["current-context"], "mine");
    assert_eq!(config.who(&sandbox, "p0/c9", "c9").account, "100000000000");
    assert_eq!(config.who(&sandbox, "p6/c25", "c25").account, "100000000006");
    assert!(config.args("p6/c25").contains(&OTHER_REGION));

    let written = sandbox.read(CONFIG);
    sandbox.run(&add_all(0..8)).succeeds();
    assert_eq!(sandbox.read(CONFIG), written);
}

#[test]
fn failures_are_reported_at_the_end_and_stop_nothing() {
    let sandbox = thirty_clusters();
    sandbox.aws.deny_eks("arn:aws:iam::100000000001:user/robin", "ListClusters");
    let doomed = Cluster {
        account: "100000000002".into(),
        status: "DELETING",
        ..Cluster::new("c13", REGION)
    };
    sandbox.aws.add_cluster(doomed);

    let output = sandbox.run(&add_all([1, 9, 2]));

    output.exits(1).mentions(&["c13", "DELETING"]);
    let (_, errors) = output.stderr.split_once("error:").unwrap();
    assert!(errors.contains("eks:ListClusters") && errors.contains("p9"), "{output}");
    assert_eq!(Config::read(&sandbox).names("context"), ["p2/c14", "p2/c15"]);
}

#[test]
fn when_all_fail_alike_the_exit_code_is_theirs() {
    let sandbox = thirty_clusters();
    sandbox.run(&add_all([8, 9])).fails(3);
}

#[test]
fn two_profiles_that_see_one_cluster_never_overwrite_each_other() {
    let (sandbox, dev, ops) = account();
    start_as_json(&sandbox);
    let both = "kubeconfig add --all --profile dev --profile ops --profile dev";

    sandbox
        .run(&format!("{both} --alias {{cluster}}.{{region}}.{{account}}"))
        .exits(1)
        .mentions(&["{profile}"]);
    sandbox.run(both).succeeds();

    let config = Config::read(&sandbox);
    assert_eq!(config.names("context").len(), 3);
    assert_eq!(
        config.who(&sandbox, "prod.eu-west-1.111122223333", "prod").principal,
        dev.principal
    );
    assert_eq!(config.who(&sandbox, PROD, "prod").principal, dev.principal);
    assert_eq!(config.who(&sandbox, &format!("ops@{PROD}"), "prod").principal, ops.principal);
}

#[test]
fn no_clusters_means_no_file() {
    let (sandbox, ..) = account();
    sandbox
        .run("kubeconfig add --all --profile dev --region sa-east-1")
        .succeeds()
        .prints(&["no cluster"]);
    assert!(!sandbox.path(".kube").exists());
}

#[test]
fn an_empty_file_gets_a_current_context_and_a_hint_at_the_other_regions() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);

    sandbox.run("kubeconfig add --all --profile dev").succeeds().prints(&[REGION, "--region all"]);

    assert_eq!(Config::read(&sandbox).0["current-context"], PROD);
}

#[test]
fn one_sign_in_that_has_ended_is_told_once() {
    let sandbox = sandbox();
    let another = |name| {
        format!(
            "[profile {name}]\nsso_session = acme\nsso_account_id = 444455556666\nsso_role_name = {name}\n"
        )
    };
    sandbox.write_config(sso_config("a") + &another("b") + &another("c"));

    let output = sandbox.run(&format!(
        "kubeconfig add --all --profile a --profile b --profile c --region {REGION}"
    ));

    output.fails(4).mentions(&["profile a, profile b and profile c"]);
    assert_eq!(output.stderr.matches("eks-token login").count(), 1, "{output}");
}
