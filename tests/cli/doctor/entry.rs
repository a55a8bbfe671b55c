//! Faults in the kubeconfig, and the form of the report.

use serde_json::{Value, json};

use super::{diagnose, diagnose_context, write_context};
use crate::support::*;

#[test]
fn a_plugin_that_is_not_on_path() {
    let sandbox = alice();
    write_context(&sandbox, "", Value::Null);
    let diagnosis = sandbox.eks_token("doctor").env("PATH", sandbox.home()).diagnose();
    diagnosis.blames("entry", &["eks-token, which is not on PATH", "--absolute"]).says(
        "sts",
        "ok",
        &[],
    );

    diagnose_context(&sandbox, "", json!({"command": "./gone/eks-token"}))
        .blames("entry", &["no program at"]);
    diagnose_context(&sandbox, "", json!({"command": "~/bin/eks-token"}))
        .blames("entry", &["does not expand"]);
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
            &["kuberc", "every credential plugin", "- name: \"eks-token\""][..],
        ),
        (allowing("command: aws"), "fault", &["allowlist", "- command: \"eks-token\""]),
        (allowing("name: aws"), "fault", &["- name: \"eks-token\""]),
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
    diagnose(&sandbox, "--context prod").blames("entry", &["not for EKS"]);
    diagnose(&sandbox, "").says("entry", "warning", &["not for EKS", "this shell's environment"]);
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
fn a_command_that_exists_and_cannot_be_run_is_not_called_missing() {
    let sandbox = alice();
    let file = |name: &str, contents: &[u8], mode| {
        let path = sandbox.write(sandbox.bin_dir().join(name), contents);
        harness::set_mode(&path, mode);
        path.display().to_string()
    };
    file("plain", b"#!/bin/sh\n", 0o644);
    std::os::unix::fs::symlink("/gone", sandbox.bin_dir().join("dangling")).unwrap();
    sandbox.write("tools/near", "");
    sandbox.set_env("PATH", format!("{}:tools", sandbox.bin_dir().display()));
    let foreign: &[u8] =
        if cfg!(target_os = "macos") { b"\x7fELF\0" } else { b"\xcf\xfa\xed\xfe\0" };
    for (command, fact) in [
        ("plain".into(), "chmod +x"),
        ("dangling".into(), "a link to a file that is gone"),
        ("near".into(), "relative folder in PATH"),
        (sandbox.home().display().to_string(), "is a folder"),
        ("eks-token get --cluster-name prod".into(), "move each other word to the `args`"),
        ("aws eks get-token".into(), "holds arguments after aws"),
        ("eks-token ".into(), "white space"),
        (r"C:\Tools\helper.exe".into(), "Windows path"),
        ("bin/helper".into(), "from the kubeconfig's folder"),
        (file("dos", b"#!/bin/sh\r\necho\r\n", 0o755), "Windows line endings"),
        (file("orphan", b"#!/gone/python2 -u\n", 0o755), "needs /gone/python2"),
        (file("bare", b"echo\n", 0o755), "no #! line"),
        (file("foreign", foreign, 0o755), "another operating system"),
    ] {
        let diagnosis = diagnose_context(&sandbox, "", json!({"command": command}));
        let text = diagnosis.blames("entry", &[fact]).text("entry");
        assert!(!text.contains("Install it"), "{text}");
    }
}

#[test]
fn it_never_passes_while_kubectl_cannot_run_the_current_context() {
    let sandbox = alice();
    for (changes, fact) in [
        (json!({"command": "aws eks get-token --cluster-name demo", "args": null}), "`args` list"),
        (json!({"command": "aws-iam-authenticator token -i demo", "args": null}), "`args` list"),
        (json!({"command": "another-clouds-plugin", "args": null}), "not on PATH"),
    ] {
        diagnose_context(&sandbox, "", changes).blames("entry", &[fact]);
    }
    write_context(
        &sandbox,
        "",
        json!({"command": "aws eks get-token --cluster-name demo", "args": null}),
    );
    sandbox.run("whoami").fails(CONFIGURATION).mentions(&["`args` list"]);
}

#[cfg(unix)]
#[test]
fn a_kubeconfig_may_come_through_a_pipe() {
    let mut world = super::world::World::new();
    world.add("prod", crate::identity_center::WORK);
    let piped = |line| {
        world
            .sandbox
            .eks_token(line)
            .env("KUBECONFIG", "/dev/stdin")
            .input(world.config.to_string())
    };
    piped("doctor").diagnose().is_all_ok();
    piped("kubeconfig convert --sign-in auto").run().exits(1).mentions(&["not a regular file"]);
    // This command reads its kubeconfig more than once.
    piped("logout --context prod").run().succeeds().mentions(&["Signed out of acme"]);
}

#[test]
fn values_that_kubectl_cannot_load() {
    let sandbox = alice();
    for (changes, fact) in [
        (json!({"args": ["get", "--cluster-name", 100]}), "quotes"),
        (json!({"env": [{"name": "DEBUG", "value": true}]}), "quotes"),
        (json!({"env": [{"name": "", "value": "a"}]}), "has no name"),
    ] {
        diagnose_context(&sandbox, "", changes).blames("entry", &[fact]);
    }
}

#[test]
fn fields_beside_the_plugin_that_change_what_kubectl_does() {
    let sandbox = alice();
    for (old, added, status, fact) in [
        (
            r#""server":"#,
            r#""certificate-authority":"a","certificate-authority-data":"YQ==","#,
            "fault",
            "both",
        ),
        (r#""exec":"#, r#""as":"robin","#, "warning", "acts as robin"),
    ] {
        write_context(&sandbox, "", Value::Null);
        sandbox.write(
            ".kube/config",
            sandbox.read(".kube/config").replace(old, &format!("{added}{old}")),
        );
        diagnose(&sandbox, "").says("entry", status, &[fact]);
    }
}
