//! A later run of `setup`: what it remembers, renames and prunes.

use harness::{Fault, Service};

use super::*;

/// `--prune` believes only AWS's own hosts.
fn set_up(options: &str) -> Sandbox {
    let sandbox = company();
    sandbox.use_real_host_names();
    setup(&sandbox, &format!("{IN_USE} {options}")).succeeds();
    sandbox
}

#[test]
fn a_bare_setup_repeats_the_last_run() {
    let sandbox = set_up("--account Shop --role-name View --sign-in auto");
    sandbox.aws.add_cluster(cluster_in(SHOP, "new", REGION));
    sandbox.aws.add_cluster(cluster_in(SHOP, "far", "us-west-2"));

    sandbox.run("setup").succeeds();

    assert_eq!(contexts(&sandbox), ["Shop/main@View", "Shop/web@View", "Shop/new@View"]);
    assert!(Config::read(&sandbox).args("Shop/new@View").ends_with(&["--sign-in", "auto"]));
    sandbox.aws.assert_no_secret_in(&sandbox.read(saved_choices(&sandbox)));
}

#[test]
fn saved_choices_of_version_1_are_read_and_others_are_left() {
    let sandbox = company();
    let stored = include_str!("version-1.json");
    sandbox.write(saved_choices(&sandbox), stored);
    sandbox.run("setup").succeeds();
    assert_eq!(contexts(&sandbox), ["View-main"]);

    for (text, cause) in [
        (stored.replace("\"version\": 1", "\"version\": 2"), "another version"),
        (stored[..40].to_owned(), "damaged"),
    ] {
        sandbox.write(saved_choices(&sandbox), &text);
        sandbox.run("setup").fails(CONFIGURATION).mentions(&["setup.json", cause]);
        assert_eq!(sandbox.read(saved_choices(&sandbox)), text);
    }
}

#[test]
fn another_alias_renames_and_doubles_nothing() {
    let sandbox = set_up("--account Shop --current-context Shop/web@View");
    edit(&sandbox, |config| config["contexts"][0]["name"] = "mine".into());

    sandbox.run("setup --alias {role}-{cluster}").succeeds().prints(&["Renamed 3 contexts"]);
    sandbox.run("setup").succeeds().prints(&["nothing new"]);

    assert_eq!(contexts(&sandbox), ["mine", "View-main", "Admin-web", "View-web"]);
    assert_eq!(current_context(&sandbox).unwrap(), "View-web");

    sandbox.eks_token("setup --alias").arg("").run().succeeds();
    assert_eq!(contexts(&sandbox)[1..], CONTEXTS[1..4]);
}

#[test]
fn contexts_that_the_last_release_wrote_keep_their_names() {
    let sandbox = company();
    sandbox.use_real_host_names();
    sandbox.write(CONFIG, include_str!("../released/set-up"));
    let before = contexts(&sandbox);
    assert!(before.contains(&"web@View".into()));

    setup(&sandbox, IN_USE).succeeds().prints(&["nothing new"]);

    assert_eq!(contexts(&sandbox), before);
    let who = Config::read(&sandbox).who(&sandbox, "web@View", "web");
    assert_eq!(who.principal, harness::sso_principal(SHOP, "View"));
    sandbox.run("setup --remove").succeeds();
    assert!(contexts(&sandbox).is_empty());
}

#[test]
fn what_is_gone_is_named_and_removed_only_with_prune() {
    type Loss = fn(&Sandbox);
    let losses: [(Loss, &[usize]); 3] = [
        (|it| it.aws.assign(SHOP, "Shop", &["View"]), &[1, 3, 4]),
        (|it| it.aws.unassign(DATA), &[0, 1, 2, 3]),
        (|it| it.aws.delete_cluster(&cluster_in(SHOP, "main", REGION).arn()), &[2, 3, 4]),
    ];
    each_in_parallel(losses, |(lose, kept)| {
        let sandbox = set_up("");
        let before = sandbox.read(CONFIG);
        let kept: Vec<_> = kept.iter().map(|&at| CONTEXTS[at]).collect();
        let gone: Vec<_> = CONTEXTS.into_iter().filter(|it| !kept.contains(it)).collect();
        lose(&sandbox);

        sandbox.run("setup").succeeds().prints(&gone).prints(&["eks-token setup --prune"]);
        sandbox.run("setup --prune --dry-run").succeeds().prints(&["\n-"]).mentions(&gone);
        assert_eq!(sandbox.read(CONFIG), before);

        sandbox.run("setup --prune").succeeds().prints(&gone);
        assert_eq!(contexts(&sandbox), kept);
        assert_eq!(Config::read(&sandbox).names("user").len(), kept.len());
    });
}

#[test]
fn sync_says_how_to_be_rid_of_a_lost_role() {
    let sandbox = set_up("");
    sandbox.aws.unassign(DATA);
    sandbox.run("kubeconfig sync").exits(REFUSED).mentions(&["eks-token setup --prune"]);
}

#[test]
fn prune_removes_nothing_that_aws_has_not_said_is_gone() {
    type Trouble = fn(&Sandbox);
    let troubles: [(Trouble, &str); 6] = [
        (|it| it.aws.fail_region(REGION, "ListClusters", Fault::Unavailable), ""),
        (|it| it.aws.fail_account(SHOP, Fault::Unavailable), ""),
        (|it| it.aws.fail(Service::Sso, Fault::Unavailable), ""),
        (|it| it.aws.forbid_region(SHOP, REGION), ""),
        (|_| {}, "--account Shop --role-name View --region us-east-2"),
        (
            |it| {
                it.set_env("AWS_ENDPOINT_URL_EKS", it.aws.url());
                it.aws.delete_cluster(&cluster_in(SHOP, "main", REGION).arn());
            },
            "",
        ),
    ];
    each_in_parallel(troubles, |(cause, options)| {
        let sandbox = set_up("");
        cause(&sandbox);
        let output = sandbox.run(&format!("setup --prune {options}"));
        assert_eq!(contexts(&sandbox), CONTEXTS, "{output}");
    });
}

#[test]
fn prune_leaves_a_context_whose_identity_was_changed() {
    let sandbox = set_up("");
    let args = serde_json::json!(["get", "--cluster-name", "main", "--profile", "ro"]);
    edit(&sandbox, |config| config["users"][4]["user"]["exec"]["args"] = args);
    sandbox.aws.unassign(DATA);
    sandbox.run("setup --prune").succeeds();
    assert_eq!(contexts(&sandbox), CONTEXTS);
}

#[test]
fn no_context_takes_the_place_of_a_current_one_that_is_pruned() {
    let sandbox = set_up("--current-context Data-Lake/main@Admin");
    sandbox.aws.unassign(DATA);
    sandbox.aws.assign("100000000003", "Prod", &["Admin"]);
    sandbox.aws.add_cluster(cluster_in("100000000003", "main", REGION));
    sandbox.run("setup --prune").succeeds().prints(&["current context was removed"]);
    assert_eq!(current_context(&sandbox), None);
}
