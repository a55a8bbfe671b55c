//! The GitHub Action, on a self-hosted runner whose own role could reach the clusters too.

use harness::{GITHUB_ISSUER, Output, Role, Sandbox};
use serde_json::{Value, json};

use super::{Job, ROLE, World, assert_no_usable_secret_in, github};
use crate::support::{REGION, tool};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NODE: &str = "arn:aws:iam::111122223333:role/node";
const DEPLOY: &str = "arn:aws:iam::111122223333:role/deploy";

fn action(id: &str, mut inputs: Value) -> Value {
    inputs["region"] = REGION.into();
    let uses = format!("OWNER/eks-token/packaging/action@v{VERSION}");
    json!({"id": id, "uses": uses, "with": inputs})
}

fn run(runner: &Sandbox, steps: &[Value]) -> Output {
    let definition = json!({"permissions": {"id-token": "write"}, "steps": steps});
    github::run(&mut Job::on(runner), &definition, "acme")
}

/// One test, because its parts share two clusters that are slow to start.
#[test]
fn the_action() {
    let world = World::start();
    let runner = world.runner();
    std::os::unix::fs::symlink(tool("kubectl"), runner.bin_dir().join("kubectl")).expect("a link");
    let subject = "repo:acme/shop:ref:refs/heads/main";
    runner.aws.add_role(Role::with_arn(ROLE).trusts_web(
        GITHUB_ISSUER,
        "sts.amazonaws.com",
        subject,
    ));
    runner.aws.add_role(Role::with_arn(DEPLOY).trusts(ROLE).needs_external_id("-shop"));
    runner.aws.set_instance_role(NODE);
    for cluster in &world.clusters {
        cluster.add_admin(NODE);
        cluster.add_admin(DEPLOY);
    }

    a_missing_secret_never_leaves_the_job_as_the_runner(&runner);
    a_release_with_another_hash_is_not_installed(&runner);
    it_serves_two_clusters_in_one_job(&runner);
    a_missing_cluster_never_leaves_the_job_on_the_one_before(&runner);
    without_a_cluster_it_still_keeps_the_jobs_files_out_of_the_home_folder(&runner);
    assert_no_usable_secret_in(&runner);
}

fn a_missing_secret_never_leaves_the_job_as_the_runner(runner: &Sandbox) {
    let with = |mut inputs: Value| {
        inputs["cluster-name"] = "prod".into();
        run(runner, &[action("", inputs), json!({"run": "kubectl auth whoami"})])
    };
    let missing = "${{ secrets.MISSING }}";
    for (inputs, reason) in [
        (json!({}), "web-identity: none"),
        (json!({"role-arn": missing}), "role-arn is empty"),
        (json!({"role-arn": missing, "web-identity": "none"}), "role-arn is empty"),
        (json!({"role-arn": format!("{ROLE}\n{missing}\n")}), "an empty line"),
        (json!({"role-arn": ROLE, "web-identity": missing}), "--web-identity is empty"),
    ] {
        let output = with(inputs);
        assert_ne!(output.mentions(&[reason]).code, Some(0), "{output}");
    }
    assert_eq!(runner.aws.count("DescribeCluster"), 0);
    with(json!({"web-identity": "none"})).succeeds().prints(&[NODE]);
}

fn a_release_with_another_hash_is_not_installed(runner: &Sandbox) {
    let step = action("", json!({"sha256": "0".repeat(64)}));
    run(runner, &[step]).fails(1).mentions(&["nothing was installed"]);
}

fn it_serves_two_clusters_in_one_job(runner: &Sandbox) {
    let staging = json!({"cluster-name": "staging", "role-arn": ROLE});
    let prod = json!({
        "cluster-name": "prod", "role-arn": format!("{ROLE}\n{DEPLOY}\n"), "alias": "go to {cluster}",
        "namespace": "shop", "session-name": "run-7", "duration": "900", "external-id": "-shop",
    });
    let script = r#"
        kubectl --context '${{ steps.staging.outputs.context }}' get configmap staging
        kubectl --context '${{ steps.prod.outputs.context }}' --namespace default get configmap prod
        test '${{ steps.again.outputs.context }}' = 'go to prod'
        kubectl auth whoami
        kubectl config view --minify"#;
    let [prod, again] = ["prod", "again"].map(|id| action(id, prod.clone()));

    let output = run(runner, &[action("staging", staging), prod, again, json!({"run": script})]);

    output.succeeds().prints(&[DEPLOY, "namespace: shop"]);
    let call = runner.aws.last("AssumeRole");
    let sent = ["RoleSessionName", "DurationSeconds"].map(|name| call.param(name).expect(name));
    assert_eq!(sent, ["run-7", "900"]);
}

fn without_a_cluster_it_still_keeps_the_jobs_files_out_of_the_home_folder(runner: &Sandbox) {
    let script = format!(
        r#"eks-token kubeconfig add --cluster-name prod --region {REGION} --web-identity github -r {ROLE}
        kubectl get configmap prod
        ls "$RUNNER_TEMP"/eks-token-cache/session-* "$RUNNER_TEMP"/eks-token-kubeconfig"#
    );
    run(runner, &[action("", json!({})), json!({"run": script})]).succeeds();
    assert!(!runner.cache_dir().exists() && !runner.path(".kube/config").exists());
}

fn a_missing_cluster_never_leaves_the_job_on_the_one_before(runner: &Sandbox) {
    let missing = "${{ vars.MISSING }}";
    for (inputs, reason) in [
        (json!({"cluster-name": missing, "role-arn": ROLE, "alias": "staging"}), "is empty"),
        (json!({"cluster-name": missing}), "is empty"),
        (json!({"role-arn": ROLE}), "is missing"),
        (json!({"role-arn": missing}), "is missing"),
        (json!({"alias": "staging"}), "is missing"),
        (json!({"namespace": "shop"}), "is missing"),
    ] {
        let prod = action("prod", json!({"cluster-name": "prod", "role-arn": ROLE}));
        let script = "kubectl --context '${{ steps.staging.outputs.context }}' get configmap prod";
        let output = run(runner, &[prod, action("staging", inputs), json!({"run": script})]);
        output.fails(1).mentions(&[&format!("cluster-name {reason}")]);
    }
}
