//! The recipes of docs/pipelines.md and the README, and the GitHub Action, on a runner that lasts.

mod action;
mod github;
mod recipes;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::sync::Arc;

use harness::net::{Authority, Request, Response, Server};
use harness::{Command, Output, Sandbox};
use serde_json::Value;

use crate::support::{Cluster, installed, repository, sandbox};

const ROLE: &str = "arn:aws:iam::111122223333:role/ci";
const CLUSTERS: [&str; 2] = ["prod", "staging"];

/// Two clusters that let [`ROLE`] in, and a site with a release.
struct World {
    host: Sandbox,
    clusters: [Cluster; 2],
    site: Server,
}

impl World {
    /// Each cluster holds a ConfigMap of its own name.
    fn start() -> Self {
        let host = sandbox();
        let clusters = CLUSTERS.map(|name| {
            let cluster = Cluster::start(&host, name);
            cluster.add_admin(ROLE);
            cluster.admin(&format!("create configmap {name}"));
            let endpoint = cluster.server();
            host.aws.add_cluster(harness::Cluster { endpoint, ..cluster.description() });
            cluster
        });
        Self { site: publish(&host), host, clusters }
    }

    /// A machine with no eks-token, on which curl finds the site as github.com.
    fn runner(&self) -> Sandbox {
        let runner = Sandbox::with_aws(self.host.binary(), self.host.aws.clone());
        fs::remove_file(runner.bin_dir().join("eks-token")).expect("the link");
        let (proxy, ca) = (self.site.url(), self.host.path("site.pem"));
        runner.write(".curlrc", format!("proxy = {proxy}\ncacert = {}\n", ca.display()));
        runner
    }
}

/// The release holds a script that runs the product, which is much quicker to pack.
fn publish(host: &Sandbox) -> Server {
    let program = host.script("released", &format!("exec '{}' \"$@\"", host.binary().display()));
    let folder = format!("OWNER/eks-token/releases/download/v{}", env!("CARGO_PKG_VERSION"));
    host.command(repository().join("packaging/release"))
        .args(["--repository", "https://github.com/OWNER/eks-token", "--output"])
        .arg(host.path(folder))
        .arg(format!("linux-{}={}", std::env::consts::ARCH, program.display()))
        .run()
        .succeeds();

    let (authority, home) = (Arc::new(Authority::generate()), host.home());
    host.write("site.pem", authority.pem());
    let serve = move |request: Request| match fs::read(home.join(&request.path[1..])) {
        Ok(body) if request.host() == "github.com" => Response::text(200, body),
        _ => Response::text(404, ""),
    };
    Server::proxy(authority, Arc::new(serve))
}

/// One of the jobs on a runner. They share its files, and each has its own variables.
struct Job<'a> {
    runner: &'a Sandbox,
    env: BTreeMap<String, OsString>,
}

impl<'a> Job<'a> {
    fn on(runner: &'a Sandbox) -> Self {
        Self { runner, env: runner.env() }
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    fn shell(&self, script: &str) -> Command<'a> {
        let bash = self.runner.command("bash").args(["-eo", "pipefail", "-c", script]);
        self.env.iter().fold(bash, |bash, (name, value)| bash.env(name, value))
    }

    fn run(&self, script: &str) -> Output {
        self.shell(script).run()
    }

    /// Read by PyYAML, which comes with the Python client.
    fn yaml(&self, text: &str) -> Value {
        let convert = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
        let python = self.runner.command(installed("clients/bin/python")).args(["-c", convert]);
        python.input(text).run().succeeds().json()
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

#[track_caller]
fn assert_no_usable_secret_in(runner: &Sandbox) {
    // A check of a session may still be running, and may remove a token meanwhile.
    let everything = r#"find "$HOME" "$TMPDIR" -ignore_readdir_race -type f |
        while read -r file; do cat "$file" || [ ! -e "$file" ]; done | tr -cd '[:print:]'"#;
    runner.aws.assert_no_secret_in(&Job::on(runner).run(everything).succeeds().stdout);
}
