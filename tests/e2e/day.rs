//! A person's days with real kubectl, a real API server and the real AWS CLI.

use std::fs;
use std::path::Path;

use harness::time::{HOUR, rfc3339, wait_for};
use harness::{ACCOUNT, Process, Sandbox, Terminal, sso_config, sso_principal};
use serde_json::Value;

use crate::support::{Cluster, V1, aws_cli, exec_entry, kubectl, sandbox};

const GET: &str = "get --cluster-name prod --region eu-west-1 --profile work";

/// A configured laptop that is not signed in.
fn laptop() -> Sandbox {
    let sandbox = with_a_browser();
    sandbox.write_config(sso_config("work") + "region = eu-west-1\n");
    sandbox
}

/// Its browser writes each page to `tabs`.
pub fn with_a_browser() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("tabs", "");
    sandbox.set_env("BROWSER", sandbox.script("browser", r#"echo "$1" >> "$HOME/tabs""#));
    sandbox
}

fn cluster_for(sandbox: &Sandbox, arguments: &str) -> Cluster {
    let cluster = Cluster::start(sandbox, "prod");
    cluster.add_admin(&sso_principal(ACCOUNT, "Admin"));
    cluster.write_kubeconfig(sandbox, exec_entry(V1, arguments));
    cluster
}

pub fn approve_tab(sandbox: &Sandbox, number: usize) {
    let page = wait_for("a tab", || sandbox.read("tabs").lines().nth(number - 1).map(String::from));
    sandbox.aws.approve_sign_in(&page, "alice");
}

/// The shipped binary's clock cannot be moved, so the night passes in its files instead.
pub fn let_the_night_pass(sandbox: &Sandbox, sign_in: &str) {
    sandbox.aws.revoke_sso_logins();
    sandbox.aws.revoke_sessions();
    let file = sandbox.sso_login_file(sign_in);
    let mut login: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    login["expiresAt"] = rfc3339(sandbox.local_now() - HOUR).into();
    sandbox.write(file, login.to_string());
    sandbox.run("cache clear").succeeds();
}

fn text_under(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| text_under(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
    }
}

#[test]
fn two_days_cost_one_enter_each_and_logout_leaves_no_secret() {
    let sandbox = laptop();
    let _cluster = cluster_for(&sandbox, GET);
    for (day, news) in
        [(1, "You are not signed in to acme."), (2, "Your sign-in to acme has ended")]
    {
        let terminal = Terminal::open();
        let first = kubectl(&sandbox, "get namespaces").on(&terminal).spawn();
        terminal.wait_for(news);
        terminal.press("\n");
        approve_tab(&sandbox, day);
        first.wait().succeeds().prints(&["kube-system"]);
        assert_eq!(terminal.screen().matches("Press Enter").count(), 1);

        let manifest =
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: day-{day}}}}}");
        kubectl(&sandbox, "apply --filename -").input(manifest).run().succeeds().is_quiet();
        sandbox.run("status").succeeds().prints(&["Signed in.", "current context"]);
        if day == 1 {
            let_the_night_pass(&sandbox, "acme");
            kubectl(&sandbox, "get namespaces").run().mentions(&["eks-token login --profile work"]);
            sandbox.run("status").exits(4);
        }
    }
    sandbox.run("logout --all").succeeds();
    sandbox.run("status").exits(4);
    sandbox.aws.assert_no_secret_in(&text_under(&sandbox.home()));
}

#[test]
fn declining_is_asked_once_though_kubectl_tries_again() {
    let sandbox = laptop();
    let _cluster = cluster_for(&sandbox, GET);
    let terminal = Terminal::open();
    let command = kubectl(&sandbox, "get namespaces").on(&terminal).spawn();
    terminal.wait_for("Press Enter");
    terminal.press("n\n");
    command.wait().exits(1);
    assert_eq!(terminal.screen().matches("Press Enter").count(), 1);
}

#[test]
fn ten_clients_with_no_terminal_open_one_tab_under_auto() {
    let sandbox = laptop();
    let _cluster = cluster_for(&sandbox, &format!("{GET} --sign-in auto"));
    let clients: Vec<Process> =
        (0..10).map(|_| kubectl(&sandbox, "get namespaces").spawn()).collect();
    approve_tab(&sandbox, 1);
    for client in clients {
        client.wait().succeeds().is_quiet().prints(&["kube-system"]);
    }
    assert_eq!(sandbox.read("tabs").lines().count(), 1);
}

#[test]
fn each_tool_uses_the_others_sign_in_and_notices_its_logout() {
    let sandbox = laptop();
    sandbox.use_real_host_names();
    let cli = |arguments: &str| aws_cli(&sandbox, &format!("{arguments} --profile work"));

    let login = sandbox.eks_token("login --profile work").spawn();
    approve_tab(&sandbox, 1);
    login.wait().succeeds();
    cli("sts get-caller-identity").run().succeeds().prints(&["/alice"]);
    cli("sso logout").run().succeeds();
    sandbox.run(GET).fails(4);
    sandbox.run("status --profile work").exits(4);

    let login = cli("sso login").spawn();
    approve_tab(&sandbox, 2);
    login.wait().succeeds();
    assert_eq!(sandbox.who(&sandbox.run(GET), "prod").origin, "alice");
    cli("sts get-caller-identity").run().succeeds();
    sandbox.run("logout --profile work").succeeds();
    assert_ne!(cli("sts get-caller-identity").run().code, Some(0));
}
