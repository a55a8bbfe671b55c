//! The GitHub Action's install step on other platforms. The whole action runs in `pipelines`.

use harness::{Command, Sandbox};

use super::{ADDRESS, VERSION, release, sha256};
use crate::support::{repository, sandbox};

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
