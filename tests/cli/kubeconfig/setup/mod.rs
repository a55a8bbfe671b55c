//! `setup`.

mod choices;
mod first_run;
mod leaving;
mod portals;
mod profiles;
mod properties;
mod repeating;
mod sign_in_names;
mod team_file;
mod tunnels;

use harness::{Output, SSO_REGION, START_URL, Sandbox};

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

#[track_caller]
fn current_context(sandbox: &Sandbox) -> Option<String> {
    let config = Config::read(sandbox);
    config.0["current-context"].as_str().filter(|name| !name.is_empty()).map(String::from)
}

/// Changes the kubeconfig, as a person would by hand.
fn edit(sandbox: &Sandbox, change: impl FnOnce(&mut serde_json::Value)) {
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
