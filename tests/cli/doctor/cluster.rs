//! Faults at the cluster, and `--all`.

use std::time::Duration;

use harness::time::HOUR;
use harness::{AccessEntry, Cluster, Role};

use super::diagnose;
use super::world::World;
use crate::support::*;

const WORK: &str = "--profile work";
const SSO_ROLE: &str = "arn:aws:iam::111122223333:role/AWSReservedSSO_Admin_0123456789abcdef";

#[test]
fn a_cluster_in_another_account_is_never_called_gone_or_recreated() {
    for has_namesake in [false, true] {
        let mut world = World::new();
        let ours = world.add("prod", WORK);
        let theirs = ours.arn().replace("111122223333", "777788889999");
        world.config["clusters"][0]["name"] = theirs.clone().into();
        world.config["contexts"][0]["context"]["cluster"] = theirs.into();
        world.cut_off(0);
        let endpoint = "https://0123.gr7.eu-west-1.eks.amazonaws.com".into();
        match has_namesake {
            true => drop(world.sandbox.aws.add_cluster(Cluster { endpoint, ..ours })),
            false => world.sandbox.aws.delete_cluster(&ours.arn()),
        }
        diagnose(&world.sandbox, "").blames("cluster", &["cannot be reached", "VPN"]).says(
            "cluster-name",
            "skipped",
            &["account 777788889999"],
        );
    }
}

#[test]
fn a_refusal_is_explained_even_to_someone_who_may_not_ask_eks() {
    let mut world = World::new();
    world.add_closed("prod", WORK);
    for action in ["DescribeCluster", "ListClusters", "ListAccessEntries", "DescribeAccessEntry"] {
        world.sandbox.aws.deny_eks(SSO_ROLE, action);
    }
    let output = world.sandbox.run("doctor");
    output.exits(1).prints(&["most likely", "account 111122223333", "create-access-entry"]);
    assert!(output.stdout.lines().count() <= 12, "{output}");
}

#[test]
fn a_large_token_is_blamed_only_if_the_cluster_refuses_it_for_no_better_reason() {
    let mut world = World::new();
    let cluster = world.add("prod", WORK);
    world.sandbox.aws.set_session_token_length(3000);
    let verdict = || world.sandbox.run("doctor").exits(1).stdout.replace("\n  ", " ");
    assert!(verdict().contains("has not granted access"), "{}", verdict());

    let access_entries = vec![AccessEntry { principal: SSO_ROLE.into(), ..AccessEntry::default() }];
    world.sandbox.aws.add_cluster(Cluster { access_entries, ..cluster });
    assert!(verdict().contains("4,096") && !verdict().contains("access entry"), "{}", verdict());
    diagnose(&world.sandbox, "").blames("token", &["4,096", "session tags"]);
}

#[test]
fn all_contexts_are_checked_side_by_side_with_one_refresh() {
    let mut world = World::new();
    (0..6).for_each(|index| drop(world.add(&format!("c{index}"), WORK)));
    world.sandbox.advance(2 * HOUR);
    world.sandbox.aws.set_latency(Duration::from_millis(200));

    world.sandbox.run("doctor --all").succeeds().prints(&["All 6 EKS contexts work", "c5"]);

    assert!(world.sandbox.aws.most_in_flight() > 1);
    assert_eq!(["CreateToken", "GetRoleCredentials"].map(|it| world.sandbox.aws.count(it)), [1, 1]);
}

#[cfg(unix)]
#[test]
fn an_mfa_code_is_asked_for_at_a_terminal_and_not_wasted_but_never_by_all() {
    const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
    let mut world = World::new();
    world.sandbox.export_keys(&world.sandbox.aws.user("alice"));
    world.sandbox.aws.add_role(Role::with_arn(ADMIN).needs_mfa());
    world.add("prod", &format!("{AS_ADMIN} --mfa-serial {SERIAL}"));
    let (sandbox, terminal) = (&world.sandbox, harness::Terminal::open());

    let all = || sandbox.eks_token("doctor --all").on(&terminal).run();
    all().exits(1).prints(&["could not be checked", "eks-token login"]);

    let doctor = sandbox.eks_token("doctor").on(&terminal).spawn();
    terminal.wait_for("Enter MFA code");
    terminal.press(&format!("{}\n", sandbox.aws.mfa_code(SERIAL)));
    doctor.wait().succeeds();
    all().succeeds();
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn all_gives_each_contexts_checks_as_json() {
    let mut world = World::new();
    world.add("dev", WORK);
    world.add_closed("prod", WORK);
    let output = world.sandbox.run("doctor --all --output json");
    let json: serde_json::Value = serde_json::from_str(&output.exits(1).stdout).unwrap();
    let access = |at: usize| {
        [&json["contexts"][at]["context"], &json["contexts"][at]["checks"][8]["status"]]
    };
    assert_eq!([access(0), access(1)], [["dev", "ok"], ["prod", "fault"]]);
}

#[test]
fn all_needs_an_eks_context_and_takes_no_identity() {
    let world = World::new();
    world.save();
    world.sandbox.run("doctor --all").exits(1).prints(&["no context for EKS", "setup"]);
    for options in ["--context prod", "--profile work", "--cluster-name prod", "--mfa-code 123456"]
    {
        world.sandbox.run(&format!("doctor --all {options}")).fails(USAGE);
    }
}

#[test]
fn a_chosen_context_is_told_only_of_its_own_identitys_last_failure() {
    let mut world = World::new();
    let role = Role::named("r4");
    world.add("r2", WORK);
    world.add("r4", &format!("{WORK} --role-arn arn:aws:iam::111122223333:role/r4"));
    let sandbox = &world.sandbox;
    let get = "get --cluster-name r4 --region eu-west-1 --profile work --role-arn arn:aws:iam::111122223333:role/r4";
    sandbox.run(get).fails(REFUSED);
    sandbox.aws.add_role(role);

    diagnose(sandbox, "--context r2").is_all_ok();
    diagnose(sandbox, "--context r4").says("cache", "warning", &["role/r4"]);
    diagnose(sandbox, "").says("cache", "warning", &["role/r4"]);
    sandbox.run("doctor").succeeds().prints(&["role/r4"]);
}
