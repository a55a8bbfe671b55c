//! Turns the program's arguments into a command.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use super::{CacheCommand, Cli, Command, EksCommand, KubeconfigCommand, TunnelCommand};
use crate::auth::arguments::{CommandSet, TokenArgs, TokenCommand};
use crate::auth::sessions::rejection;
use crate::tunnel::{HELPER_ARGUMENTS, supervisor};

const COMMANDS: CommandSet = CommandSet {
    has_command: |group, word| match group {
        None => Command::has_subcommand(word),
        Some("eks") => EksCommand::has_subcommand(word),
        Some("kubeconfig") => KubeconfigCommand::has_subcommand(word),
        Some("cache") => CacheCommand::has_subcommand(word),
        Some(_) => TunnelCommand::has_subcommand(word),
    },
    groups: &["eks", "kubeconfig", "cache", "tunnel"],
    definitions: Cli::command,
};

/// Parses `arguments`, which must not include the program's name. As usual with clap, `--help` and
/// `--version` are returned as errors.
pub fn parse(arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    let arguments = COMMANDS.command_first(arguments);
    // Fast path: a valid token command skips building the full parser. An invalid one falls
    // through, so that the full parser explains the mistake.
    if let Some(Ok(TokenCommand { args, verbose })) = TokenCommand::parse(&arguments) {
        let command = match args {
            TokenArgs::Get(args) => Command::Get(args),
            TokenArgs::AwsCli(args) => Command::Eks(EksCommand::GetToken(args)),
            TokenArgs::Authenticator(args) => Command::Token(args),
        };
        return Ok(Cli { command, verbose });
    }
    if arguments == supervisor::ARGUMENTS {
        return Ok(Cli { command: Command::Tunnel(TunnelCommand::Supervise), verbose: false });
    }
    if let Some((command, rest)) = arguments.split_first_chunk::<2>()
        && *command == HELPER_ARGUMENTS
    {
        let index = rest.first().and_then(|word| word.to_str()?.parse().ok());
        return Ok(Cli {
            command: Command::Tunnel(TunnelCommand::Credentials(index)),
            verbose: false,
        });
    }
    if arguments == rejection::ARGUMENTS {
        return Ok(Cli { command: Command::Cache(CacheCommand::CheckSession), verbose: false });
    }
    Cli::try_parse_from(std::iter::once("eks-token".into()).chain(arguments))
        .map_err(suggest_whole_command)
}

/// Suggests the full command when the user left out its group, such as `kubeconfig convert` for
/// `eks-token convert`. clap's own suggestions consider only the commands at the same level.
fn suggest_whole_command(mut error: clap::Error) -> clap::Error {
    let (ErrorKind::InvalidSubcommand, Some(ContextValue::String(word))) =
        (error.kind(), error.get(ContextKind::InvalidSubcommand))
    else {
        return error;
    };
    let groups = COMMANDS.groups.iter().filter(|group| (COMMANDS.has_command)(Some(group), word));
    let mut suggestions: Vec<_> = groups.map(|group| format!("{group} {word}")).collect();
    suggestions.extend((word == "version").then(|| "--version".into()));
    if !suggestions.is_empty() {
        let tips =
            suggestions.iter().map(|command| format!("did you mean `eks-token {command}`?").into());
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips.collect()));
    }
    error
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
            let arguments = COMMANDS.command_first(given.split(' ').map(Into::into).collect());
            assert_eq!(arguments.join(" ".as_ref()), want);
        }
    }
}
