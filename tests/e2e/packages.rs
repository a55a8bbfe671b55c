//! Each package, installed outside the checkout, gives a token.

use std::path::{Path, PathBuf};

use harness::{GITHUB_ISSUER, Role, Sandbox};
use serde_json::Value;

use crate::support::{Cluster, REGION, kubectl, repository, sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ADDRESS: &str = "https://example.test/acme/eks-token";

fn platform() -> String {
    format!("linux-{}", std::env::consts::ARCH)
}

/// Makes a release in the folder that this gives. The other platforms get the same binary.
fn release(sandbox: &Sandbox, other_platforms: &[&str]) -> PathBuf {
    let folder = sandbox.path(format!("releases/download/v{VERSION}"));
    let platforms = [platform()].into_iter().chain(other_platforms.iter().map(ToString::to_string));
    let binaries = platforms.map(|platform| format!("{platform}={}", sandbox.binary().display()));
    let release = sandbox.command(repository().join("packaging/release"));
    release
        .args(["--repository", ADDRESS, "--output"])
        .arg(&folder)
        .args(binaries)
        .run()
        .succeeds();
    folder
}

#[track_caller]
fn shell(sandbox: &Sandbox, script: &str) -> String {
    sandbox.command("sh").args(["-ec", script]).run().succeeds().stdout.clone()
}

#[track_caller]
fn assert_gives_a_token(sandbox: &Sandbox, program: &Path) {
    sandbox.export_keys(&sandbox.aws.user("alice"));
    let role = sandbox.aws.add_role(Role::named("admin"));
    let get = sandbox.command(program).args(["get", "--cluster-name", "prod", "--role-arn", &role]);
    let output = get.env("AWS_ENDPOINT_URL", sandbox.aws.tls_url()).run();
    assert_eq!(sandbox.who(&output, "prod").principal, role);
}

#[test]
fn the_archive() {
    let sandbox = sandbox();
    let folder = release(&sandbox, &[]);
    let name = format!("eks-token-{VERSION}-{}", platform());

    shell(
        &sandbox,
        &format!(
            "(cd {0} && sha256sum --check SHA256SUMS); tar -xzf {0}/{name}.tar.gz",
            folder.display()
        ),
    );

    assert_gives_a_token(&sandbox, &sandbox.path(&name).join("eks-token"));
    for file in ["LICENSE", "README.md", "docs/reference.md", "completions/_eks-token"] {
        assert!(sandbox.path(&name).join(file).is_file(), "{file}");
    }
    let man = sandbox
        .command("man")
        .args(["--warnings", "--local-file", &format!("{name}/eks-token.1")])
        .run();
    man.succeeds().is_quiet().prints(&["eks-token kubeconfig add", "--web-identity", "Exit codes"]);
}

#[test]
fn the_deb() {
    let sandbox = sandbox();
    let folder = release(&sandbox, &[]);

    let dpkg = "dpkg --root \"$PWD/root\" --log /dev/null --force-not-root --force-bad-path";
    shell(&sandbox, &format!("mkdir root; {dpkg} --install {}/*.deb", folder.display()));

    assert_gives_a_token(&sandbox, &sandbox.path("root/usr/bin/eks-token"));
    assert!(sandbox.path("root/usr/share/man/man1/eks-token.1.gz").is_file());
    assert!(sandbox.path("root/usr/share/bash-completion/completions/eks-token").is_file());
}

#[test]
fn cargo_install_from_git_and_from_the_crate() {
    let folder = std::env::var_os("EKS_TOKEN_INSTALLED").expect("tests/e2e/run installs these");
    for origin in ["git", "crate"] {
        assert_gives_a_token(&sandbox(), &Path::new(&folder).join(origin).join("bin/eks-token"));
    }
}

#[test]
fn the_formula_and_the_manifest_hold_the_archives_own_hashes() {
    let sandbox = sandbox();
    let folder = release(&sandbox, &["macos-aarch64", "windows-x86_64"]);
    let download = |suffix: &str| {
        let file = format!("eks-token-{VERSION}-{suffix}");
        let hash =
            shell(&sandbox, &format!("sha256sum <{}/{file}", folder.display()))[..64].to_owned();
        (format!("{ADDRESS}/releases/download/v{VERSION}/{file}"), hash)
    };

    let formula = sandbox.read(folder.join("eks-token.rb"));
    for (url, hash) in
        [download("macos-aarch64.tar.gz"), download(&format!("{}.tar.gz", platform()))]
    {
        assert!(formula.contains(&format!("url \"{url}\"\n      sha256 \"{hash}\"")), "{formula}");
    }
    let manifest: Value =
        serde_json::from_str(&sandbox.read(folder.join("eks-token.json"))).expect("JSON");
    let (entry, (url, hash)) = (&manifest["architecture"]["64bit"], download("windows-x86_64.zip"));
    assert_eq!([&entry["url"], &entry["hash"]], [&url, &hash]);
}

#[test]
fn the_action_installs_a_checked_release_and_sets_up_a_context() {
    let sandbox = sandbox();
    release(&sandbox, &[]);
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
        ("INPUT_CLUSTER_NAME", "prod"),
        ("INPUT_REGION", REGION),
        ("INPUT_ROLE_ARN", &role),
        ("INPUT_WEB_IDENTITY", "github"),
        ("INPUT_AUDIENCE", ""),
        ("INPUT_ALIAS", ""),
    ] {
        sandbox.set_env(name, value);
    }
    let step = |name| sandbox.command(repository().join("packaging/action").join(name));

    step("install")
        .env("INPUT_SHA256", "0".repeat(64))
        .run()
        .fails(1)
        .mentions(&["nothing was installed"]);
    assert!(!sandbox.path("path").exists());
    step("install").run().succeeds();
    sandbox.set_env("PATH", format!("{}:/usr/bin:/bin", sandbox.read("path").trim()));
    step("add-context").run().succeeds();
    for (name, value) in sandbox.read("env").lines().filter_map(|line| line.split_once('=')) {
        sandbox.set_env(name, value);
    }

    kubectl(&sandbox, "auth whoami").run().succeeds().prints(&[&role]);
}
