//! `setup`, the `kubeconfig` commands, and `eks update-kubeconfig`.

mod add;
mod all;
mod dry_runs;
mod escapes;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod helper_reuse;
#[cfg(unix)]
mod interrupted;
mod pinning;
mod regions;
mod scale;
mod sequences;
mod setup;
mod silent_regions;
mod switch;
mod sync;
mod update;
mod wrapped;

use harness::time::HOUR;
use harness::{Caller, Cluster, Keys, SSO_REGION, START_URL, Sandbox};
use serde_json::{Value, json};

const CONFIG: &str = ".kube/config";
const REGION: &str = "eu-west-1";
const PROD: &str = "arn:aws:eks:eu-west-1:111122223333:cluster/prod";

/// One entry of each peer, among things that must not change.
const MIXED: &str = "\
# Robin's clusters. Ask before using aws here!
apiVersion: v1
kind: Config
x-team: {owner: aws, command: aws}

current-context: prod
contexts:
- {name: prod, context: {cluster: prod, user: cli}}
- {name: old, context: {cluster: prod, user: authenticator}}
- {name: kind, context: {cluster: prod, user: static}}
users:
- name: static
  user:
    token: a-static-secret
- name: cli
  user:
    exec:
      command: aws   # café
      args: [--region, eu-west-1, eks, get-token, --cluster-name, prod, --output, json]
      apiVersion: client.authentication.k8s.io/v1beta1
- name: authenticator
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: 'aws-iam-authenticator'
      args:
        - token
        - -i
        - prod
      env: null
";

fn converted(text: &str) -> String {
    text.replace("command: aws  ", "command: eks-token  ")
        .replace("'aws-iam-authenticator'", "'eks-token'")
}

/// The cluster [`PROD`], and the profiles `dev` and `ops` for the users of those names.
fn account() -> (Sandbox, Keys, Keys) {
    let sandbox = crate::support::sandbox();
    let (dev, ops) = (sandbox.aws.user("dev"), sandbox.aws.user("ops"));
    sandbox.write_config(format!(
        "[profile dev]\nregion = {REGION}\n{}[profile ops]\nregion = {REGION}\n{}",
        dev.ini(),
        ops.ini()
    ));
    assert_eq!(sandbox.aws.add_cluster(Cluster::new("prod", REGION)), PROD);
    (sandbox, dev, ops)
}

fn cluster_in(account: &str, name: &str, region: &str) -> Cluster {
    Cluster { account: account.into(), ..Cluster::new(name, region) }
}

/// Alice has signed in to the start URL, and has no AWS config file.
fn signed_in() -> Sandbox {
    let sandbox = crate::support::sandbox();
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * HOUR));
    sandbox
}

fn setup_line(options: &str) -> String {
    format!("setup {START_URL} --sso-region {SSO_REGION} {options}")
}

/// A kubeconfig with one user, `u`.
fn with_exec(command: &str, args: &[&str]) -> String {
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": command, "args": args});
    json!({"contexts": [{"name": "c", "context": {"user": "u"}}], "users": [{"name": "u", "user": {"exec": exec}}]}).to_string()
}

/// A kubeconfig whose users all run the AWS CLI.
fn many_users(count: usize) -> String {
    let user = |n| {
        format!(
            "- name: u{n}\n  user:\n    exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      \
             command: aws\n      args: [eks, get-token, --cluster-name, c{n}]\n"
        )
    };
    format!("users:\n{}", (0..count).map(user).collect::<String>())
}

/// Starts the kubeconfig as JSON, which it stays, so that tests can read it without the product's parser.
fn start_as_json(sandbox: &Sandbox) {
    sandbox.write(CONFIG, "{}");
}

struct Config(Value);

impl Config {
    #[track_caller]
    fn read(sandbox: &Sandbox) -> Self {
        Self::read_from(sandbox, CONFIG)
    }

    #[track_caller]
    fn read_from(sandbox: &Sandbox, path: &str) -> Self {
        Self(serde_json::from_str(&sandbox.read(path)).expect("JSON"))
    }

    fn names(&self, kind: &str) -> Vec<&str> {
        let entries = self.0[format!("{kind}s")].as_array().into_iter().flatten();
        entries.map(|entry| entry["name"].as_str().expect("a name")).collect()
    }

    #[track_caller]
    fn entry(&self, kind: &str, name: &str) -> &Value {
        let index = self.names(kind).iter().position(|other| *other == name);
        &self.0[format!("{kind}s")]
            [index.unwrap_or_else(|| panic!("no {kind} {name} in {:#}", self.0))][kind]
    }

    #[track_caller]
    fn exec(&self, context: &str) -> &Value {
        &self.entry("user", self.entry("context", context)["user"].as_str().expect("a user"))["exec"]
    }

    #[track_caller]
    fn args(&self, context: &str) -> Vec<&str> {
        self.exec(context)["args"]
            .as_array()
            .expect("args")
            .iter()
            .map(|arg| arg.as_str().expect("text"))
            .collect()
    }

    /// Runs a context's entry as client-go would, and asks whom the cluster `signed_for` takes it for.
    #[track_caller]
    fn who(&self, sandbox: &Sandbox, context: &str, signed_for: &str) -> Caller {
        let exec = self.exec(context);
        let mut command =
            sandbox.command(exec["command"].as_str().expect("a command")).args(self.args(context));
        for variable in exec["env"].as_array().into_iter().flatten() {
            command = command.env(
                variable["name"].as_str().expect("a name"),
                variable["value"].as_str().expect("a value"),
            );
        }
        sandbox.who(&command.exec_info(false).run(), signed_for)
    }
}
