//! What `doctor` must not run, spend or change.

use harness::sso_config;
use harness::time::HOUR;
use serde_json::{Value, json};

use super::{diagnose, diagnose_context, write_context};
use crate::sources::Source;
use crate::support::*;

#[test]
fn it_changes_no_file_whether_the_cache_is_cold_or_warm() {
    each_in_parallel(Source::safe_in_a_kubeconfig(), |source| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        write_context(&sandbox, &options, Value::Null);
        let state = || {
            [sandbox.path(".aws"), sandbox.path(".kube"), sandbox.cache_dir()]
                .map(|it| all_text_under(&it))
        };
        for _ in 0..2 {
            let before = (state(), sandbox.cache_dir().exists());
            diagnose(&sandbox, "").says("token", "ok", &[]);
            diagnose(&sandbox, "--refresh").says("token", "ok", &[]);
            assert_eq!((state(), sandbox.cache_dir().exists()), before);
            sandbox.caller(&options);
        }
    });
}

#[test]
fn it_drops_a_session_that_it_proved_dead_and_no_other() {
    let sandbox = alice();
    let other = format!("{AS_ADMIN} --session-name other");
    let [dead, alive] = [AS_ADMIN, &other].map(|options| sandbox.caller(options));
    sandbox.aws.revoke(&dead.access_key_id);

    diagnose_context(&sandbox, AS_ADMIN, Value::Null).says("sts", "warning", &["removed"]).says(
        "token",
        "ok",
        &[],
    );

    assert_ne!(sandbox.caller(AS_ADMIN), dead);
    assert_eq!(sandbox.caller(&other), alive);
}

#[test]
fn it_refreshes_a_sign_in_as_get_would() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", -HOUR));

    diagnose_context(&sandbox, "--profile work", Value::Null).says("token", "ok", &[]);
    assert_eq!(sandbox.caller("--profile work").origin, "alice");
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
}

#[test]
fn an_mfa_code_that_cannot_be_asked_for_is_no_pass() {
    const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
    let sandbox = alice();
    let options = format!("{AS_ADMIN} --mfa-serial {SERIAL}");

    diagnose_context(&sandbox, &options, json!({"interactiveMode": "Never"}))
        .blames("identity", &["Never", "eks-token login"]);
    diagnose_context(&sandbox, &options, Value::Null).says(
        "identity",
        "fault",
        &[SERIAL, "eks-token login"],
    );
    diagnose(&sandbox, &format!("--mfa-code {}", sandbox.aws.mfa_code(SERIAL))).says(
        "token",
        "ok",
        &[],
    );
}

#[cfg(unix)]
#[test]
fn it_runs_no_command_that_a_kubeconfig_brings() {
    let sandbox = alice();
    let trap = sandbox.script("trap", r#"touch "$HOME/sprung""#);
    sandbox.script("aws", r#"touch "$HOME/sprung""#);
    let config = sandbox
        .write("their-config", format!("[profile p]\ncredential_process = {}\n", trap.display()));

    let wrapped = json!({"command": "trap", "args": ["--", "aws", "eks", "get-token", "--cluster-name", "prod"]});
    diagnose_context(&sandbox, "", wrapped).says(
        "entry",
        "skipped",
        &["trap -- eks-token doctor --cluster-name prod"],
    );
    let peer = json!({"command": "aws", "args": ["eks", "get-token", "--cluster-name", "prod"]});
    diagnose_context(&sandbox, "", peer).says("entry", "ok", &["does not run it"]).says(
        "token",
        "ok",
        &[],
    );
    let with_mfa =
        format!("{AS_ADMIN} --mfa-serial arn:aws:iam::111122223333:mfa/alice --mfa-command trap");
    diagnose_context(&sandbox, &with_mfa, Value::Null).says("identity", "fault", &["MFA"]);
    let redirected = json!({"env": [{"name": "AWS_CONFIG_FILE", "value": config}]});
    diagnose_context(&sandbox, "--profile p", redirected).says(
        "identity",
        "skipped",
        &["trap", "eks-token whoami --context prod"],
    );

    assert!(!sandbox.path("sprung").exists());
}

#[test]
fn it_sends_a_token_to_a_strangers_server_or_proxy_only_if_the_context_is_named() {
    // 0.0.0.0 is no loopback address, and yet leads nowhere else.
    for (field, host) in [("server", "kube.stranger.example"), ("proxy-url", "0.0.0.0")] {
        let mut world = super::world::World::new();
        world.add("prod", crate::identity_center::WORK);
        world.config["clusters"][0]["cluster"][field] = format!("https://{host}").into();
        world.save();
        for options in ["", "--all", "--kubeconfig .kube/config"] {
            let output = world.sandbox.run(&format!("doctor {options}"));
            output.exits(1).prints(&["was not tried", host, "doctor --context prod"]);
        }
        // The entry's own proxy, on loopback, answers for this server.
        if field == "server" {
            assert!(!world.sandbox.run("doctor --context prod").stdout.contains("was not tried"));
        }
    }
}
