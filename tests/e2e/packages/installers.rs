//! The shell and PowerShell installers, against a release that is served over TLS on loopback.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use harness::net::{Response, Server};
use harness::{Command, Output, Sandbox};

use super::{VERSION, assert_gives_a_token, platform, release, sha256};
use crate::support::{sandbox, tool};

const FOLDER: &str = "my $tools [1]";

struct Site {
    sandbox: Sandbox,
    files: PathBuf,
    server: Server,
}

impl Site {
    fn publish() -> Self {
        let sandbox = sandbox();
        let home = sandbox.home();
        // Like GitHub, it answers a download with a redirect to another path.
        let serve = move |request: harness::net::Request| {
            let Some(file) = request.path.strip_prefix("/storage/acme/eks-token/") else {
                return Response::text(302, "")
                    .header("Location", &format!("/storage{}", request.path));
            };
            fs::read(home.join(file))
                .map_or(Response::text(404, ""), |body| Response::text(200, body))
        };
        let server = Server::tls(sandbox.aws.authority(), Arc::new(serve));
        let files =
            release(&sandbox, &format!("{}/acme/eks-token", server.url()), &["windows-x86_64"]);
        sandbox.set_env("CURL_CA_BUNDLE", sandbox.ca_file());
        Self { sandbox, files, server }
    }

    fn archive(&self, suffix: &str) -> PathBuf {
        self.files.join(format!("eks-token-{VERSION}-{suffix}"))
    }

    fn shell(&self) -> Command<'_> {
        self.sandbox.command("sh").arg(self.files.join("install.sh")).args(["--to", FOLDER])
    }

    fn powershell(&self) -> Command<'_> {
        let pwsh = self.sandbox.command(tool("pwsh")).args(["-NoProfile", "-File"]);
        pwsh.arg(self.files.join("install.ps1"))
            .args(["-NoModifyPath", "-To", FOLDER])
            .env("DOTNET_ROOT", tool("").with_file_name("lib/dotnet"))
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off")
    }

    /// Each way in which a download can be wrong leaves the installed `program` as it was.
    fn assert_refuses_bad_downloads(
        &self,
        suffix: &str,
        program: &str,
        install: impl Fn(&[&str]) -> Output,
    ) {
        let installed = self.sandbox.write(format!("{FOLDER}/{program}"), "an older release");
        let (archive, wrong) = (self.archive(suffix), "0".repeat(64));
        let hash = sha256(&self.sandbox, &archive);

        install(&["sha256", &wrong]).fails(1).mentions(&[&hash, &wrong]);
        install(&["version", "9.9.9"]).fails(1).mentions(&["/v9.9.9/", "404"]);
        install(&["version", "latest"]).fails(1).mentions(&["latest", "exact"]);
        install(&["repository", &self.sandbox.aws.url()]).fails(1).mentions(&["http://"]);
        assert_eq!(self.sandbox.aws.connections(), 0, "a download without TLS");

        let whole = fs::read(&archive).expect("the archive");
        self.sandbox.write(&archive, &whole[..whole.len() - 1]);
        install(&[]).fails(1).mentions(&[&hash]);

        self.sandbox.write(&archive, whole);
        self.sandbox.write(self.files.join("SHA256SUMS"), "");
        install(&[]).fails(1).mentions(&[&hash]);
        assert_eq!(self.sandbox.read(&installed), "an older release");

        install(&["sha256", &hash.to_uppercase()]).succeeds();
        assert_eq!(sha256(&self.sandbox, &installed), sha256(&self.sandbox, self.sandbox.binary()));
    }
}

fn option(dashes: &str, words: &[&str]) -> Vec<String> {
    words.chunks(2).flat_map(|pair| [format!("{dashes}{}", pair[0]), pair[1].to_owned()]).collect()
}

#[test]
fn the_shell_installer_piped_from_curl() {
    let site = Site::publish();
    let script =
        format!("{}/acme/eks-token/releases/download/v{VERSION}/install.sh", site.server.url());

    let output =
        site.sandbox.command("sh").args(["-c", &format!("curl -fsSL {script} | sh")]).run();

    output.succeeds().is_quiet().prints(&[".local/bin to PATH"]);
    assert_gives_a_token(&site.sandbox, &site.sandbox.path(".local/bin/eks-token"));
}

#[test]
fn the_shell_installer_refuses_bad_downloads() {
    let site = Site::publish();
    let install = |words: &[&str]| site.shell().args(option("--", words)).run();

    site.assert_refuses_bad_downloads(&format!("{}.tar.gz", platform()), "eks-token", install);

    install(&["platform", "linux-riscv64"]).fails(1).mentions(&["linux-riscv64", "cargo install"]);
}

#[test]
fn the_powershell_installer() {
    let site = Site::publish();

    site.powershell().run().succeeds().is_quiet();

    // The archive holds the Linux binary under the Windows name.
    let program = site.sandbox.path(FOLDER).join("eks-token.exe");
    harness::set_mode(&program, 0o755);
    assert_gives_a_token(&site.sandbox, &program);
}

#[test]
fn the_powershell_installer_refuses_bad_downloads() {
    let site = Site::publish();
    let install = |words: &[&str]| site.powershell().args(option("-", words)).run();

    site.assert_refuses_bad_downloads("windows-x86_64.zip", "eks-token.exe", install);
}
