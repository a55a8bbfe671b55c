//! `completions`: prints clap's shell completion scripts, patched to complete profile and context
//! names by running `eks-token completions --names`.

use clap::{Command, CommandFactory, ValueHint};
use clap_complete::Shell as Generator;

use crate::auth::identity::profiles::Profiles;
use crate::cli::{Cli, CompletionsArgs, Names, Shell};
use crate::error::Result;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::Env;

/// The flags whose values the scripts complete with names from `completions --names`.
const FLAGS_WITH_NAMES: [&str; 2] = ["profile", "context"];
/// The prefix of a dummy value that each flag in [`FLAGS_WITH_NAMES`] is given. Wherever clap
/// writes that value into a script, it is replaced with code that lists the real names.
const MARKER: &str = "NAMES_OF_";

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
    match shell {
        Shell::Bash => {
            // clap_complete 4.6 escapes the hyphen in `eks-token` in two different ways, so its
            // bash script matches no subcommand until they are made the same.
            generate(Generator::Bash, false).replace("eks__subcmd__token", "eks__token")
                + include_str!("names.bash")
        }
        Shell::Zsh => {
            let script = FLAGS_WITH_NAMES.into_iter().fold(
                generate(Generator::Zsh, true),
                |script, kind| {
                    script.replace(
                        &format!("({MARKER}{kind})"),
                        &format!("{{_eks_token_names {kind}}}"),
                    )
                },
            );
            insert_before(&script, "_eks-token() {", include_str!("names.zsh"))
        }
        Shell::Fish => {
            FLAGS_WITH_NAMES.into_iter().fold(generate(Generator::Fish, true), |script, kind| {
                script.replace(
                    &format!("{MARKER}{kind}\\t''"),
                    &format!("(eks-token completions --names {kind} 2>/dev/null)"),
                )
            })
        }
        Shell::Powershell => insert_before(
            &generate(Generator::PowerShell, false),
            "    $commandElements =",
            include_str!("names.ps1"),
        ),
    }
}

fn insert_before(script: &str, place: &str, addition: &str) -> String {
    script.replacen(place, &format!("{addition}{place}"), 1)
}

fn generate(generator: Generator, with_markers: bool) -> String {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut script = Vec::new();
    clap_complete::generate(
        generator,
        &mut for_completion(&root, with_markers),
        "eks-token",
        &mut script,
    );
    String::from_utf8_lossy(&script).into_owned()
}

/// Returns a copy of `command` without its hidden flags, which clap's scripts would otherwise
/// offer. The copy also has value hints and, if `with_markers` is set, the [`MARKER`] values.
fn for_completion(command: &Command, with_markers: bool) -> Command {
    let args = command.get_arguments().filter(|arg| !arg.is_hide_set()).cloned().map(|arg| {
        let value_name = arg.get_value_names().and_then(<[_]>::first).map(ToString::to_string);
        match (arg.get_long(), value_name.as_deref()) {
            (Some(kind), _) if with_markers && FLAGS_WITH_NAMES.contains(&kind) => {
                let marker = format!("{MARKER}{kind}");
                arg.value_parser([&*marker.leak()])
            }
            (_, Some("FILE")) => arg.value_hint(ValueHint::FilePath),
            (_, Some("DIR")) => arg.value_hint(ValueHint::DirPath),
            (_, Some(_)) if arg.get_action().takes_values() => arg.value_hint(ValueHint::Other),
            _ => arg,
        }
    });
    Command::new(&*command.get_name().to_owned().leak())
        .about(command.get_about().cloned().unwrap_or_default())
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .args(args.map(|arg| arg.global(false)))
        .subcommands(command.get_subcommands().map(|command| for_completion(command, with_markers)))
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
}
