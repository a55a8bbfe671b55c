//! kubectl, Helm and OpenTofu reach a real API server through the product.

use std::path::PathBuf;

use harness::{Role, Sandbox, Terminal};
use serde_json::json;

use crate::support::{
    Cluster, REGION, V1, V1BETA1, exec_entry, kubectl, peer, provider_dir, repository, sandbox,
};

const WHOAMI: &str = "auth whoami --output jsonpath={.status.userInfo.username}";

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/e2e/fixtures").join(name)
}

#[track_caller]
fn username(sandbox: &Sandbox) -> String {
    let output = kubectl(sandbox, WHOAMI).run();
    output.succeeds().is_quiet().stdout.clone()
}

#[track_caller]
fn maker_of(cluster: &Cluster, config_map: &str) -> String {
    let get = format!("get configmap {config_map} --output jsonpath={{.data.made-by}}");
    cluster.admin(&get).stdout
}

#[test]
fn kubectl_signs_in_under_both_api_versions_and_every_dialect() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    let role = sandbox.aws.add_role(Role::named("admin"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.map(&alice.principal, "alice", &[]);
    cluster.map(&role, "admin:{{SessionName}}", &[]);

    for version in [V1, V1BETA1] {
        for dialect in [
            "get --cluster-name prod --region eu-west-1",
            "--region eu-west-1 eks get-token --cluster-name prod --output json",
            "token -i prod --region eu-west-1",
        ] {
            cluster.write_kubeconfig(&sandbox, exec_entry(version, dialect));
            assert_eq!(username(&sandbox), "alice", "{version} {dialect}");

            let with_role = format!("{dialect} --role {role}");
            cluster.write_kubeconfig(&sandbox, exec_entry(version, &with_role));
            assert_eq!(username(&sandbox), "admin:EKSGetTokenAuth", "{with_role}");
        }
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn changing_the_command_alone_keeps_the_user() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.write_credentials(format!("[dev]\n{}", sandbox.aws.user("alice").ini()));
    let role = sandbox.aws.add_role(Role::named("admin"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.map(&role, "admin:{{SessionName}}", &[]);
    let arguments =
        format!("--region {REGION} eks get-token --cluster-name prod --output json --role {role}");

    for command in [peer("aws"), "eks-token".into()] {
        let mut exec = exec_entry(V1BETA1, &arguments);
        exec["command"] = json!(command);
        exec["env"] = json!([{"name": "AWS_PROFILE", "value": "dev"}]);
        cluster.write_kubeconfig(&sandbox, exec);
        assert_eq!(username(&sandbox), "admin:EKSGetTokenAuth", "{command:?}");
    }
}

#[test]
fn the_region_comes_from_the_server_address_that_kubectl_passes() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.map(&alice.principal, "alice", &[]);
    let recorder = sandbox.script("recorder", r#"eks-token "$@" | tee "$HOME/reply""#);
    let mut exec = exec_entry(V1, "get --cluster-name prod");
    exec["command"] = json!(recorder);
    exec["provideClusterInfo"] = json!(true);
    let mut config = cluster.kubeconfig(json!({"exec": exec}));
    config["clusters"][0]["cluster"]["server"] = json!(cluster.description().endpoint);
    config["clusters"][0]["cluster"]["proxy-url"] = json!(cluster.open_tunnel());
    sandbox.write(".kube/config", config.to_string());

    assert_eq!(username(&sandbox), "alice");
    let token = harness::Token::find(&sandbox.read("reply")).expect("a token");
    assert_eq!(token.host(), "sts.eu-west-1.amazonaws.com");
}

#[test]
fn one_user_entry_serves_the_cluster_that_an_extension_names() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.map(&alice.principal, "alice", &[]);
    let mut exec = exec_entry(V1, "get");
    exec["provideClusterInfo"] = json!(true);
    let mut config = cluster.kubeconfig(json!({"exec": exec}));
    let mut name_the_cluster = |name| {
        config["clusters"][0]["cluster"]["extensions"] = json!([{
            "name": "client.authentication.k8s.io/exec",
            "extension": {"clusterName": name, "region": REGION},
        }]);
        sandbox.write(".kube/config", config.to_string());
    };

    name_the_cluster("prod");
    assert_eq!(username(&sandbox), "alice");
    name_the_cluster("staging");
    kubectl(&sandbox, "get --raw /api").run().fails(1).mentions(&["You must be logged in"]);
}

#[test]
fn a_token_for_another_cluster_is_refused() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&alice.principal);

    cluster.write_kubeconfig(&sandbox, exec_entry(V1, "get --cluster-name staging"));
    let refused = kubectl(&sandbox, "get --raw /api").run();
    refused.fails(1).mentions(&["You must be logged in"]);
    let refusals = cluster.refusals();
    assert!(refusals[0].contains("SignatureDoesNotMatch"), "{refusals:?}");

    cluster.write_kubeconfig(&sandbox, exec_entry(V1, "get --cluster-name prod"));
    assert_eq!(username(&sandbox), alice.principal);
}

#[test]
fn helm_installs_a_chart() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&alice.principal);
    cluster.write_kubeconfig(&sandbox, exec_entry(V1, "get --cluster-name prod"));

    let install = sandbox.command("helm").args(["install", "marker"]);
    install.arg(fixture("chart")).run().succeeds();

    assert_eq!(maker_of(&cluster, "marker"), "helm");
}

#[test]
fn opentofu_applies_through_both_providers_with_one_role_session() {
    let sandbox = sandbox();
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let role = sandbox.aws.add_role(Role::named("deployer"));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    let module = std::fs::read(fixture("providers/main.tf")).expect("the module");
    sandbox.write("main.tf", module);
    let variables = json!({
        "server": cluster.server(),
        "ca_file": sandbox.ca_file(),
        "role_arn": role,
        "chart": fixture("chart"),
    });
    sandbox.write("terraform.tfvars.json", variables.to_string());

    let init = sandbox.command("tofu").args(["init", "-plugin-dir"]);
    init.arg(provider_dir()).run().succeeds();
    let apply = sandbox.command("tofu").args(["apply", "-auto-approve"]);
    apply.run().succeeds();

    assert_eq!(maker_of(&cluster, "from-kubernetes-provider"), "kubernetes");
    assert_eq!(maker_of(&cluster, "from-helm-provider"), "helm");
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert!(!sandbox.read("terraform.tfstate").contains("k8s-aws-v1."));
}

#[test]
fn kubectl_asks_for_an_mfa_code_once_and_never_takes_it_from_stdin() {
    const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
    let sandbox = sandbox();
    let role = sandbox.aws.add_role(Role::named("admin").needs_mfa());
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config(format!(
        "[profile admin]\nrole_arn = {role}\nsource_profile = base\nmfa_serial = {SERIAL}\n"
    ));
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    let exec = exec_entry(V1, "get --cluster-name prod --profile admin");
    cluster.write_kubeconfig(&sandbox, exec);
    let terminal = Terminal::open();
    let prompt = format!("Enter MFA code for {SERIAL}: ");
    let apply_from_stdin = || {
        let manifest = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "piped"},
            "data": {"made-by": "kubectl"},
        });
        let apply = kubectl(&sandbox, "apply --filename -").controlled_by(&terminal);
        apply.input(manifest.to_string()).run()
    };

    let advice = ["exit code 4", "eks-token login", "--profile admin"];
    apply_from_stdin().fails(1).mentions(&advice);
    assert_eq!(sandbox.aws.count("AssumeRole"), 0);

    let whoami = kubectl(&sandbox, WHOAMI).on(&terminal).spawn();
    terminal.wait_for(&prompt);
    terminal.press(&format!("{}\n", sandbox.aws.mfa_code(SERIAL)));
    assert_eq!(whoami.wait().succeeds().stdout, role);

    apply_from_stdin().succeeds();
    assert_eq!(maker_of(&cluster, "piped"), "kubectl");
    assert_eq!(terminal.screen().matches(&prompt).count(), 1);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert!(terminal.is_sane());
}

#[test]
fn a_service_account_token_from_the_api_server_becomes_a_role() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "prod");
    let keys = cluster.admin("get --raw /openid/v1/jwks").json();
    sandbox.aws.register_jwks(Cluster::ISSUER, &keys);
    let role = sandbox.aws.add_role(Role::named("deployer").trusts_web(
        Cluster::ISSUER,
        "sts.amazonaws.com",
        "system:serviceaccount:default:deployer",
    ));
    cluster.add_admin(&role);
    cluster.write_kubeconfig(&sandbox, exec_entry(V1, "get --cluster-name prod"));
    let run_as = |account: &str| {
        cluster.admin(&format!("create serviceaccount {account}"));
        let create = format!("create token {account} --audience sts.amazonaws.com");
        let file = sandbox.write("run/token", cluster.admin(&create).stdout);
        sandbox.set_env("AWS_WEB_IDENTITY_TOKEN_FILE", file);
        sandbox.set_env("AWS_ROLE_ARN", &role);
    };

    run_as("deployer");
    assert_eq!(username(&sandbox), role);
    kubectl(&sandbox, "create configmap made").run().succeeds();
    assert_eq!(sandbox.aws.count("AssumeRoleWithWebIdentity"), 1);

    run_as("made-by-a-chart");
    kubectl(&sandbox, WHOAMI).run().fails(1).mentions(&[
        "exit code 5",
        Cluster::ISSUER,
        "system:serviceaccount:default:made-by-a-chart",
        "trust policy",
    ]);
}
