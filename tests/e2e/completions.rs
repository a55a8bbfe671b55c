//! The scripts in `completions/`, in real shells.

use harness::{Sandbox, Terminal};

use crate::support::{repository, sandbox, tool};

/// What is typed, and the words that Tab makes of it.
const CASES: [(&str, &str); 7] = [
    ("doc", "doctor"),
    ("kubeconfig conv", "kubeconfig|convert"),
    ("get --web-id", "get|--web-identity"),
    ("eks get-token --cluster-n", "eks|get-token|--cluster-name"),
    ("get --profile pay", "get|--profile|payments"),
    ("kubeconfig add --profile Te", "kubeconfig|add|--profile|Team $(Blue)"),
    ("doctor --context arn:aws:eks:eu", "doctor|--context|arn:aws:eks:eu-west-1:1:cluster/prod"),
];

fn set_up() -> (Sandbox, String) {
    let sandbox = sandbox();
    sandbox.write_config("[profile payments]\n[profile \"Team $(Blue)\"]\n");
    sandbox.write(".kube/config", "contexts:\n- name: arn:aws:eks:eu-west-1:1:cluster/prod\n- name: arn:aws:eks:us-east-2:1:cluster/b\n");
    sandbox.script("show", r#"shift; IFS='|'; echo "<$*>""#);
    sandbox.set_env("TERM", "dumb");
    (sandbox, repository().join("completions").display().to_string())
}

/// Types each case and Tab, then has the shell show the line's words in place of running it.
fn type_into(sandbox: &Sandbox, shell: &[&str], set_up: &str) {
    let terminal = Terminal::open();
    let _shell = sandbox
        .command(shell[0])
        .args(&shell[1..])
        .on(&terminal)
        .stdout(terminal.device())
        .stderr(terminal.device())
        .spawn();
    terminal.press(&format!("{set_up}; PS1=\"ready$((1+1))\"\n"));
    for (index, (typed, want)) in CASES.into_iter().enumerate() {
        harness::time::wait_for("a prompt", || {
            let screen = terminal.screen();
            let since_last = screen
                .rsplit_once(">\r\n")
                .filter(|_| index > 0)
                .map_or(&*screen, |(_, rest)| rest);
            since_last.contains("ready2").then_some(())
        });
        terminal.press(&format!("eks-token {typed}\t\x01show \n"));
        terminal.wait_for(&format!("<{want}>\r\n"));
    }
}

#[test]
fn bash() {
    let (sandbox, folder) = set_up();
    type_into(&sandbox, &["bash", "--norc", "-i"], &format!("source {folder}/eks-token.bash"));
}

#[test]
fn zsh() {
    let (sandbox, folder) = set_up();
    let compinit = "bindkey -e; autoload compinit; compinit -u";
    type_into(&sandbox, &["zsh", "-f", "-i"], &format!("fpath=({folder} $fpath); {compinit}"));
    type_into(
        &sandbox,
        &["zsh", "-f", "-i"],
        &format!("rm .zcompdump; {compinit}; source <(eks-token completions zsh)"),
    );
}

#[test]
fn fish() {
    let (sandbox, folder) = set_up();
    for (typed, want) in CASES {
        let script =
            format!("source {folder}/eks-token.fish; complete --do-complete 'eks-token {typed}'");
        let output = sandbox.command("fish").args(["--no-config", "--command", &script]).run();
        let offers: Vec<_> =
            output.succeeds().stdout.lines().filter_map(|line| line.split('\t').next()).collect();
        assert_eq!(offers, [want.rsplit('|').next().expect("a word")], "{output}");
    }
}

#[test]
fn powershell() {
    let (sandbox, folder) = set_up();
    let ask = |(typed, _)| {
        format!("(TabExpansion2 'eks-token {typed}').CompletionMatches.CompletionText -join ','\n")
    };
    sandbox.write("ask.ps1", format!(". {folder}/_eks-token.ps1\n{}", CASES.map(ask).concat()));

    let pwsh = sandbox.command(tool("pwsh")).args(["-NoProfile", "-File", "ask.ps1"]);
    let pwsh = pwsh
        .env("DOTNET_ROOT", tool("").with_file_name("lib/dotnet"))
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    let output =
        pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off").run();

    let offers: Vec<_> = output.succeeds().stdout.lines().collect();
    let want = CASES.map(|(_, words)| {
        words.rsplit('|').next().expect("a word").replace("Team $(Blue)", "'Team $(Blue)'")
    });
    assert_eq!(offers, want, "{output}");
}
