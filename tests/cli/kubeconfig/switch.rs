//! `convert` and `revert`.

use std::fs;

use serde_json::json;

use super::{CONFIG, Config, MIXED, account, converted, many_users, with_exec};
#[cfg(unix)]
use crate::support::CONFIGURATION;
use crate::support::sandbox;

const GET_TOKEN: [&str; 4] = ["eks", "get-token", "--cluster-name", "prod"];

#[test]
fn convert_changes_commands_alone_and_revert_undoes_it_however_the_file_is_saved() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    };
    type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Form; 7] = [
        &|text| text.into(),
        &|text| text.trim_end().into(),
        &|text| format!("---\n{text}...\n").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| format!("\u{feff}{text}").into(),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    let sandbox = sandbox();
    for (n, saved_as) in forms.into_iter().enumerate() {
        let path = sandbox.write(CONFIG, saved_as(MIXED));

        sandbox.run("kubeconfig convert").succeeds().prints(&["cli", "authenticator", ".bak"]);
        assert_eq!(fs::read(&path).unwrap(), saved_as(&converted(MIXED)), "form {n}");
        assert_eq!(fs::read(sandbox.backup()).unwrap(), saved_as(MIXED), "form {n}");

        sandbox.run("kubeconfig revert").succeeds();
        assert_eq!(fs::read(&path).unwrap(), saved_as(MIXED), "form {n}");
    }
}

#[test]
fn a_second_run_changes_nothing_and_keeps_the_backup() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);
    for (command, result, backup) in
        [("convert", &*converted(MIXED), MIXED), ("revert", MIXED, &converted(MIXED))]
    {
        sandbox.run(&format!("kubeconfig {command}")).succeeds();
        sandbox.run(&format!("kubeconfig {command}")).succeeds().prints(&["nothing to"]);
        assert_eq!((&*sandbox.read(CONFIG), &*sandbox.read(sandbox.backup())), (result, backup));
    }
}

#[test]
fn a_converted_entry_gives_a_token_for_the_same_identity() {
    let (sandbox, dev, _) = account();
    sandbox.write(
        CONFIG,
        with_exec("aws", &["--profile", "dev", "eks", "get-token", "--cluster-name=prod"]),
    );
    sandbox.run("kubeconfig convert").succeeds();
    assert_eq!(Config::read(&sandbox).who(&sandbox, "c", "prod").principal, dev.principal);
}

#[test]
fn a_dry_run_shows_a_diff_without_secrets_and_touches_nothing() {
    let sandbox = sandbox();
    let text = MIXED
        .replace("      env: null", "    token: a-nearby-secret")
        .replace("      args: [--", "      # token: an-old-secret\n      args: [--");
    sandbox.write(CONFIG, &text);

    let output = sandbox.run("kubeconfig convert --dry-run");

    output.succeeds().prints(&[
        "\n-      command: aws   # café\n+      command: eks-token   # café\n",
        "# token: REDACTED",
    ]);
    assert!(
        output.stdout.starts_with("--- ") && !output.to_string().contains("-secret"),
        "{output}"
    );
    assert_eq!(sandbox.read(CONFIG), text);
    assert_eq!(fs::read_dir(sandbox.path(".kube")).unwrap().count(), 1);
}

#[test]
fn context_limits_the_switch_to_its_user() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);

    sandbox.run("kubeconfig convert --context old").succeeds();
    assert_eq!(sandbox.read(CONFIG), MIXED.replace("'aws-iam-authenticator'", "'eks-token'"));
    sandbox.run("kubeconfig revert --context prod").succeeds();
    assert_ne!(sandbox.read(CONFIG), MIXED);

    sandbox
        .run("kubeconfig convert --context prd")
        .fails(3)
        .mentions(&["prd", "Did you mean \"prod\""]);
    sandbox
        .run("kubeconfig convert --context kind")
        .exits(1)
        .prints(&["static", "no credential plugin"]);
}

#[test]
fn any_spelling_of_a_peer_is_converted_and_comes_back() {
    let sandbox = sandbox();
    for (command, becomes_a_path) in [
        ("aws.exe", false),
        ("AWS.EXE", false),
        ("aws2", false),
        ("/usr/local/bin/aws", true),
        ("./bin/aws", true),
        (r"C:\Program Files\Amazon\AWSCLIV2\aws.exe", true),
    ] {
        let before = with_exec(command, &GET_TOKEN);
        sandbox.write(CONFIG, &before);

        sandbox.run("kubeconfig convert").succeeds();
        let want = if becomes_a_path { json!(sandbox.binary()) } else { json!("eks-token") };
        assert_eq!(Config::read(&sandbox).exec("c")["command"], want, "{command}");

        sandbox.run("kubeconfig revert").succeeds();
        assert_eq!(sandbox.read(CONFIG), before);
        assert_eq!(fs::read_dir(sandbox.path(".kube")).unwrap().count(), 1, "the file alone");
    }
}

#[cfg(unix)]
#[test]
fn the_full_path_keeps_its_links_and_still_reverts_byte_for_byte() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, MIXED);
    let link = sandbox.path("my #1 tools: é/eks-token");
    fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(sandbox.binary(), &link).unwrap();

    sandbox.command(&link).args(["kubeconfig", "convert"]).env("PATH", "/nowhere").run().succeeds();
    assert!(sandbox.read(CONFIG).contains(&format!("command: \"{}\"   # café", link.display())));
    sandbox.run("kubeconfig revert").succeeds().mentions(&["aws-iam-authenticator", "not on PATH"]);
    assert_eq!(sandbox.read(CONFIG), MIXED);

    sandbox.run("kubeconfig convert").succeeds();
    sandbox.command("eks-token").args(["kubeconfig", "convert", "--absolute"]).run().succeeds();
    let on_path = sandbox.bin_dir().join("eks-token");
    assert_eq!(
        sandbox.read(CONFIG),
        converted(MIXED).replace("eks-token", on_path.to_str().unwrap())
    );
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), MIXED);
}

#[cfg(unix)]
#[test]
fn revert_can_write_the_peers_full_path() {
    let sandbox = sandbox();
    sandbox.set_env("PATH", sandbox.bin_dir());
    sandbox.write(CONFIG, with_exec("eks-token", &GET_TOKEN));
    sandbox.run("kubeconfig revert --absolute").succeeds().prints(&["needs aws on PATH"]);

    let aws = sandbox.script("aws", "");
    sandbox.run("kubeconfig revert --absolute").succeeds();
    assert_eq!(Config::read(&sandbox).exec("c")["command"], json!(aws));
}

#[test]
fn what_is_left_is_reported_with_the_reason() {
    let sandbox = sandbox();
    let after = |front: &[&'static str], back: &[&'static str]| [front, &GET_TOKEN, back].concat();
    for (action, command, args, facts) in [
        (
            "convert",
            "aws-vault",
            after(&["exec", "dev", "--", "aws"], &[]),
            "aws-vault exec dev -- eks-token eks get-token --cluster-name prod",
        ),
        (
            "convert",
            "sh",
            vec!["-c", "AWS_SECRET_ACCESS_KEY=hush aws eks get-token --cluster-name prod"],
            "replace the word that runs aws with: eks-token",
        ),
        ("convert", "aws", after(&[], &["--no-verify-ssl"]), "--no-verify-ssl"),
        ("convert", "aws", vec!["sts", "get-caller-identity"], "not to get a token"),
        ("convert", "aws", after(&[], &["--role", "a", "--role", "b"]), "only the last is used"),
        ("convert", "aws", after(&[], &["--role-arn=a", "--role", ""]), "only the last is used"),
        ("convert", "aws-iam-authenticator", vec!["token", "-i", "c", "-r", "a", "-rb"], "last"),
        ("convert", "aws", after(&[], &["--query", "status.token"]), "ExecCredential"),
        ("convert", "python3", after(&["-m", "awscli"], &[]), "kubeconfig add"),
        #[cfg(unix)]
        ("convert", "/mnt/c/Program Files/Amazon/AWSCLIV2/aws.exe", after(&[], &[]), "Windows"),
        ("revert", "eks-token", vec!["get", "--cluster-name", "prod"], "aws eks update-kubeconfig"),
        ("revert", "eks-token", after(&[], &["--external-id", "x"]), "--external-id"),
        (
            "revert",
            "eks-token",
            after(&["--role", crate::support::ADMIN], &["--role-arn", crate::support::ADMIN]),
            "chain",
        ),
        ("revert", "eks-token", after(&[], &["--output", "token"]), "--output token"),
        ("revert", "eks-token", vec!["token", "-i", "prod", "--profile", "dev"], "--profile"),
    ] {
        let before = with_exec(command, &args);
        sandbox.write(CONFIG, &before);
        let output = sandbox.run(&format!("kubeconfig {action}"));
        output.succeeds().prints(&["Left", facts]);
        assert!(!output.to_string().contains("hush"), "{output}");
        assert_eq!(sandbox.read(CONFIG), before);
    }
}

#[test]
fn a_command_shared_by_an_anchor_changes_for_all_or_for_none() {
    let sandbox = sandbox();
    let text = "\
x-exec: &exec {apiVersion: client.authentication.k8s.io/v1beta1, command: aws}
contexts: [{name: a, context: {user: a}}]
users:
- {name: a, user: {exec: {<<: *exec, args: [eks, get-token, --cluster-name, a]}}}
- {name: b, user: {exec: {<<: *exec, args: [eks, get-token, --cluster-name, b]}}}
";
    sandbox.write(CONFIG, text);

    sandbox.run("kubeconfig convert --context a").exits(1).prints(&["anchor"]);
    assert_eq!(sandbox.read(CONFIG), text);
    sandbox.run("kubeconfig convert").succeeds();
    assert_eq!(sandbox.read(CONFIG), text.replace("command: aws", "command: eks-token"));
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), text);
}

#[test]
fn every_listed_file_is_converted_and_a_context_picks_the_winning_entry() {
    let sandbox = sandbox();
    let paths =
        [sandbox.path("missing/config"), sandbox.write("a", MIXED), sandbox.write("b", MIXED)];
    sandbox.set_env("KUBECONFIG", std::env::join_paths(paths).unwrap());

    sandbox.run("kubeconfig convert --context prod").succeeds();
    assert_eq!((sandbox.read("a") == MIXED, sandbox.read("b") == MIXED), (false, true));
    sandbox.run("kubeconfig convert").succeeds();
    assert_eq!([sandbox.read("a"), sandbox.read("b")], [converted(MIXED), converted(MIXED)]);
    sandbox.run("kubeconfig revert --kubeconfig b").succeeds();
    assert_eq!([sandbox.read("a"), sandbox.read("b")], [converted(MIXED), MIXED.into()]);
    assert!(!sandbox.path("missing").exists());
}

#[test]
fn a_file_that_cannot_be_read_is_left_with_a_message() {
    let sandbox = sandbox();
    sandbox.run("kubeconfig convert").fails(3).mentions(&["no kubeconfig at", "kubeconfig add"]);

    let aliases: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for (bytes, facts) in [
        (
            MIXED
                .replace("    token: a-static-secret", "    token: \"a-static-secret")
                .into_bytes(),
            "line ",
        ),
        (
            MIXED.replace("name: static", "name: cli").into_bytes(),
            "line 15: the user \"cli\" is already defined on line 12",
        ),
        ([b"# caf\xe9\n", MIXED.as_bytes()].concat(), "line 1: the text is not UTF-8"),
        (format!("a0: &a0 x\n{aliases}").into_bytes(), "aliases expanded"),
        ("[".repeat(1 << 20).into_bytes(), "line 1"),
    ] {
        let path = sandbox.write(CONFIG, &bytes);
        let output = sandbox.run("kubeconfig convert");
        output.fails(3).mentions(&[path.to_str().unwrap(), facts]);
        assert!(!output.stderr.contains("a-static-secret"), "{output}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }

    fs::File::create(sandbox.path(CONFIG)).unwrap().set_len(65 << 20).unwrap();
    sandbox.run("kubeconfig convert").fails(3).mentions(&["64 MiB"]);
}

#[test]
fn two_thousand_entries_are_all_converted() {
    let sandbox = sandbox();
    let text = many_users(2000);
    sandbox.write(CONFIG, &text);

    let diff = sandbox.run("kubeconfig convert --dry-run");
    assert_eq!(diff.succeeds().stdout.lines().filter(|line| line.starts_with("+ ")).count(), 2000);
    sandbox.run("kubeconfig convert").succeeds();
    assert!(sandbox.read(CONFIG) == text.replace("command: aws", "command: eks-token"));
}

#[test]
fn what_the_released_version_converted_still_reverts() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, include_str!("released/converted"));
    let record =
        sandbox.write(".kube/.config.eks-token-commands", include_str!("released/commands.json"));
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), include_str!("released/original"));
    assert!(!record.exists());

    // That version left v1alpha1 as it was.
    sandbox.write(CONFIG, include_str!("released/converted"));
    sandbox.write(&record, include_str!("released/commands.json"));
    sandbox
        .run("kubeconfig convert")
        .succeeds()
        .prints(&["plain (apiVersion v1alpha1 -> v1beta1)"]);
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), include_str!("released/original"));
}

#[test]
fn v1alpha1_is_upgraded_and_comes_back() {
    let sandbox = sandbox();
    let before = MIXED.replace("v1beta1", "v1alpha1");
    sandbox.write(CONFIG, &before);

    sandbox.run("kubeconfig convert").succeeds().prints(&["v1alpha1 -> v1beta1"]);
    assert_eq!(sandbox.read(CONFIG), converted(MIXED));
    sandbox.run("kubeconfig convert --absolute").succeeds();
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn an_entry_that_kubectl_would_still_refuse_is_left() {
    let sandbox = sandbox();
    for (version, advice) in [("v2", "Set `apiVersion: "), ("v1", "Set `interactiveMode: ")] {
        let before = with_exec("aws", &GET_TOKEN).replace("v1beta1", version);
        sandbox.write(CONFIG, &before);
        sandbox.run("kubeconfig convert").succeeds().prints(&["kubectl refuses it", advice]);
        assert_eq!(sandbox.read(CONFIG), before);
    }
}

#[cfg(unix)]
#[test]
fn a_windows_program_that_wsl_finds_on_path_is_left() {
    let sandbox = sandbox();
    sandbox.script("aws.exe", "");
    sandbox.write(CONFIG, with_exec("aws.exe", &GET_TOKEN));
    sandbox.run("kubeconfig convert").succeeds().prints(&["Windows program", "nothing to convert"]);
}

#[test]
fn entries_for_other_clusters_are_only_counted() {
    let sandbox = sandbox();
    let gke =
        |n| format!("- {{name: gke{n}, user: {{exec: {{command: gke-gcloud-auth-plugin}}}}}}\n");
    sandbox.write(CONFIG, MIXED.to_owned() + &(0..40).map(gke).collect::<String>());
    for command in ["kubeconfig convert", "kubeconfig revert"] {
        let output = sandbox.run(command);
        output.succeeds().prints(&["Left 41 users"]);
        assert!(!output.stdout.contains("gke"), "{output}");
    }
}

#[test]
fn control_characters_are_shown_escaped() {
    let sandbox = sandbox();
    let text = MIXED.replace("name: cli", r#"name: "cli\e[2J\nConverted all""#);
    sandbox.write(CONFIG, text.replace("# café", "# \u{202e}café"));
    for command in ["kubeconfig convert --dry-run", "kubeconfig convert"] {
        let shown = sandbox.run(command).succeeds().to_string();
        assert!(shown.contains(r"cli\u{1b}[2J\nConverted all"), "{shown}");
        assert!(!shown.contains(['\u{1b}', '\u{202e}']), "{shown}");
    }
}

#[cfg(unix)]
#[test]
fn no_entry_is_switched_to_a_program_that_kuberc_would_block() {
    let sandbox = sandbox();
    let allow = |names: &str| {
        let items: String = names.split(' ').map(|name| format!("- name: {name}\n")).collect();
        sandbox.write(
            ".kube/kuberc",
            format!("credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist:\n{items}"),
        )
    };
    sandbox.write(CONFIG, MIXED);
    allow("aws");
    sandbox
        .run("kubeconfig convert")
        .fails(CONFIGURATION)
        .mentions(&["kuberc", "- name: \"eks-token\""]);
    assert_eq!(sandbox.read(CONFIG), MIXED);

    allow("aws eks-token");
    sandbox.run("kubeconfig convert").succeeds();
    allow("eks-token");
    sandbox.run("kubeconfig revert").fails(CONFIGURATION).mentions(&["- name: \"aws\""]);
    assert_eq!(sandbox.read(CONFIG), converted(MIXED));
}
