//! What we tell package managers that cannot run here agrees with the release's own files.

use std::path::PathBuf;

use harness::Sandbox;
use serde_json::Value;

use super::{ADDRESS, VERSION, platform, release, sha256, shell};
use crate::support::{repository, sandbox};

fn released() -> (Sandbox, PathBuf) {
    let sandbox = sandbox();
    let folder = release(&sandbox, ADDRESS, &["macos-aarch64", "windows-x86_64"]);
    (sandbox, folder)
}

#[test]
fn homebrew_scoop_and_winget_get_the_archives_own_hashes() {
    let (sandbox, folder) = released();
    let download = |suffix: &str| {
        let file = format!("eks-token-{VERSION}-{suffix}");
        (
            format!("{ADDRESS}/releases/download/v{VERSION}/{file}"),
            sha256(&sandbox, &folder.join(file)),
        )
    };

    let formula = sandbox.read(folder.join("eks-token.rb"));
    for (url, hash) in
        [download("macos-aarch64.tar.gz"), download(&format!("{}.tar.gz", platform()))]
    {
        assert!(formula.contains(&format!("url \"{url}\"\n      sha256 \"{hash}\"")), "{formula}");
    }

    let (url, hash) = download("windows-x86_64.zip");
    let scoop: Value =
        serde_json::from_str(&sandbox.read(folder.join("eks-token.json"))).expect("JSON");
    let entry = &scoop["architecture"]["64bit"];
    assert_eq!([&entry["url"], &entry["hash"]], [&url, &hash]);
    // A shim would be a new parent for each run, and so hide a 401.
    assert_eq!((scoop.get("bin"), scoop["env_add_path"].as_str()), (None, Some(".")));

    let winget = sandbox.read(folder.join("acme.eks-token.installer.yaml"));
    let field = |name: &str| {
        let (_, rest) = winget.split_once(&format!("{name}: ")).expect(name);
        rest.lines().next().unwrap_or_default().trim_matches('"').replace('\\', "/")
    };
    assert_eq!([field("InstallerUrl"), field("InstallerSha256")], [url, hash]);
    shell(&sandbox, &format!("unzip -l {}/*.zip {}", folder.display(), field("RelativeFilePath")));
}

#[test]
fn binstalls_templates_name_each_archive_and_the_program_inside_it() {
    let (sandbox, folder) = released();
    let manifest = sandbox.read(repository().join("Cargo.toml"));
    for (system, processor, suffix, extension, list) in [
        ("linux", std::env::consts::ARCH, ".tar.gz", "", "tar -tf"),
        ("macos", "aarch64", ".tar.gz", "", "tar -tf"),
        ("windows", "x86_64", ".zip", ".exe", "unzip -l"),
    ] {
        let values = [
            ("repo", ADDRESS),
            ("version", VERSION),
            ("os-name", system),
            ("target-arch", processor),
            ("archive-suffix", suffix),
            ("bin", "eks-token"),
            ("binary-ext", extension),
        ];
        let expand = |key: &str| {
            let template =
                manifest.lines().find_map(|line| line.strip_prefix(&format!("{key} = ")));
            let template = template.expect(key).trim_matches('"').to_owned();
            values
                .iter()
                .fold(template, |text, (name, value)| text.replace(&format!("{{ {name} }}"), value))
        };

        let downloads = format!("{ADDRESS}/releases/download/v{VERSION}/");
        let archive = folder.join(expand("pkg-url").strip_prefix(&downloads).expect("our address"));
        shell(&sandbox, &format!("{list} {} {}", archive.display(), expand("bin-dir")));
    }
}
