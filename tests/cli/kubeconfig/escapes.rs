//! No name from a kubeconfig or from AWS can steer the terminal.

use harness::{ACCOUNT, Cluster, Fault, Service};
use serde_json::json;

use super::{CONFIG, PROD, REGION, account, setup_line};

const NAME: &str = "x\x1b[2J\u{9b}\r\u{202e}y";

#[test]
fn every_command_shows_control_characters_escaped() {
    let (sandbox, ..) = account();
    sandbox.write_sso_login(harness::START_URL, &sandbox.aws.sso_login("alice", 3600));
    sandbox.aws.assign(ACCOUNT, NAME, &["Admin", NAME]);
    sandbox.aws.add_cluster(Cluster { status: NAME, ..Cluster::new("odd", REGION) });
    let args = ["eks", "get-token", "--cluster-name", "prod", "--profile", "dev"];
    let exec = |command: &str| json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": command, "args": args}});
    let config = json!({
        "current-context": NAME,
        "clusters": [{"name": PROD, "cluster": {"server": sandbox.aws.url()}}],
        "contexts": [{"name": NAME, "context": {"cluster": PROD, "user": NAME}}],
        "users": [{"name": NAME, "user": exec("aws")}, {"name": "other", "user": exec(NAME)}],
    });
    let commands = [
        "doctor",
        "doctor --all",
        "kubeconfig convert",
        "kubeconfig convert --dry-run",
        "kubeconfig sync",
        "kubeconfig add --all --profile dev",
        "kubeconfig add --cluster-name odd --profile dev",
        &setup_line(&format!("--region {REGION}")),
        &setup_line("--account nobody"),
    ];
    let check = |command: &str| {
        // YAML allows this character only as an escape.
        sandbox.write(CONFIG, config.to_string().replace('\u{9b}', r"\u009b"));
        let output = sandbox.run(&format!("{command} --verbose"));
        let shown = output.stdout.clone() + &output.stderr;
        assert!(!shown.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']), "{shown:?}");
        shown.contains(r"\u{1b}[2J")
    };

    for command in commands {
        assert!(check(command), "{command} does not show the name");
    }
    for command in ["doctor", "doctor --all", "status", "logout", "completions --names context"] {
        check(command);
    }
    sandbox.aws.fail(Service::Eks, Fault::Refuse(400, "InvalidRequestException", NAME));
    check("kubeconfig sync");
}
