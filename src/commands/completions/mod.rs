//! `completions`: clap's scripts, taught to ask us for profile and context names.

use clap::{Command, CommandFactory};

use crate::cli::{Cli, CompletionsArgs, Names, Shell};
use crate::error::Result;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::plan::profiles::Profiles;
use crate::system::Env;

pub fn run(args: &CompletionsArgs, env: &Env) -> Result<()> {
    match (args.shell, args.names) {
        (Some(shell), _) => super::print(&script(shell)),
        (None, kind) => {
            let names = kind.map(|kind| names(kind, env)).transpose()?.unwrap_or_default();
            let printable = names.iter().filter(|name| !name.contains(char::is_control));
            super::print(&printable.map(|name| format!("{name}\n")).collect::<String>())
        }
    }
}

fn names(kind: Names, env: &Env) -> Result<Vec<String>> {
    Ok(match kind {
        Names::Profile => Profiles::load(env)?.names().into_iter().map(Into::into).collect(),
        Names::Context => Kubeconfig::load(&Paths::find(None, env)?)?
            .contexts()
            .map(|context| context.name.clone())
            .collect(),
    })
}

fn script(shell: Shell) -> String {
    let generator = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
        Shell::Powershell => clap_complete::Shell::PowerShell,
    };
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut with_markers(root), "eks-token", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn with_markers(command: Command) -> Command {
    command.mut_subcommands(with_markers).mut_args(|arg| match arg.get_long() {
        Some("profile") => arg.value_parser(["NAMES_profile"]),
        Some("context") => arg.value_parser(["NAMES_context"]),
        _ => arg,
    })
}
