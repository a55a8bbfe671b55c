//! The README's snippets, as they stand, reach a real cluster. The one for CI is in `pipelines`.

use harness::{Role, Sandbox};
use serde_json::json;

use crate::support::{Cluster, REGION, aws_cli, kubectl, provider_dir, repository, sandbox};

const DEPLOY: &str = "arn:aws:iam::111122223333:role/deploy";

/// The one fenced block that holds `text`.
fn snippet(text: &str) -> String {
    let readme = std::fs::read_to_string(repository().join("README.md")).expect("the README");
    let blocks: Vec<_> =
        readme.split("```").skip(1).step_by(2).filter(|block| block.contains(text)).collect();
    assert_eq!(blocks.len(), 1, "blocks with {text:?}");
    blocks[0].split_once('\n').expect("a language").1.to_owned()
}

/// The cluster `prod`, which lets in the profile `dev` and the role [`DEPLOY`].
fn account() -> (Sandbox, Cluster) {
    let sandbox = sandbox();
    let dev = sandbox.aws.user("dev");
    sandbox.write_config(format!("[profile dev]\nregion = {REGION}\n{}", dev.ini()));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&dev.principal);
    cluster.add_admin(DEPLOY);
    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    (sandbox, cluster)
}

#[test]
fn the_one_word_switch_and_the_commands_that_make_it() {
    let (sandbox, cluster) = account();
    let lines = snippet("-      command: aws");
    let user: String = lines
        .lines()
        .filter(|line| !line.starts_with('-'))
        .map(|line| format!("{}\n", &line[1..]))
        .collect();
    let config = cluster.kubeconfig(json!({}));
    sandbox.write(
        ".kube/config",
        format!(
            "current-context: prod\nclusters: {}\ncontexts: {}\n{user}",
            config["clusters"], config["contexts"]
        ),
    );
    kubectl(&sandbox, "auth whoami").run().succeeds().prints(&["user/dev"]);

    aws_cli(&sandbox, "eks update-kubeconfig --name prod --profile dev").run().succeeds();
    sandbox
        .command("sh")
        .args(["-ec", &snippet("kubeconfig convert")])
        .run()
        .succeeds()
        .prints(&["Converted", "Every check passed"]);
    kubectl(&sandbox, "auth whoami").run().succeeds().prints(&["user/dev"]);
}

#[test]
fn terraform() {
    let (sandbox, cluster) = account();
    sandbox.set_env("AWS_PROFILE", "dev");
    sandbox.aws.add_role(Role::with_arn(DEPLOY));
    sandbox.write("provider.tf", snippet("provider \"kubernetes\""));
    let rest = json!({
        "terraform": {"required_providers": {"kubernetes": {"source": "registry.terraform.io/hashicorp/kubernetes"}}},
        "variable": {"endpoint": {"default": cluster.server()}, "ca_pem": {"default": cluster.description().ca_pem}},
        "resource": {"kubernetes_config_map_v1": {"marker": {"metadata": {"name": "from-the-readme"}}}},
    });
    sandbox.write("rest.tf.json", rest.to_string());

    sandbox.command("tofu").args(["init", "-plugin-dir"]).arg(provider_dir()).run().succeeds();
    sandbox.command("tofu").args(["apply", "-auto-approve"]).run().succeeds();

    cluster.admin("get configmap from-the-readme");
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}
