//! The archive of the cluster-auth module is the whole installation.

use std::fs;
use std::sync::Arc;

use harness::net::{Request, Response, Server};
use harness::{Role, Sandbox};
use serde_json::json;

use super::{ADDRESS, VERSION, release, sha256};
use crate::support::{Cluster, repository, sandbox};
use crate::terraform::{init, tofu};

#[test]
fn a_plan_is_applied_in_another_folder_with_no_eks_token_on_path() {
    let sandbox = sandbox();
    let (folder, name) = (
        release(&sandbox, ADDRESS, &["windows-x86_64"]),
        format!("eks-token-{VERSION}-cluster-auth.tar.gz"),
    );
    assert!(sandbox.read(folder.join("SHA256SUMS")).contains(&name));
    let hash = sha256(&sandbox, &folder.join(&name));
    let site = Server::plain(Arc::new(move |request: Request| {
        Response::text(
            200,
            fs::read(folder.join(&request.path[1..])).expect("a file of the release"),
        )
    }));
    fs::remove_file(sandbox.bin_dir().join("eks-token")).unwrap();

    sandbox.write_credentials(format!("[dev]\n{}", sandbox.aws.user("alice").ini()));
    let (role, cluster) =
        (sandbox.aws.add_role(Role::named("deployer")), Cluster::start(&sandbox, "prod"));
    cluster.add_admin(&role);
    let fixture =
        fs::read_to_string(repository().join("tests/e2e/fixtures/cluster-auth/main.tf")).unwrap();
    let source = format!("{}/{name}?checksum=sha256:{hash}", site.url());
    sandbox.write("planned/main.tf", fixture.replace("./cluster-auth", &source));
    let variables = json!({"server": cluster.server(), "ca_file": sandbox.ca_file(), "role_arn": role, "fetch_token": false});
    sandbox.write("planned/terraform.tfvars.json", variables.to_string());
    init(&sandbox, "-chdir=planned");

    tofu(&sandbox, "-chdir=planned plan -out saved").run().succeeds();
    fs::rename(sandbox.path("planned"), sandbox.path("applied")).unwrap();
    tofu(&sandbox, "-chdir=applied apply saved").run().succeeds();

    assert_eq!(
        cluster.admin("get configmap marker --output jsonpath={.data.made-by}").stdout,
        "exec"
    );
    assert!(sandbox.path("applied/.terraform/modules/auth/bin/eks-token.exe").is_file());
    tofu(&sandbox, "-chdir=applied apply -auto-approve -var fetch_token=true").run().succeeds();

    a_missing_platform_is_named_unless_command_is_set(&sandbox);
}

fn a_missing_platform_is_named_unless_command_is_set(sandbox: &Sandbox) {
    sandbox.script("uname", "echo FreeBSD amd64");
    let plan = || tofu(sandbox, "-chdir=applied plan -no-color").run();

    plan().exits(1).mentions(&["no eks-token for FreeBSD"]);

    let command = format!("command = \"{}\"\n  wait_for_role", sandbox.binary().display());
    sandbox.write(
        "applied/main.tf",
        sandbox.read("applied/main.tf").replace("wait_for_role", &command),
    );
    plan().succeeds();
}
