//! The help, the completions and the docs say what the binary does.

use std::fs;
use std::path::{Path, PathBuf};

use harness::{Fault, Sandbox, Service};

use crate::support::*;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let readmes = ["", "packaging/terraform/cluster-auth/", "packaging/terraform/workload-access/"];
    docs.chain(readmes.map(|folder| repository(&format!("{folder}README.md")))).collect()
}

/// Every command under `command`, itself included, with its help.
fn helps(sandbox: &Sandbox, command: &str) -> Vec<(String, String)> {
    let help = sandbox.run(&format!("{command} --help")).succeeds().stdout.clone();
    let list =
        help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let more = help.lines().find_map(|line| line.strip_prefix("More commands: "));
    let names = list
        .lines()
        .chain(more.into_iter().flat_map(|names| names.split(", ")))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below: Vec<_> =
        names.flat_map(|name| helps(sandbox, format!("{command} {name}").trim())).collect();
    [vec![(command.to_owned(), help)], below].concat()
}

/// The lines of a page's code blocks that a user would type, without a prompt or a YAML dash.
fn typed_lines(page: &str) -> Vec<&str> {
    let blocks = page.split("```").skip(1).step_by(2);
    let lines = blocks.flat_map(|block| {
        let shows_output = block.starts_with("console");
        block.lines().map(str::trim).filter(move |line| !shows_output || line.starts_with("$ "))
    });
    lines.map(|line| line.trim_start_matches(['$', '-', ' '])).collect()
}

/// The arguments of each eks-token command in a shell's line.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("a shell could not read {line}"));
    let commands = words
        .split(|word| ["|", "||", "&&", ">", ">>"].contains(&&**word))
        .filter(|words| words.first().is_some_and(|name| name == "eks-token"));
    commands.map(|words| words[1..].to_vec()).collect()
}

#[test]
fn every_command_has_an_example() {
    let helps = helps(&sandbox(), "");
    assert!(helps.iter().any(|(command, _)| command == "kubeconfig add"), "no commands were found");
    let man_page = sandbox().run("man").stdout.replace('\\', "");
    for title in man_page.lines().filter_map(|line| line.strip_prefix(".SH \"eks-token ")) {
        let is_listed = helps.iter().any(|(command, _)| command == title.trim_end_matches('"'));
        assert!(is_listed, "the help does not lead to {title}");
    }
    for (command, help) in helps {
        let (_, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.contains(&command), "{help}");
    }
}

#[test]
fn no_example_in_the_help_or_the_docs_is_a_usage_error() {
    let sandbox = sandbox();
    // A sign-in then ends at once, where it would otherwise wait for a browser.
    sandbox.aws.fail(Service::SsoOidc, Fault::Refuse(403, "AccessDeniedException", "Not now"));
    let helps = helps(&sandbox, "").into_iter();
    let helps = helps.filter_map(|(_, help)| Some(help.split_once("\nExample")?.1.to_owned()));
    let texts = helps
        .map(|examples| format!("```\n{}```", examples.trim_start_matches(['s', ':'])))
        .chain(pages().into_iter().map(read));
    let text = texts.collect::<String>().replace("\\\n", "");
    let lines = typed_lines(&text).into_iter().filter(|line| line.starts_with("eks-token "));
    let examples: Vec<_> = lines.flat_map(invocations).collect();
    assert!(examples.len() > 30);
    for words in examples {
        let output = sandbox.eks_token("").args(words).run();
        assert_ne!(output.code, Some(USAGE), "{output}");
    }
}

#[test]
fn every_option_is_in_the_docs() {
    let docs: String = pages().into_iter().map(read).collect();
    let documented: Vec<_> = flags_in(&docs).collect();
    for (command, help) in helps(&sandbox(), "") {
        for flag in flags_in(&help) {
            assert!(documented.contains(&flag), "{command} {flag}");
        }
    }
}

fn flags_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c != '-' && !c.is_ascii_lowercase()).filter(|word| word.starts_with("--"))
}

#[test]
fn the_daily_commands_list_few_options_and_say_where_the_rest_are() {
    let sandbox = sandbox();
    for command in ["login", "whoami", "doctor", "status", "logout"] {
        let output = sandbox.run(&format!("{command} --help"));
        output.succeeds().prints(&["eks-token get --help"]);
        let options = output.stdout.lines().filter(|line| line.trim_start().starts_with('-'));
        assert!(options.count() <= 16, "{output}");
    }
}

#[test]
fn with_no_command_both_ways_to_begin_are_shown() {
    let output = sandbox().run("");
    assert!(output.stderr.contains("eks-token setup https://"), "{output}");
    assert!(output.stderr.contains("eks-token kubeconfig convert"), "{output}");
}

#[test]
fn a_command_without_its_group_is_answered_with_the_whole_command() {
    let sandbox = sandbox();
    for (typed, meant) in [
        ("convert", "`eks-token kubeconfig convert`"),
        ("add --cluster-name prod", "`eks-token kubeconfig add`"),
        ("sync", "`eks-token kubeconfig sync`"),
        ("get-token", "`eks-token eks get-token`"),
        ("version", "`eks-token --version`"),
    ] {
        let output = sandbox.run(typed);
        output.fails(USAGE).mentions(&[meant]);
        assert!(!output.stderr.contains("verify"), "{output}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{link} in {}", page.display());
            let slug = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                title.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let is_found = anchor.is_empty()
                || read(&target).lines().any(|line| line.starts_with('#') && slug(line) == anchor);
            assert!(is_found, "{link} in {}", page.display());
        }
    }
}

#[cfg(unix)]
#[test]
fn the_readmes_trial_command_prints_a_token_with_no_account() {
    let readme = read(repository("README.md"));
    let snippet = readme.lines().take(40).find(|line| line.contains("cargo run")).unwrap();
    let sandbox = sandbox();
    sandbox
        .script("cargo", r#"[ "$1 $2 $3" = "run --quiet --" ] && shift 3 && exec eks-token "$@""#);

    let output = sandbox.command("sh").args(["-c", snippet]).run();

    sandbox.eks_token("verify -i demo --offline").input(output.token().0).run().succeeds();
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn the_completions_in_the_repository_are_current() {
    let sandbox = sandbox();
    for (shell, file) in [
        ("bash", "eks-token.bash"),
        ("zsh", "_eks-token"),
        ("fish", "eks-token.fish"),
        ("powershell", "_eks-token.ps1"),
    ] {
        let script =
            sandbox.run(&format!("completions {shell}")).succeeds().stdout.replace("\r\n", "\n");
        assert!(
            script.contains("completions --names") && !script.contains("no-verify-ssl"),
            "{shell}"
        );
        assert!(
            read(repository("completions").join(file)) == script,
            "run: cargo run -- completions {shell} > completions/{file}"
        );
    }
}

#[test]
fn every_recipe_and_manifest_names_the_version_in_cargo_toml() {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    let others = [
        "packaging/action/action.yml",
        "packaging/install.sh",
        "packaging/install.ps1",
        ".github/workflows/release.yml",
    ];
    let version = regex_lite::Regex::new(
        r"(?:(?:[@/=]|such as )v|eks-token[-:_]|[Vv]ersion:? |default: |such as )(\d+\.\d+\.\d+)",
    )
    .unwrap();
    let mut count = 0;
    for path in pages().into_iter().chain(others.map(repository)) {
        for found in version.captures_iter(&read(&path)) {
            assert_eq!(&found[1], VERSION, "in {}", path.display());
            count += 1;
        }
    }

    assert!(count > 20, "only {count} versions were found");
    assert!(
        read(repository("packaging/action/action.yml")).contains(&format!("default: {VERSION}"))
    );
    assert!(read(repository("CHANGELOG.md")).contains(&format!("\n## {VERSION}\n")));
    sandbox().run("--version").prints(&[VERSION]);
}
