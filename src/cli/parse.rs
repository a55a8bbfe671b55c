//! From words to a command.

use std::ffi::OsString;

use clap::{Args, Parser};

use super::tunnel::TunnelArgs;
use super::{Cli, Command, EksCommand, Get, IntoGet, TunnelCommand, WithTunnel, words};
use crate::error::{Error, Result};
use crate::secret::{Secret, redact};
use crate::system::Env;
use crate::tunnel::{TunnelOptions, supervisor};

/// `arguments` lacks the program's name. Help and the version come back as clap's errors too.
pub fn parse(arguments: Vec<OsString>) -> std::result::Result<Cli, clap::Error> {
    let arguments = words::command_first(arguments);
    let request = match &arguments[..] {
        [get, rest @ ..] if get == "get" => parse_request(rest, Command::Get),
        [token, rest @ ..] if token == "token" => parse_request(rest, Command::Token),
        [eks, get, rest @ ..] if eks == "eks" && get == "get-token" => {
            parse_request(rest, |args| Command::Eks(EksCommand::GetToken(args)))
        }
        words if words == supervisor::ARGUMENTS => {
            Some(Cli { command: Command::Tunnel(TunnelCommand::Supervise), verbose: false })
        }
        _ => None,
    };
    request.map_or_else(|| parse_in_full(arguments), Ok)
}

fn parse_in_full(arguments: Vec<OsString>) -> std::result::Result<Cli, clap::Error> {
    Cli::try_parse_from(std::iter::once("eks-token".into()).chain(arguments))
}

/// Reads a request for a token by that command's definitions alone, which spares a cache hit a
/// fifth of its instructions. Whatever they do not cover, such as help, `--verbose` or a mistake, gives `None`.
fn parse_request<A: Args>(
    arguments: &[OsString],
    wrap: fn(WithTunnel<A>) -> Command,
) -> Option<Cli> {
    // An entry with no tunnel does not pay for building those options.
    let request =
        match arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--tunnel")) {
            true => parse_alone(arguments)?,
            false => WithTunnel::none(parse_alone(arguments)?),
        };
    Some(Cli { command: wrap(request), verbose: false })
}

fn parse_alone<A: Args>(arguments: &[OsString]) -> Option<A> {
    let command = clap::Command::new("")
        .no_binary_name(true)
        .args_override_self(true)
        .disable_help_flag(true);
    A::from_arg_matches_mut(&mut A::augment_args(command).try_get_matches_from(arguments).ok()?)
        .ok()
}

/// The tunnel among an entry's arguments, if they describe one.
pub fn parse_tunnel(arguments: &[String]) -> Option<TunnelOptions> {
    let words = TunnelOptions::remove_from(&mut arguments.to_vec());
    let words: Vec<_> = words.into_iter().map(OsString::from).collect();
    (!words.is_empty()).then(|| parse_alone::<TunnelArgs>(&words))??.into_options().ok()?
}

/// What a kubeconfig's entry asks for, whichever tool's arguments it has.
pub fn parse_get(arguments: &[String], env: &Env) -> Result<Get> {
    let arguments: Vec<_> = arguments.iter().map(OsString::from).collect();
    match parse(arguments.clone()).map_err(|error| usage_error(&error, &arguments))?.command {
        Command::Get(args) => args.into_get(env),
        Command::Eks(EksCommand::GetToken(args)) => args.into_get(env),
        Command::Token(args) => args.into_get(env),
        _ => Err(Error::usage("these arguments do not ask for a token")
            .remedy("Begin them with get, eks get-token or token.")),
    }
}

/// clap quotes what it does not understand, and that may be a token in the wrong place.
pub fn usage_error(error: &clap::Error, arguments: &[OsString]) -> Error {
    let words = arguments.iter().filter_map(|argument| argument.to_str()?.rsplit('=').next());
    let tokens: Vec<_> = words
        .filter(|word| word.starts_with(crate::token::PREFIX) || word.starts_with("eyJ"))
        .map(Secret::new)
        .collect();
    let text = redact(&error.to_string(), &tokens.iter().collect::<Vec<_>>());
    let (message, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
    let remedy: Vec<_> = rest.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    Error::usage(message.trim_start_matches("error: ").trim_end()).remedy(remedy.join("\n"))
}
