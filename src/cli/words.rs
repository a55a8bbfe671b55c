//! Finds the command among flags, which both peers allow on either side of it.

use std::ffi::{OsStr, OsString};

use clap::{Arg, CommandFactory, Subcommand};

use super::{CacheCommand, Cli, Command, EksCommand, KubeconfigCommand, TunnelCommand};

type IsCommand = fn(&str) -> bool;

/// The positions of the command's one or two words. A flag's value is never
/// one of them: a profile may well be named `eks`.
pub fn command_words(arguments: &[impl AsRef<OsStr>]) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut is_command: IsCommand = Command::has_subcommand;
    let mut previous = "";
    for (position, word) in arguments.iter().enumerate() {
        let word = word.as_ref().to_str().unwrap_or_default();
        let flag = Some(std::mem::replace(&mut previous, word)).filter(|word| is_bare_flag(word));
        // Building every definition is slow, so it is done only when a word could be either.
        let is_value = flag.is_some_and(|flag| !is_command(word) || !is_switch(flag));
        if word.starts_with('-') || is_value {
            continue;
        }
        positions.push(position);
        match commands_under(word) {
            Some(inner) if positions.len() == 1 => is_command = inner,
            _ => break,
        }
    }
    positions
}

pub fn command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    for (front, position) in command_words(&arguments).into_iter().enumerate() {
        arguments[front..=position].rotate_right(1);
    }
    arguments
}

fn commands_under(command: &str) -> Option<IsCommand> {
    match command {
        "eks" => Some(EksCommand::has_subcommand),
        "kubeconfig" => Some(KubeconfigCommand::has_subcommand),
        "cache" => Some(CacheCommand::has_subcommand),
        "tunnel" => Some(TunnelCommand::has_subcommand),
        _ => None,
    }
}

/// Whether the word is a flag with no value attached.
fn is_bare_flag(word: &str) -> bool {
    if word.starts_with("--") {
        !word.contains('=')
    } else {
        word.starts_with('-') && word.len() == 2
    }
}

/// Whether the flag takes no value, in whichever command has it.
fn is_switch(flag: &str) -> bool {
    fn arguments(command: &clap::Command) -> Vec<&Arg> {
        command.get_arguments().chain(command.get_subcommands().flat_map(arguments)).collect()
    }
    fn spellings(argument: &Arg) -> impl Iterator<Item = String> {
        let long =
            argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
        let short = argument
            .get_short()
            .into_iter()
            .chain(argument.get_all_short_aliases().unwrap_or_default());
        long.map(|name| format!("--{name}")).chain(short.map(|letter| format!("-{letter}")))
    }
    let mut command = Cli::command();
    command.build();
    let all = arguments(&command);
    let find =
        |fits: &dyn Fn(String) -> bool| all.iter().find(|argument| spellings(argument).any(fits));
    // The AWS CLI takes a flag by any unique beginning.
    let found = find(&|name| name == flag).or_else(|| find(&|name| name.starts_with(flag)));
    found.is_some_and(|argument| {
        !argument.get_action().takes_values() || argument.is_require_equals_set()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_moves_to_the_front_and_values_stay_with_their_flags() {
        for (given, want) in [
            (
                "--region r eks get-token --cluster-name c",
                "eks get-token --region r --cluster-name c",
            ),
            (
                "--profile eks --deb eks --output=json get-token",
                "eks get-token --profile eks --deb --output=json",
            ),
            (
                "--no-cli-pager eks --region token get-token",
                "eks get-token --no-cli-pager --region token",
            ),
            ("-v 4 -iprod token -r arn", "token -v 4 -iprod -r arn"),
            ("kubeconfig --absolute convert", "kubeconfig convert --absolute"),
            ("--no-browser --profile cache login", "login --no-browser --profile cache"),
            ("help eks get-token", "help eks get-token"),
            ("--version", "--version"),
        ] {
            let arguments = command_first(given.split(' ').map(Into::into).collect());
            assert_eq!(arguments.join(" ".as_ref()), want);
        }
    }
}
