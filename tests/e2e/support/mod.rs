//! The real programs that the end-to-end tests and the benchmark set around the product.
#![allow(dead_code, unused_imports, reason = "the tests and the benchmark each use a part")]

mod bastion;
mod cluster;
mod large_cache;
mod large_kubeconfig;
mod secret_service;
mod session_manager;
mod source;
mod tunnel;
mod webhook;

use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

pub use bastion::Bastion;
pub use cluster::{Cluster, V1, V1BETA1, exec_entry, private_address};
use harness::{Command, Sandbox};
pub use large_cache::fill_cache;
pub use large_kubeconfig::kubeconfig_as_the_cli_writes_it;
pub use secret_service::SecretService;
pub use session_manager::SessionManager;
pub use source::{Source, other_profiles};

pub const REGION: &str = "eu-west-1";

/// A sandbox with kubectl, Helm and OpenTofu on its PATH, but not the AWS CLI.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_eks-token"));
    for name in ["kubectl", "helm", "tofu"] {
        symlink(tool(name), sandbox.bin_dir().join(name)).expect("a link");
    }
    // Whichever run of the AWS CLI first compiles one of its libraries would warn on stderr.
    sandbox.set_env("PYTHONWARNINGS", "ignore::SyntaxWarning");
    sandbox
}

/// The checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A program of the set `main` in `tests/e2e/tools`.
pub fn tool(name: &str) -> PathBuf {
    installed(&format!("main/bin/{name}"))
}

/// `aws` or `aws-iam-authenticator`.
pub fn peer(name: &str) -> PathBuf {
    installed(&format!("peers/bin/{name}"))
}

/// For `tofu init -plugin-dir`.
pub fn provider_dir() -> PathBuf {
    installed("main/plugins")
}

/// The real AWS CLI with these arguments, split at whitespace.
///
/// It writes an endpoint override into its tokens, so it goes through the fake's proxy instead.
pub fn aws_cli<'a>(sandbox: &'a Sandbox, arguments: &str) -> Command<'a> {
    sandbox
        .command(peer("aws"))
        .args(arguments.split_whitespace())
        .env_remove("AWS_ENDPOINT_URL")
        .env("AWS_CA_BUNDLE", sandbox.ca_file())
}

/// kubectl with these arguments, split at whitespace.
pub fn kubectl<'a>(sandbox: &'a Sandbox, arguments: &str) -> Command<'a> {
    sandbox.command(tool("kubectl")).args(arguments.split_whitespace())
}

/// A file or folder that `tests/e2e/tools` installs.
pub fn installed(relative: &str) -> PathBuf {
    let folder = env::var_os("EKS_TOKEN_TOOLS");
    let folder = folder.map_or(repository().join("target/tools"), PathBuf::from);
    let path = folder.join(relative);
    assert!(path.exists(), "{} is missing; tests/e2e/tools installs it", path.display());
    path
}
