//! `setup`.

mod choices;
mod convergence;
mod first_run;
mod leaving;
mod neighbours;
mod portals;
mod profiles;
mod properties;
mod released;
mod repeating;
mod second_role;
mod sign_in_names;
mod sources;
mod team_file;
mod tunnels;

use harness::{Cluster, Output, SSO_REGION, START_URL, Sandbox};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{CONFIG, Config, REGION, cluster_in, setup_line, signed_in, start_as_json};
use crate::support::*;

const AWS_CONFIG: &str = ".aws/config";
const TEAM_FILE: &str = "acme.yaml";
/// Where [`company`] has clusters. To ask only there keeps a test quick.
const IN_USE: &str = "--region eu-west-1,us-east-2,ap-southeast-7";
const SIGN_IN_PAGE: &str = "user_code=";
const SHOP: &str = "100000000001";
const DATA: &str = "100000000002";
const CONTEXTS: [&str; 5] = [
    "Shop/main@Admin",
    "Shop/main@View",
    "Shop/web@Admin",
    "Shop/web@View",
    "Data-Lake/main@Admin",
];

fn add_company(sandbox: &Sandbox) {
    sandbox.aws.assign(SHOP, "Shop", &["Admin", "View"]);
    sandbox.aws.assign(DATA, "Data Lake", &["Admin"]);
    sandbox.aws.add_cluster(cluster_in(SHOP, "main", REGION));
    sandbox.aws.add_cluster(cluster_in(SHOP, "web", "us-east-2"));
    sandbox.aws.add_cluster(cluster_in(DATA, "main", "ap-southeast-7"));
}

fn company() -> Sandbox {
    let sandbox = signed_in();
    add_company(&sandbox);
    start_as_json(&sandbox);
    sandbox
}

fn setup(sandbox: &Sandbox, options: &str) -> Output {
    sandbox.run(&setup_line(options))
}

fn setup_as(person: &str, sandbox: &Sandbox) -> Output {
    let process = sandbox.eks_token(&setup_line("--use-device-code")).spawn();
    sandbox.aws.approve_sign_in(&process.wait_for_word(SIGN_IN_PAGE), person);
    process.wait()
}

/// Writes a team's file for the portal, with these further lines.
fn write_team_file(sandbox: &Sandbox, rest: &str) {
    let regions = IN_USE.trim_start_matches("--region ");
    let head = format!("start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion: [{regions}]\n");
    sandbox.write(TEAM_FILE, head + rest);
}

fn setup_from_file(sandbox: &Sandbox, options: &str) -> Output {
    sandbox.eks_token(&format!("setup {options} --from")).arg(sandbox.path(TEAM_FILE)).run()
}

#[track_caller]
fn contexts(sandbox: &Sandbox) -> Vec<String> {
    Config::read(sandbox).names("context").into_iter().map(String::from).collect()
}

/// The cluster entry that a context names.
#[track_caller]
fn cluster_of(sandbox: &Sandbox, context: &str) -> Value {
    let config = Config::read(sandbox);
    config.entry("cluster", config.entry("context", context)["cluster"].as_str().unwrap()).clone()
}

#[track_caller]
fn namespace(sandbox: &Sandbox, context: &str) -> Option<String> {
    Config::read(sandbox).entry("context", context)["namespace"].as_str().map(String::from)
}

/// The value of an option in the arguments of a context's user.
#[track_caller]
fn option_of(sandbox: &Sandbox, context: &str, option: &str) -> Option<String> {
    let config = Config::read(sandbox);
    config.args(context).windows(2).find(|it| it[0] == option).map(|it| it[1].into())
}

#[track_caller]
fn current_context(sandbox: &Sandbox) -> Option<String> {
    let config = Config::read(sandbox);
    config.0["current-context"].as_str().filter(|name| !name.is_empty()).map(String::from)
}

/// Changes the kubeconfig, as a person would by hand.
fn edit(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut config = Config::read(sandbox).0;
    change(&mut config);
    sandbox.write(CONFIG, config.to_string());
}

fn saved_choices(sandbox: &Sandbox) -> std::path::PathBuf {
    let folder = match std::env::consts::OS {
        "windows" => "AppData/Roaming",
        "macos" => "Library/Application Support",
        _ => ".config",
    };
    sandbox.path(folder).join("eks-token/setup.json")
}

/// Does what `aws eks update-kubeconfig` does: replaces the three entries that are named by the
/// cluster's ARN, each as a whole. The end-to-end tests run the real command.
fn update_as_the_aws_cli(sandbox: &Sandbox, cluster: &Cluster) {
    let (arn, data) = (cluster.arn(), STANDARD.encode(sandbox.aws.authority().pem()));
    let arguments =
        ["--region", &cluster.region, "eks", "get-token", "--cluster-name", &cluster.name];
    let version = "client.authentication.k8s.io/v1beta1";
    let entries = [
        ("cluster", json!({"server": cluster.endpoint, "certificate-authority-data": data})),
        ("context", json!({"cluster": arn, "user": arn})),
        ("user", json!({"exec": {"apiVersion": version, "command": "aws", "args": arguments}})),
    ];
    edit(sandbox, |config| {
        for (kind, fields) in entries {
            let list = &mut config[format!("{kind}s")];
            let mut all = list.as_array().cloned().unwrap_or_default();
            let entry = json!({"name": arn, kind: fields});
            match all.iter_mut().find(|it| it["name"] == arn) {
                Some(old) => *old = entry,
                None => all.push(entry),
            }
            *list = all.into();
        }
    });
}

/// A company that has run `setup` on nothing yet. `--prune` believes only AWS's own hosts.
fn company_at_aws() -> Sandbox {
    let sandbox = company();
    sandbox.use_real_host_names();
    sandbox
}
