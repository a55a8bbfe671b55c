//! The Terraform modules, under OpenTofu with the real providers.

use harness::{Command, Role, Sandbox};
use serde_json::json;

use crate::support::{Cluster, provider_dir, repository, sandbox};

pub fn copy(sandbox: &Sandbox, source: &str, target: &str) {
    sandbox.command("cp").arg("-R").arg(repository().join(source)).arg(target).run().succeeds();
}

pub fn tofu<'a>(sandbox: &'a Sandbox, arguments: &str) -> Command<'a> {
    sandbox.command("tofu").args(arguments.split_whitespace())
}

/// The modules name no registry, so that each tool takes its own. The installed providers are Terraform's.
pub fn init(sandbox: &Sandbox, options: &str) {
    let plugins = sandbox.path("plugins");
    std::fs::create_dir(&plugins).expect("a folder");
    for registry in ["registry.terraform.io", "registry.opentofu.org"] {
        let links = sandbox.command("cp").args(["--recursive", "--symbolic-link"]);
        links
            .arg(provider_dir().join("registry.terraform.io"))
            .arg(plugins.join(registry))
            .run()
            .succeeds();
    }
    tofu(sandbox, &format!("{options} init -plugin-dir")).arg(plugins).run().succeeds();
}

#[test]
fn cluster_auth_reaches_the_cluster_as_a_role_by_exec_and_by_token() {
    let sandbox = sandbox();
    sandbox.write_credentials(format!("[dev]\n{}", sandbox.aws.user("alice").ini()));
    let role = sandbox.aws.add_role(Role::named("deployer").needs_external_id("-0123"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    copy(&sandbox, "packaging/terraform/cluster-auth", ".");
    copy(&sandbox, "tests/e2e/fixtures/cluster-auth/main.tf", ".");
    let variables =
        json!({"server": cluster.server(), "ca_file": sandbox.ca_file(), "role_arn": role});
    sandbox.write("terraform.tfvars.json", variables.to_string());
    init(&sandbox, "");

    for (fetch_token, way) in [(false, "exec"), (true, "token")] {
        let apply =
            tofu(&sandbox, &format!("apply -auto-approve -var fetch_token={fetch_token}")).run();

        assert_eq!(apply.succeeds().stdout.contains("expiration = "), fetch_token, "{apply}");
        sandbox.aws.assert_no_secret_in(&apply.stdout);
        assert_eq!(
            cluster.admin("get configmap marker --output jsonpath={.data.made-by}").stdout,
            way
        );
        assert_eq!(sandbox.read("terraform.tfstate").contains("k8s-aws-v1."), fetch_token);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert_eq!(
        sandbox.aws.last("AssumeRole").param("RoleSessionName").as_deref(),
        Some("terraform")
    );
}

#[test]
fn each_module_passes_its_own_tests() {
    for module in ["cluster-auth", "workload-access"] {
        let sandbox = sandbox();
        copy(&sandbox, &format!("packaging/terraform/{module}"), "module");
        init(&sandbox, "-chdir=module");

        let test =
            tofu(&sandbox, "-chdir=module test -no-color").deadline(harness::time::HANG * 6).run();

        test.succeeds().prints(&["... pass", " passed, 0 failed."]);
    }
}
