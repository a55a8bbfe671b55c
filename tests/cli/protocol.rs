//! The ExecCredential protocol, and the other outputs.

use serde_json::json;

use crate::support::*;

const GROUP: &str = "client.authentication.k8s.io";

#[test]
fn prints_an_exec_credential_and_nothing_else() {
    let sandbox = alice();
    let output = sandbox.get("").run();
    let status = json!({"expirationTimestamp": harness::time::rfc3339(output.expiry()), "token": output.token().0});
    let json = output.is_quiet().json();
    assert_eq!((&json["kind"], &json["status"]), (&json!("ExecCredential"), &status));
    assert_eq!(sandbox.caller_of(&output).arn, user("alice"));
}

#[test]
fn echoes_the_callers_api_version_on_one_warm_cache() {
    let sandbox = alice();
    let info = |version| {
        json!({"kind": "ExecCredential", "apiVersion": format!("{GROUP}/{version}"), "spec": {}})
            .to_string()
    };
    for (given, expected) in [
        (Some(info("v1")), "v1"),
        (Some(info("v1beta1")), "v1beta1"),
        (Some(info("v1alpha1")), "v1alpha1"),
        (Some(info("v9")), "v1beta1"),
        (Some(String::new()), "v1beta1"),
        (Some("{broken".into()), "v1beta1"),
        (Some("[]".into()), "v1beta1"),
        (None, "v1beta1"),
        (Some(info("v1")), "v1"),
    ] {
        let get = sandbox.get(AS_ADMIN).env_remove("KUBERNETES_EXEC_INFO");
        let output =
            given.iter().fold(get, |get, info| get.env("KUBERNETES_EXEC_INFO", info)).run();
        assert_eq!(
            output.is_quiet().json()["apiVersion"],
            format!("{GROUP}/{expected}"),
            "{given:?}"
        );
        assert_eq!(sandbox.caller_of(&output).principal, ADMIN);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn prints_each_output_exactly() {
    let sandbox = alice();
    for (options, shape) in [
        ("--output token", "TOKEN\n"),
        ("--output header", "Authorization: Bearer TOKEN\n"),
        ("--query status.token", "\"TOKEN\"\n"),
        ("--query status.token --output json", "\"TOKEN\"\n"),
        ("--query status.token --output text", "TOKEN\n"),
    ] {
        for command in ["get", "eks get-token"] {
            let output = sandbox.run(&format!("{command} --cluster-name prod {options}"));
            assert_eq!(output.is_quiet().stdout, shape.replace("TOKEN", &output.token().0));
            sandbox.caller_of(&output);
        }
    }
}

#[test]
fn a_query_can_pick_an_object() {
    let output = alice().get("--query status").run();
    assert_eq!(output.json()["token"], output.token().0);
}

#[test]
fn external_output_is_a_flat_object_of_strings() {
    let sandbox = alice();
    let output = sandbox.get("--output external").input("{}").run();
    let expiration = harness::time::rfc3339(output.expiry());
    assert_eq!(output.json(), json!({"token": output.token().0, "expiration": expiration}));
    sandbox.caller_of(&output);
}

#[test]
fn ignores_ambient_output_settings() {
    let sandbox = alice();
    sandbox.write_config("[default]\noutput = table\n");
    sandbox.set_env("AWS_DEFAULT_OUTPUT", "yaml");
    assert_eq!(sandbox.run("eks get-token --cluster-name prod").json()["kind"], "ExecCredential");
}

#[test]
fn does_not_wait_for_a_stdin_that_never_closes() {
    let sandbox = alice();
    let (stdin, _kept_open) = std::io::pipe().unwrap();
    sandbox.caller_of(&sandbox.get(AS_ADMIN).stdin(stdin).run());
}

#[test]
fn a_closed_stdout_is_an_error_not_a_panic() {
    let (_, closed) = std::io::pipe().unwrap();
    let sandbox = alice();
    // A child that another test has just forked holds the reading end for an instant.
    harness::time::wait_for("the pipe to close", || {
        std::io::Write::write(&mut &closed, b"x").err()
    });
    sandbox.get(AS_ADMIN).stdout(closed.try_clone().unwrap()).run().exits(1);
    sandbox.get("--profile missing").stderr(closed.try_clone().unwrap()).run().exits(CONFIGURATION);
    sandbox.caller_of(&sandbox.get("--verbose").stderr(closed).run());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_is_an_error() {
    alice().get("").in_shell(r#"exec "$@" > /dev/full"#).run().fails(1);
}
