//! Each package, installed outside the checkout, gives a token.

mod action;
mod image;
mod installers;
mod manifests;
mod module;

use std::path::{Path, PathBuf};
use std::time::Duration;

use harness::{Role, Sandbox};

use crate::support::{repository, sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ADDRESS: &str = "https://example.test/acme/eks-token";

fn platform() -> String {
    format!("linux-{}", std::env::consts::ARCH)
}

/// Makes a release for `address`, in the folder that this gives. Every platform gets the same binary.
fn release(sandbox: &Sandbox, address: &str, other_platforms: &[&str]) -> PathBuf {
    let folder = sandbox.path(format!("releases/download/v{VERSION}"));
    let platforms = [platform()].into_iter().chain(other_platforms.iter().map(ToString::to_string));
    let binaries = platforms.map(|platform| format!("{platform}={}", sandbox.binary().display()));
    let release = sandbox.command(repository().join("packaging/release"));
    let release = release.args(["--repository", address, "--output"]).arg(&folder).args(binaries);
    release.deadline(Duration::from_secs(300)).run().succeeds();
    folder
}

#[track_caller]
fn sha256(sandbox: &Sandbox, file: &Path) -> String {
    sandbox.command("sha256sum").arg(file).run().succeeds().stdout[..64].to_owned()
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
    let folder = release(&sandbox, ADDRESS, &[]);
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
    let folder = release(&sandbox, ADDRESS, &[]);

    let dpkg = "dpkg --root \"$PWD/root\" --log /dev/null --force-not-root --force-bad-path";
    shell(&sandbox, &format!("mkdir root; {dpkg} --install {}/*.deb", folder.display()));

    assert_gives_a_token(&sandbox, &sandbox.path("root/usr/bin/eks-token"));
    assert!(sandbox.path("root/usr/share/man/man1/eks-token.1.gz").is_file());
    assert!(sandbox.path("root/usr/share/bash-completion/completions/eks-token").is_file());
}

#[test]
fn the_rpm() {
    let sandbox = sandbox();
    let folder = release(&sandbox, ADDRESS, &[]);

    let rpm = "rpm --dbpath \"$PWD/database\" --badreloc --relocate /usr=\"$PWD/usr\"";
    shell(&sandbox, &format!("{rpm} --install {}/*.rpm", folder.display()));

    assert_gives_a_token(&sandbox, &sandbox.path("usr/bin/eks-token"));
    assert!(sandbox.path("usr/share/zsh/site-functions/_eks-token").is_file());
}

/// As in the image `FROM scratch`: no C library, `/etc`, `/dev`, `/proc`, `/tmp` or home folder.
#[test]
fn the_binary_alone_in_an_empty_file_system() {
    let sandbox = sandbox();
    sandbox.write("root/company.pem", sandbox.aws.authority().pem());
    std::fs::copy(sandbox.binary(), sandbox.path("root/eks-token")).expect("a copy");
    let confined =
        "exec env -u HOME AWS_CA_BUNDLE=/company.pem unshare --root root /eks-token \"$@\"";

    assert_gives_a_token(&sandbox, &sandbox.script("confined", confined));
}

#[test]
fn cargo_install_from_git_and_from_the_crate() {
    let folder = std::env::var_os("EKS_TOKEN_INSTALLED").expect("tests/e2e/run installs these");
    for origin in ["git", "crate"] {
        assert_gives_a_token(&sandbox(), &Path::new(&folder).join(origin).join("bin/eks-token"));
    }
}
