//! Whom a tunnel's command is to an AWS tool. eks-token itself plays that tool here, and
//! tests/e2e/session_manager.rs uses the AWS CLI.

use harness::time::HOUR;
use harness::{Command, Role};
use serde_json::{Value, json};

use super::Private;
use crate::support::*;

/// The product, run with the environment of the newest command.
fn as_the_command<'a>(private: &'a Private, arguments: &str) -> Command<'a> {
    let sandbox = private.sandbox();
    let cleared =
        sandbox.env().keys().fold(sandbox.eks_token(arguments), |it, name| it.env_remove(name));
    let variables = variables(private);
    variables
        .as_object()
        .unwrap()
        .iter()
        .fold(cleared, |it, (name, value)| it.env(name, value.as_str().unwrap()))
}

fn variables(private: &Private) -> Value {
    private.runs().last().unwrap().facts()["env"].take()
}

const GET: &str = "get --cluster-name prod --no-cache";

#[test]
fn the_command_is_the_entrys_identity_whatever_the_shell_has_set() {
    let private = Private::new();
    let sandbox = private.sandbox();
    sandbox.export_keys(&sandbox.aws.user("bob"));
    sandbox.set_env("AWS_DEFAULT_PROFILE", "other");
    sandbox.set_env("AWS_REGION", "us-east-1");
    let entry = sandbox.who(&private.open(), "prod");

    assert_eq!(sandbox.who(&as_the_command(&private, GET).run(), "prod").arn, entry.arn);
    let variables = variables(&private);
    assert_eq!([&variables["AWS_REGION"], &variables["AWS_DEFAULT_REGION"]], ["eu-west-1"; 2]);
    assert_eq!(variables["KUBERNETES_EXEC_INFO"], Value::Null);
    sandbox.aws.assert_no_secret_in(&private.runs()[0].facts().to_string());
}

#[test]
fn a_profile_that_the_command_names_is_its_own_and_none_of_its_secrets_is_copied() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let [net, in_config, retired] =
        ["net", "in-config", "retired"].map(|name| sandbox.aws.user(name).ini());
    sandbox.write_credentials(format!("[net]\n{net}"));
    let comment = retired.replace("aws_", "# aws_");
    sandbox.write_config(format!(
        "{}\n[profile in-config]\n{comment}{in_config}",
        sandbox.read(".aws/config")
    ));
    private.open();

    for name in ["net", "in-config"] {
        let output = as_the_command(&private, GET).env("AWS_PROFILE", name).run();
        assert_eq!(sandbox.who(&output, "prod").principal, user(name));
    }
    sandbox.aws.assert_no_secret_in(&all_text_under(&sandbox.state_dir()));
}

#[test]
fn the_command_gets_the_identitys_network_settings() {
    let private = Private::new();
    let sandbox = private.sandbox();
    sandbox.write("certs/ca.pem", sandbox.aws.authority().pem());
    let bob = sandbox.aws.user("bob").ini();
    let settings = "ca_bundle = ca.pem\nuse_fips_endpoint = true\nuse_dualstack_endpoint = true";
    sandbox.write_config(format!("[profile work]\n{bob}{settings}"));

    private.entry(0).current_dir(sandbox.path("certs")).run().succeeds();

    let variables = variables(&private);
    let bundle = std::path::Path::new(variables["AWS_CA_BUNDLE"].as_str().unwrap());
    assert!(bundle.is_absolute() && bundle.ends_with("certs/ca.pem"), "{bundle:?}");
    assert_eq!(
        [&variables["AWS_USE_FIPS_ENDPOINT"], &variables["AWS_USE_DUALSTACK_ENDPOINT"]],
        ["true"; 2]
    );
}

#[test]
fn the_commands_credentials_are_renewed_while_it_runs() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let role = sandbox.aws.add_role(Role::named("brief").sessions_last(200));
    private.entry(0).args(["--role-arn", &role]).run().succeeds();
    let ask = || as_the_command(&private, "tunnel credentials").run().succeeds().json();

    let (first, second) = (ask(), ask());

    assert_ne!(first["AccessKeyId"], second["AccessKeyId"]);
    let expiry = harness::time::parse_rfc3339(second["Expiration"].as_str().unwrap()).unwrap();
    assert!(expiry < sandbox.local_now() + HOUR / 12);
    assert_eq!(sandbox.who(&as_the_command(&private, GET).run(), "prod").principal, role);
}

#[test]
fn only_a_caller_with_the_commands_password_gets_credentials() {
    let private = Private::new();
    private.open();
    let ask = || as_the_command(&private, "tunnel credentials");
    assert_eq!(ask().run().succeeds().json()["Version"], json!(1));

    ask()
        .env("EKS_TOKEN_TUNNEL_PASSWORD", "0".repeat(64))
        .run()
        .fails(CONFIGURATION)
        .mentions(&["refused"]);
    ask().env_remove("EKS_TOKEN_TUNNEL_PASSWORD").run().fails(CONFIGURATION);

    let password = variables(&private)["EKS_TOKEN_TUNNEL_PASSWORD"].take();
    assert!(!all_text_under(&private.sandbox().state_dir()).contains(password.as_str().unwrap()));
}

#[cfg(unix)]
#[test]
fn a_helper_runs_no_more_often_than_with_no_tunnel_and_only_in_the_callers_folder() {
    for (lifetime, runs) in [(HOUR, 1), (200, 2)] {
        let private = Private::new();
        let sandbox = private.sandbox();
        let role = sandbox.aws.add_role(Role::named("dev"));
        let keys = sandbox.aws.session(&role, "alice", lifetime).process_json();
        sandbox.write("project/keys", keys.to_string());
        sandbox.script("helper", "echo run >>$HOME/helper-runs; cat keys");
        sandbox.write_config("[profile work]\ncredential_process = helper\n");
        private.set_script("leak forward");

        private.entry(0).current_dir(sandbox.path("project")).run().succeeds();

        assert_eq!(sandbox.read("helper-runs").lines().count(), runs);
        let output = as_the_command(&private, "tunnel credentials").run();
        assert_eq!(output.succeeds().json()["AccessKeyId"], keys["AccessKeyId"]);
    }
}
