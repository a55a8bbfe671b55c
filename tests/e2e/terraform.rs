//! The Terraform modules, under OpenTofu with the real providers.

use harness::{Command, Fault, Role, Sandbox, Service};
use serde_json::json;

use crate::support::{Cluster, provider_dir, repository, sandbox, tool};

pub fn copy(sandbox: &Sandbox, source: &str, target: &str) {
    sandbox.command("cp").arg("-R").arg(repository().join(source)).arg(target).run().succeeds();
}

pub fn tofu<'a>(sandbox: &'a Sandbox, arguments: &str) -> Command<'a> {
    sandbox.command(tool("tofu")).args(arguments.split_whitespace())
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
    // As for a role that IAM does not show yet.
    sandbox.aws.fail_next(2, Service::Sts, Fault::Refuse(403, "AccessDenied", "Not authorized"));

    for (fetch_token, way) in [(false, "exec"), (true, "token")] {
        let log = format!("{way}.log");
        let apply = tofu(&sandbox, &format!("apply -auto-approve -var fetch_token={fetch_token}"));
        let apply = apply.env("TF_LOG", "debug").env("TF_LOG_PATH", &log).run();

        assert_eq!(apply.succeeds().stdout.contains("expiration = "), fetch_token, "{apply}");
        sandbox.aws.assert_no_secret_in(&apply.stdout);
        assert_eq!(
            cluster.admin("get configmap marker --output jsonpath={.data.made-by}").stdout,
            way
        );
        assert_eq!(sandbox.read("terraform.tfstate").contains("k8s-aws-v1."), fetch_token);
        // What docs/terraform.md says of where a token shows.
        assert!(sandbox.read(&log).contains("Bearer k8s-aws-v1."), "{way}");
        for show in ["show", "show -json"] {
            let shown = tofu(&sandbox, show).run();
            assert_eq!(shown.succeeds().stdout.contains("k8s-aws-v1."), fetch_token, "{show}");
        }
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 3);
    assert_eq!(
        sandbox.aws.last("AssumeRole").param("RoleSessionName").as_deref(),
        Some("terraform")
    );
}

#[test]
fn each_module_passes_its_own_tests() {
    for module in ["cluster-auth", "workload-access", "examples/hub-and-spoke"] {
        let (sandbox, chdir) = (sandbox(), format!("-chdir=terraform/{module}"));
        copy(&sandbox, "packaging/terraform", ".");
        init(&sandbox, &chdir);

        let test = tofu(&sandbox, &format!("{chdir} test -no-color"));
        let test = test.deadline(harness::time::HANG * 12).run();

        test.succeeds().prints(&["... pass", " passed, 0 failed."]);
    }
}

#[test]
fn whatever_uses_the_role_of_workload_access_waits_for_its_access() {
    let (sandbox, chdir) = (sandbox(), "-chdir=workload-access");
    copy(&sandbox, "packaging/terraform/workload-access", ".");
    init(&sandbox, chdir);

    let graph = tofu(&sandbox, &format!("{chdir} graph")).run();

    let edge = r#"output.role_arn (expand)" -> "[root] aws_eks_access_policy_association.this"#;
    graph.succeeds().prints(&[edge]);
}
