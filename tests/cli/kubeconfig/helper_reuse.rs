//! `convert` and `add` give an entry `--reuse-helper` only with consent, and `revert` removes it.

use harness::Terminal;

use super::*;
use crate::support::USAGE;

const QUESTION: &str = "Reuse the answer? [y/N]: ";
const POINTER: &str = "eks-token kubeconfig convert --reuse-helper 15m";
const PROFILES: [&str; 3] = ["vault", "declined", "keys"];

/// A context that runs the AWS CLI for each of [`PROFILES`].
fn laptop() -> Sandbox {
    let (sandbox, keys, _) = account();
    let session = sandbox.aws.session(crate::support::ADMIN, "alice", HOUR).process_json();
    sandbox.script("creds", &format!("echo run >> ~/runs; echo '{session}'"));
    let helper = format!("region = {REGION}\ncredential_process = creds");
    sandbox.write_config(format!(
        "[profile vault]\n{helper}\n[profile declined]\n{helper}\nreuse_helper = 0\n[profile keys]\n{}",
        keys.ini()
    ));
    let user = |name| {
        let exec = json!({
            "apiVersion": "client.authentication.k8s.io/v1beta1",
            "command": "aws",
            "args": ["eks", "get-token", "--cluster-name", "prod"],
            "env": [{"name": "AWS_PROFILE", "value": name}],
        });
        json!({"name": name, "user": {"exec": exec}})
    };
    let contexts = PROFILES.map(|name| json!({"name": name, "context": {"user": name}}));
    let config =
        json!({"current-context": "keys", "contexts": contexts, "users": PROFILES.map(user)});
    sandbox.write(CONFIG, config.to_string());
    sandbox
}

fn reuse_of(sandbox: &Sandbox, context: &str) -> Option<String> {
    let config = Config::read(sandbox);
    let args = config.args(context);
    args.iter().position(|word| *word == "--reuse-helper").map(|at| args[at + 1].into())
}

fn reuses(sandbox: &Sandbox) -> [String; 3] {
    PROFILES.map(|name| reuse_of(sandbox, name).unwrap_or_default())
}

fn answer(sandbox: &Sandbox, line: &str, keys: &str) -> String {
    let terminal = Terminal::open();
    let process =
        sandbox.eks_token(line).controlled_by(&terminal).stderr(terminal.device()).spawn();
    if !keys.is_empty() {
        terminal.wait_for(QUESTION);
        terminal.press(keys);
    }
    process.wait().succeeds().stdout.clone()
}

#[test]
fn convert_with_no_terminal_points_the_option_out_and_says_what_is_next() {
    let sandbox = laptop();
    let output = sandbox.run("kubeconfig convert");
    output.succeeds().prints(&[
        "now gets its tokens from eks-token",
        "creds will run each time",
        POINTER,
    ]);
    assert!(output.stdout.ends_with("  eks-token doctor\n"), "{output}");
    assert_eq!(reuses(&sandbox), ["", "", ""]);
    assert!(!sandbox.path("runs").exists(), "convert must run no helper");
}

#[test]
fn the_option_goes_to_each_helpers_entry_and_revert_takes_it_out() {
    let sandbox = laptop();
    let original = Config::read(&sandbox).0;
    sandbox.run("kubeconfig convert --reuse-helper soon").fails(USAGE);
    sandbox.run("kubeconfig convert").succeeds();
    sandbox
        .run("kubeconfig convert --reuse-helper 900")
        .succeeds()
        .prints(&["with --reuse-helper 900"]);
    sandbox.run("kubeconfig convert --reuse-helper 1h --sign-in auto").succeeds();
    assert_eq!(reuses(&sandbox), ["1h", "1h", ""]);
    for _ in 0..4 {
        Config::read(&sandbox).who(&sandbox, "vault", "prod");
    }
    assert_eq!(sandbox.read("runs"), "run\n");

    sandbox.run("kubeconfig revert").succeeds().prints(&["without --sign-in and --reuse-helper"]);
    assert_eq!(Config::read(&sandbox).0, original);
}

#[test]
fn convert_asks_once_at_a_terminal_and_only_a_yes_is_consent() {
    for (keys, expected) in [("y\n", "15m"), ("\n", ""), ("maybe\nno\n", "")] {
        let sandbox = laptop();
        let report = answer(&sandbox, "kubeconfig convert", keys);
        assert_eq!(reuses(&sandbox), [expected, "", ""], "{keys:?}");
        assert_eq!(report.contains(POINTER), expected.is_empty());
        assert!(answer(&sandbox, "kubeconfig convert", "").contains("nothing to convert"));
    }
}

#[test]
fn add_asks_once_and_keeps_the_answer() {
    let add = "kubeconfig add --cluster-name prod --profile vault";
    laptop().run(add).succeeds().prints(&[POINTER]);
    for (keys, expected) in [("y\n", Some("15m")), ("n\n", None)] {
        let sandbox = laptop();
        answer(&sandbox, add, keys);
        assert!(answer(&sandbox, add, "").contains("up to date"));
        assert_eq!(reuse_of(&sandbox, PROD).as_deref(), expected);

        answer(&sandbox, &format!("{add} --reuse-helper 1h"), "");
        answer(&sandbox, add, "");
        assert_eq!(reuse_of(&sandbox, PROD).unwrap(), "1h");
        assert_eq!(Config::read(&sandbox).names("user").len(), PROFILES.len() + 1);
    }
}
