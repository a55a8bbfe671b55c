//! Faults in the kubeconfig, and the form of the report.

use serde_json::{Value, json};

use super::{diagnose, diagnose_context, write_context};
use crate::support::*;

#[test]
fn a_plugin_that_is_not_on_path() {
    let sandbox = alice();
    write_context(&sandbox, "", Value::Null);
    let diagnosis = sandbox.eks_token("doctor").env("PATH", sandbox.home()).diagnose();
    diagnosis.blames("entry", &["eks-token is not on PATH", "--absolute"]).says("sts", "ok", &[]);

    diagnose_context(&sandbox, "", json!({"command": "./gone/eks-token"}))
        .blames("entry", &["no executable file"]);
    diagnose_context(&sandbox, "", json!({"command": "~/bin/eks-token"}))
        .blames("entry", &["do not expand"]);
}

#[cfg(unix)]
#[test]
fn a_plugin_that_kuberc_blocks() {
    let sandbox = alice();
    write_context(&sandbox, "", Value::Null);
    let allowing = |item: &str| {
        format!("credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist:\n- {item}\n")
    };
    let by_path = format!("command: {}/eks-token", sandbox.bin_dir().display());
    for (preferences, status, facts) in [
        (
            "credentialPluginPolicy: DenyAll".into(),
            "fault",
            &["kuberc", "every credential plugin"][..],
        ),
        (allowing("command: aws"), "fault", &["allowlist", "- command: \"eks-token\""]),
        (allowing("command: eks-token"), "ok", &[]),
        (allowing("name: eks-token"), "ok", &[]),
        (allowing(&by_path), "ok", &[]),
        ("credentialPluginPolicy: AllowAll".into(), "ok", &[]),
    ] {
        sandbox.write(".kube/kuberc", preferences);
        diagnose(&sandbox, "").says("entry", status, facts);
    }
    let strict = sandbox.write(".kube/kuberc", "credentialPluginPolicy: DenyAll");
    sandbox.eks_token("doctor").env("KUBERC", "off").diagnose().says("entry", "ok", &[]);
    std::fs::rename(strict, sandbox.path("elsewhere")).unwrap();
    sandbox
        .eks_token("doctor")
        .env("KUBERC", "elsewhere")
        .diagnose()
        .blames("entry", &["elsewhere"]);
}

#[test]
fn a_wrong_api_version_or_interactive_mode() {
    let sandbox = alice();
    for (changes, status, fact) in [
        (json!({"apiVersion": "client.authentication.k8s.io/v1alpha1"}), "fault", "v1alpha1"),
        (json!({"apiVersion": null}), "fault", "no apiVersion"),
        (json!({"interactiveMode": null}), "fault", "no interactiveMode"),
        (json!({"interactiveMode": "never"}), "fault", "IfAvailable"),
        (json!({"interactiveMode": "Always"}), "warning", "terminal"),
        (
            json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "interactiveMode": null}),
            "ok",
            "prod",
        ),
    ] {
        diagnose_context(&sandbox, "", changes).says("entry", status, &[fact]);
    }
}

#[test]
fn arguments_that_no_client_could_use() {
    let sandbox = alice();
    diagnose_context(&sandbox, "--output token", Value::Null).blames("entry", &["ExecCredential"]);
    diagnose_context(&sandbox, "--regoin x", Value::Null).blames("entry", &["--regoin"]).says(
        "sts",
        "skipped",
        &[],
    );
}

#[test]
fn a_user_whose_plugin_is_never_run() {
    let sandbox = alice();
    write_context(&sandbox, "", Value::Null);
    let with_token = sandbox.read(".kube/config").replace(r#""exec""#, r#""token":"t","exec""#);
    sandbox.write(".kube/config", &with_token);
    diagnose(&sandbox, "").blames("entry", &["`token`"]);
    sandbox.write(".kube/config", with_token.replace(r#""exec""#, r#""unknown""#));
    diagnose(&sandbox, "").blames("entry", &["no credential plugin"]);
}

#[test]
fn a_kubeconfig_or_a_context_that_is_missing_or_broken() {
    let sandbox = alice();
    diagnose(&sandbox, "").says("entry", "warning", &["no kubeconfig"]).says(
        "sts",
        "ok",
        &["user/alice"],
    );
    diagnose(&sandbox, "--context prod").blames("entry", &["no kubeconfig"]);
    write_context(&sandbox, "", Value::Null);
    diagnose(&sandbox, "--context prd").blames("entry", &["Did you mean \"prod\""]);
    sandbox.write("other", "users: [");
    diagnose(&sandbox, "--kubeconfig other").blames("entry", &["other", "line"]);
    sandbox.run("doctor --context prod --profile dev").fails(USAGE);
}

#[test]
fn an_unverified_server_gets_no_token() {
    let sandbox = alice();
    let diagnosis = diagnose_context(&sandbox, "", Value::Null);
    diagnosis.says("token", "ok", &[]).says("cluster", "skipped", &["insecure-skip-tls-verify"]);
}

#[cfg(unix)]
#[test]
fn the_text_has_a_line_for_each_step_and_colour_only_on_a_terminal() {
    let sandbox = alice();
    sandbox.set_env("TERM", "xterm");
    write_context(&sandbox, "", json!({"apiVersion": "\u{1b}[2J"}));

    let piped = sandbox.run("doctor");
    piped.exits(1).prints(&[
        "FAULT    entry",
        "fix:  Set `apiVersion",
        "\nok       sts           the caller is",
    ]);
    assert_eq!(piped.stdout.lines().filter(|line| !line.starts_with(' ')).count(), 9);
    assert!(!piped.stdout.contains('\u{1b}'), "{piped}");

    let terminal = harness::Terminal::open();
    sandbox.eks_token("doctor").stdout(terminal.device()).run().exits(1);
    terminal.wait_for("\u{1b}[1;31mFAULT");
    assert!(!terminal.screen().contains("\u{1b}[2J"));
}
