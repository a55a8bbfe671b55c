//! The GitHub Action's scripts, given the variables that a runner sets.

use harness::{Command, GITHUB_ISSUER, Role, Sandbox};

use super::{ADDRESS, VERSION, release, sha256};
use crate::support::{Cluster, REGION, kubectl, repository, sandbox};

fn runner(other_platforms: &[&str]) -> Sandbox {
    let sandbox = sandbox();
    release(&sandbox, ADDRESS, other_platforms);
    let home = sandbox.home().display().to_string();
    for (name, value) in [
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", if cfg!(target_arch = "aarch64") { "ARM64" } else { "X64" }),
        ("RUNNER_TEMP", &home),
        ("GITHUB_PATH", &format!("{home}/path")),
        ("GITHUB_ENV", &format!("{home}/env")),
        ("INPUT_VERSION", VERSION),
        ("INPUT_REPOSITORY", &format!("file://{home}")),
        ("INPUT_SHA256", ""),
    ] {
        sandbox.set_env(name, value);
    }
    sandbox
}

fn step<'a>(sandbox: &'a Sandbox, name: &str) -> Command<'a> {
    sandbox.command(repository().join("packaging/action").join(name))
}

#[test]
fn an_arm_runner_gets_an_archive_that_exists() {
    let sandbox = runner(&["macos-aarch64", "windows-x86_64"]);
    let hash = |suffix| {
        let archive = format!("releases/download/v{VERSION}/eks-token-{VERSION}-{suffix}");
        sha256(&sandbox, &sandbox.path(archive))
    };
    let hashes = [hash("macos-aarch64.tar.gz"), hash("windows-x86_64.zip")].join("\n");

    for (system, program) in [("macOS", "eks-token"), ("Windows", "eks-token.exe")] {
        let install = step(&sandbox, "install").env("INPUT_SHA256", &hashes);
        install.env("RUNNER_OS", system).env("RUNNER_ARCH", "ARM64").run().succeeds();

        let folders = sandbox.read("path");
        assert!(sandbox.path(folders.lines().last().expect("a folder")).join(program).is_file());
    }
}

#[test]
fn it_installs_a_checked_release_and_sets_up_a_context() {
    let sandbox = runner(&[]);
    sandbox.inject_github_job("repo:acme/shop:environment:prod");
    let role = Role::named("ci").trusts_web(
        GITHUB_ISSUER,
        "sts.amazonaws.com",
        "repo:acme/shop:environment:prod",
    );
    let role = sandbox.aws.add_role(role);
    let cluster = Cluster::start(&sandbox, "prod");
    cluster.add_admin(&role);
    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    for (name, value) in [
        ("INPUT_CLUSTER_NAME", "prod"),
        ("INPUT_REGION", REGION),
        ("INPUT_ROLE_ARN", &role),
        ("INPUT_WEB_IDENTITY", "github"),
        ("INPUT_AUDIENCE", ""),
        ("INPUT_ALIAS", ""),
    ] {
        sandbox.set_env(name, value);
    }

    step(&sandbox, "install")
        .env("INPUT_SHA256", "0".repeat(64))
        .run()
        .fails(1)
        .mentions(&["nothing was installed"]);
    assert!(!sandbox.path("path").exists());
    step(&sandbox, "install").run().succeeds();
    sandbox.set_env("PATH", format!("{}:/usr/bin:/bin", sandbox.read("path").trim()));
    step(&sandbox, "add-context").run().succeeds();
    for (name, value) in sandbox.read("env").lines().filter_map(|line| line.split_once('=')) {
        sandbox.set_env(name, value);
    }

    kubectl(&sandbox, "auth whoami").run().succeeds().prints(&[&role]);
}
