//! Finds the command among flags, which both peers allow on either side of it.

use std::ffi::{OsStr, OsString};

/// Commands that have commands of their own.
const GROUPS: [&str; 3] = ["eks", "kubeconfig", "cache"];
/// Flags that take no value, beside the `--no-` ones.
const SWITCHES: [&str; 11] = [
    "-h",
    "-V",
    "--help",
    "--version",
    "--verbose",
    "--cache",
    "--dry-run",
    "--forward-session-name",
    "--keyring",
    "--refresh",
    "--token-only",
];
/// The AWS CLI's other switches, which it takes by any unique beginning.
const AWS_SWITCHES: [&str; 2] = ["--debug", "--cli-auto-prompt"];

/// The positions of the command's one or two words. A flag's value is never
/// one of them: a profile may well be named `eks`.
pub fn command_words(arguments: &[impl AsRef<OsStr>]) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut value_is_next = false;
    for (position, argument) in arguments.iter().enumerate() {
        let argument = argument.as_ref().to_str().unwrap_or_default();
        if !std::mem::take(&mut value_is_next) && !argument.starts_with('-') {
            positions.push(position);
            if positions.len() == 2 || !GROUPS.contains(&argument) {
                break;
            }
        } else {
            value_is_next = takes_next_word(argument);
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

fn takes_next_word(argument: &str) -> bool {
    let is_bare_flag = if argument.starts_with("--") {
        !argument.contains('=')
    } else {
        argument.starts_with('-') && argument.len() == 2
    };
    let is_switch = argument.starts_with("--no-")
        || SWITCHES.contains(&argument)
        || AWS_SWITCHES.iter().any(|switch| switch.starts_with(argument));
    is_bare_flag && !is_switch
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
            ("help eks get-token", "help eks get-token"),
            ("--version", "--version"),
        ] {
            let arguments = command_first(given.split(' ').map(Into::into).collect());
            assert_eq!(arguments.join(" ".as_ref()), want);
        }
    }
}
