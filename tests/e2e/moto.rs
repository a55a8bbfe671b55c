//! A second opinion: moto is other people's reading of STS, EKS and IAM. docs/terraform.md says where it stops.

use harness::time::HANG;
use harness::{Process, Sandbox};

use crate::support::{REGION, installed, peer, sandbox};
use crate::terraform::{copy, init, tofu};

const SPOKE: &str = "arn:aws:iam::444455556666:role/deploy";

/// Points the sandbox at a new moto, in place of our own fake. It stops when it is dropped.
fn start_moto(sandbox: &Sandbox) -> Process {
    let server = sandbox.command(installed("moto/bin/moto_server"));
    let moto = server.args(["--host", "127.0.0.1", "--port", "0"]).spawn();
    sandbox.set_env("AWS_ENDPOINT_URL", moto.wait_for_word("http://127.0.0.1:"));
    sandbox.set_env("AWS_REGION", REGION);
    sandbox.set_env("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE");
    sandbox.set_env("AWS_SECRET_ACCESS_KEY", "made-up");
    moto
}

#[test]
fn the_module_applies_and_its_roles_lead_from_an_oidc_token_to_a_cluster_in_another_account() {
    let sandbox = sandbox();
    let _moto = start_moto(&sandbox);
    copy(&sandbox, "packaging/terraform/workload-access", ".");
    copy(&sandbox, "tests/e2e/fixtures/moto/main.tf", ".");
    init(&sandbox, "");
    let slowly = |arguments| tofu(&sandbox, arguments).deadline(HANG * 4).run();

    slowly("apply -auto-approve -no-color").succeeds().prints(&["6 added"]);
    slowly("plan -detailed-exitcode -no-color").succeeds();

    sandbox.write_config(format!(
        "[profile spoke]\nrole_arn = {SPOKE}\ncredential_source = Environment\n"
    ));
    let create = format!(
        "--profile spoke eks create-cluster --name prod --role-arn {SPOKE} --resources-vpc-config {{}}"
    );
    let created = sandbox.command(peer("aws")).args(create.split(' ')).run().succeeds().json();
    let roles = slowly("output -raw roles").succeeds().stdout.clone();
    let subject = "project_path:acme/shop:ref_type:branch:ref:main";
    sandbox
        .set_env("JWT", sandbox.aws.web_token("https://gitlab.com", "sts.amazonaws.com", subject));
    // An OIDC token goes only to an override for STS itself.
    sandbox.set_env("AWS_ENDPOINT_URL_STS", &sandbox.env()["AWS_ENDPOINT_URL"]);
    let identity =
        format!("--web-identity env:JWT {roles} --external-id from-the-hub --duration 14400");
    let calls_of_other_tools = sandbox.aws.actions();

    sandbox.run(&format!("whoami {identity}")).succeeds().prints(&[SPOKE]);
    sandbox
        .run(&format!("kubeconfig add --all {identity}"))
        .succeeds()
        .prints(&[&format!("arn:aws:eks:{REGION}:444455556666:cluster/prod")]);
    let endpoint = created["cluster"]["endpoint"].as_str().expect("an endpoint");
    assert!(sandbox.read(".kube/config").contains(endpoint));
    let missing = sandbox.run(&format!("kubeconfig add --cluster-name gone {identity}"));
    missing.fails(5).mentions(&["gone"]);
    assert_eq!(sandbox.aws.actions(), calls_of_other_tools, "eks-token went to our own fake");
}
