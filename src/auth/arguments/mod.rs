//! The arguments of the three commands that print a token: `get`, `eks get-token` and `token`.
//!
//! The same definitions parse both eks-token's own command line and the arguments of a kubeconfig's
//! exec entries.

mod cluster;
mod command_words;
mod get;
mod identity;
mod tunnel;

use std::ffi::OsString;

use clap::{Arg, ArgAction, Args, Command};

use crate::auth::token::PREFIX;
use crate::error::{Error, Result};
use crate::system::Env;
use crate::system::secret::{Secret, redact};

pub use cluster::{cluster_name, eks_name};
pub use command_words::{CommandSet, find_option, takes_the_next_word};
pub use get::{AuthenticatorArgs, AwsCliArgs, AwsGlobalArgs, GetArgs, Output, TokenRequest};
pub use identity::{CacheArgs, FolderArgs, IdentityArgs, RoleArgs};
pub use tunnel::TunnelArgs;

pub const TOKEN_COMMANDS: CommandSet = CommandSet {
    has_command: |group, word| {
        matches!((group, word), (None, "get" | "token" | "eks") | (Some("eks"), "get-token"))
    },
    groups: &["eks"],
    definitions: || {
        Command::new("eks-token").subcommands([
            definition::<GetArgs>("get"),
            definition::<AwsCliArgs>("get-token"),
            definition::<AuthenticatorArgs>("token"),
        ])
    },
};

pub enum TokenArgs {
    Get(GetArgs),
    AwsCli(AwsCliArgs),
    Authenticator(AuthenticatorArgs),
}

/// The parsed command line of one of the three commands that print a token.
pub struct TokenCommand {
    pub args: TokenArgs,
    pub verbose: bool,
}

impl TokenCommand {
    /// Parses `words`, which must begin with the command (see [`CommandSet::command_first`]).
    /// Returns `None` if the command is not `get`, `eks get-token` or `token`.
    ///
    /// Only that one command's clap definition is built, which cuts the time of a cache hit by a
    /// fifth.
    pub fn parse(words: &[OsString]) -> Option<clap::error::Result<Self>> {
        Some(match words {
            [get, rest @ ..] if get == "get" => {
                parse_as(definition::<GetArgs>("get"), rest, TokenArgs::Get)
            }
            [token, rest @ ..] if token == "token" => {
                parse_as(definition::<AuthenticatorArgs>("token"), rest, TokenArgs::Authenticator)
            }
            [eks, get, rest @ ..] if eks == "eks" && get == "get-token" => {
                // The AWS CLI accepts any unambiguous prefix of an option's name.
                let definition = definition::<AwsCliArgs>("get-token").infer_long_args(true);
                parse_as(definition, rest, TokenArgs::AwsCli)
            }
            _ => return None,
        })
    }
}

impl TokenArgs {
    pub fn into_request(self, env: &Env) -> Result<TokenRequest> {
        match self {
            Self::Get(args) => args.into_request(env),
            Self::AwsCli(args) => args.into_request(env),
            Self::Authenticator(args) => args.into_request(env),
        }
    }
}

fn definition<A: Args>(name: &'static str) -> Command {
    let verbose = Arg::new("verbose").long("verbose").action(ArgAction::SetTrue);
    let command =
        Command::new(name).no_binary_name(true).args_override_self(true).disable_help_flag(true);
    A::augment_args(command.arg(verbose))
}

fn parse_as<A: Args>(
    definition: Command,
    words: &[OsString],
    variant: fn(A) -> TokenArgs,
) -> clap::error::Result<TokenCommand> {
    let mut matches = definition.try_get_matches_from(words)?;
    let verbose = matches.get_flag("verbose");
    Ok(TokenCommand { args: variant(A::from_arg_matches_mut(&mut matches)?), verbose })
}

/// Converts a clap error to a usage error. clap quotes any argument that it does not understand,
/// and that could be a misplaced cluster token or JWT, so those are redacted.
pub fn usage_error(error: &clap::Error, arguments: &[OsString]) -> Error {
    let words = arguments.iter().filter_map(|argument| argument.to_str()?.rsplit('=').next());
    let tokens: Vec<_> = words
        .filter(|word| word.starts_with(PREFIX) || word.starts_with("eyJ"))
        .map(Secret::new)
        .collect();
    let text = redact(&error.to_string(), &tokens.iter().collect::<Vec<_>>());
    let (message, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
    let remedy: Vec<_> = rest.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    Error::usage(message.trim_start_matches("error: ").trim_end()).remedy(remedy.join("\n"))
}
