//! `tests/live/compare`, which is meant for live AWS, against the fake.

use std::os::unix::fs::symlink;

use harness::{ACCOUNT, Role};

use crate::support::{Cluster, REGION, peer, repository, sandbox};

#[test]
fn it_tells_the_same_identity_from_another_and_its_report_names_nobody() {
    let sandbox = sandbox();
    symlink(peer("aws"), sandbox.bin_dir().join("aws")).unwrap();
    sandbox.use_real_host_names();
    let cluster = Cluster::start(&sandbox, "prod");
    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    let (role, bob) = (sandbox.aws.add_role(Role::named("operator")), sandbox.aws.user("bob"));
    cluster.map(&role, "operator:{{SessionName}}", &["system:masters"]);
    cluster.add_admin(&bob.principal);
    sandbox.write_credentials(format!(
        "[alice]\n{}[bob]\n{}",
        sandbox.aws.user("alice").ini(),
        bob.ini()
    ));
    sandbox.write_config(format!("[profile work]\nrole_arn = {role}\nsource_profile = alice\n"));
    let compare = |cluster| {
        let output = sandbox
            .command(repository().join("tests/live/compare"))
            .args(["work", cluster, REGION])
            .run();
        let report = format!("{}{}", output.stdout, output.stderr);
        sandbox.aws.assert_no_secret_in(&report);
        assert!(
            [ACCOUNT, "operator", "bob", "prod"].iter().all(|it| !report.contains(it)),
            "{output}"
        );
        output
    };

    compare("prod").succeeds().prints(&["Every check passed."]).is_quiet();

    assert!(!sandbox.path(".kube").exists() && !sandbox.cache_dir().exists());
    let reads = ["AssumeRole", "Describe", "Get", "List"];
    let actions = sandbox.aws.actions();
    assert!(actions.iter().all(|it| reads.iter().any(|read| it.starts_with(read))), "{actions:?}");

    compare("absent").exits(1).prints(&["FAILED  The AWS CLI finds the cluster"]);

    std::fs::create_dir(sandbox.path("first")).unwrap();
    symlink(sandbox.binary(), sandbox.path("first/aws")).unwrap();
    let script = sandbox.command(repository().join("tests/live/compare")).args(["work", "prod"]);
    let with_itself = script.in_shell(r#"PATH=$HOME/first:$PATH exec "$@""#).run();
    with_itself.exits(2).mentions(&["not the AWS CLI"]);

    std::fs::remove_file(sandbox.bin_dir().join("eks-token")).unwrap();
    let as_bob = r#"case "$*" in *get*) set -- "$@" --profile bob;; esac"#;
    sandbox.script("eks-token", &format!("{as_bob}\nexec '{}' \"$@\"", sandbox.binary().display()));
    compare("prod")
        .exits(1)
        .prints(&["FAILED  The cluster sees the same identity through eks-token"]);
}
