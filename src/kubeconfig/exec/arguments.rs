//! Reads and edits the `args` of an `exec` section. Code that needs the value of an option goes
//! through this module, which knows every way to spell one.

use std::ffi::OsString;
use std::ops::Range;
use std::sync::LazyLock;

use crate::auth::arguments::{
    TOKEN_COMMANDS, TokenCommand, TokenRequest, TunnelArgs, find_option, takes_the_next_word,
    usage_error,
};
use crate::error::{Error, Result};
use crate::kubeconfig::program::Program;
use crate::system::Env;
use crate::tunnel::{Tunnel, TunnelOptions};

static DEFINITIONS: LazyLock<clap::Command> = LazyLock::new(|| TOKEN_COMMANDS.built_definitions());

/// The arguments of eks-token, the AWS CLI or aws-iam-authenticator.
///
/// Methods take an option's long name without the dashes, such as `role-arn`. They also match its
/// aliases, its short form and its abbreviations.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [String]);

/// One occurrence of an option in the arguments.
struct OptionUse<'a> {
    /// The flag as it is written, such as `-r`.
    flag: &'a str,
    /// The option's long name, or `None` if eks-token, the AWS CLI and aws-iam-authenticator all
    /// lack it.
    name: Option<&'static str>,
    value: Option<&'a str>,
    /// Whether the option needs a value, but is the last argument.
    lacks_value: bool,
    /// The positions of the one or two arguments that hold the flag and its value.
    positions: Range<usize>,
}

impl<'a> Arguments<'a> {
    /// Returns the program that the arguments were written for, judged by their subcommand.
    pub fn intended_program(self) -> Option<Program> {
        let words: Vec<_> =
            self.command_words().into_iter().map(|at| self.0[at].as_str()).collect();
        match words[..] {
            ["eks", "get-token", ..] => Some(Program::AwsCli),
            ["token", ..] => Some(Program::Authenticator),
            ["get", ..] => Some(Program::EksToken),
            _ => None,
        }
    }

    /// Returns the positions of the subcommand's one or two words, such as `eks` and `get-token`.
    pub fn command_words(self) -> Vec<usize> {
        TOKEN_COMMANDS.command_words(self.0)
    }

    /// Parses the arguments as eks-token would if it were run with them.
    pub fn request(self, env: &Env) -> Result<(TokenRequest, Option<Tunnel>)> {
        let words = TOKEN_COMMANDS.command_first(self.0.iter().map(OsString::from).collect());
        let parsed = TokenCommand::parse(&words).ok_or_else(|| {
            Error::usage("these arguments do not ask for a token")
                .remedy("Begin them with get, eks get-token or token.")
        })?;
        let request =
            parsed.map_err(|error| usage_error(&error, &words))?.args.into_request(env)?;
        let tunnel = Tunnel::of_request(&request)?;
        Ok((request, tunnel))
    }

    /// Returns the tunnel options if they are complete and valid. Other options are not checked.
    pub fn tunnel(self) -> Option<TunnelOptions> {
        let [tunnel, port, tunnel_host, tunnel_account] =
            self.values(TunnelOptions::NAMES).map(|value| value.map(String::from));
        let tunnel_port = port?.parse().ok().filter(|&port| port > 0);
        TunnelOptions::parse(TunnelArgs { tunnel, tunnel_port, tunnel_host, tunnel_account })
            .ok()?
    }

    /// Returns the value of each named option. If an option is repeated, its last value wins.
    pub fn values<const N: usize>(self, names: [&str; N]) -> [Option<&'a str>; N] {
        let options = self.options();
        names.map(|name| options.iter().rfind(|option| option.name == Some(name))?.value)
    }

    /// Returns the name and the value of each known option, in order. A switch has no value.
    pub fn pairs(self) -> impl Iterator<Item = (&'static str, Option<&'a str>)> {
        self.options().into_iter().filter_map(|option| Some((option.name?, option.value)))
    }

    pub fn count(self, name: &str) -> usize {
        self.options().iter().filter(|option| option.name == Some(name)).count()
    }

    /// Returns each flag as it is written, without its value.
    pub fn flags(self) -> impl Iterator<Item = &'a str> {
        self.options().into_iter().map(|option| option.flag)
    }

    /// Returns a copy with every option of `new` set. An option that is already present is replaced
    /// in place, and any other is appended.
    pub fn with(self, new: &[String]) -> Vec<String> {
        let mut words = self.0.to_vec();
        for option in Arguments(new).options() {
            let old = Arguments(&words).options().into_iter().rfind(|old| old.name == option.name);
            match old {
                Some(old) if old.value == option.value => {}
                Some(OptionUse { positions, flag, .. })
                    if positions.len() == 1 && flag.starts_with("--") =>
                {
                    words[positions.start] = new[option.positions].join("=");
                }
                Some(OptionUse { positions, .. }) => {
                    drop(words.splice(positions, new[option.positions].to_vec()))
                }
                None => {
                    let end = Arguments(&words).end_of_complete_options();
                    words.splice(end..end, new[option.positions].to_vec());
                }
            }
        }
        words
    }

    /// Returns where to add an option. That is before a last option that lacks its value, which
    /// would otherwise take the new flag as its value.
    fn end_of_complete_options(self) -> usize {
        let incomplete = self.options().pop().filter(|last| last.lacks_value);
        incomplete.map_or(self.0.len(), |last| last.positions.start)
    }

    /// Returns a copy without the named options and their values.
    pub fn without(self, names: &[&str]) -> Vec<String> {
        let mut words = self.0.to_vec();
        for option in self.options().into_iter().rev() {
            if option.name.is_some_and(|name| names.contains(&name)) {
                words.drain(option.positions);
            }
        }
        words
    }

    fn options(self) -> Vec<OptionUse<'a>> {
        let (mut options, mut words) = (Vec::new(), self.0.iter().enumerate());
        while let Some((at, word)) = words.next() {
            let (flag, attached_value) = match word.split_once('=') {
                _ if !word.starts_with('-') => continue,
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
                None if word.starts_with("--") => (word.as_str(), None),
                _ => {
                    let (flag, rest) = word.split_at_checked(2).unwrap_or((word, ""));
                    (flag, Some(rest.trim_start_matches('=')).filter(|it| !it.is_empty()))
                }
            };
            let definition = find_option(&DEFINITIONS, flag);
            let takes_next_word =
                attached_value.is_none() && definition.is_some_and(takes_the_next_word);
            let next = takes_next_word.then(|| words.next()).flatten();
            options.push(OptionUse {
                flag,
                name: definition.and_then(clap::Arg::get_long),
                value: attached_value.or(next.map(|(_, value)| value.as_str())),
                lacks_value: takes_next_word && next.is_none(),
                positions: at..next.map_or(at, |(at, _)| at) + 1,
            });
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(Into::into).collect()
    }

    #[test]
    fn the_program_is_told_by_subcommands_and_not_by_values() {
        for (args, want) in [
            ("--region eu-west-1 eks get-token --cluster-name token", Some(Program::AwsCli)),
            ("--debug eks --profile=get get-token", Some(Program::AwsCli)),
            ("--profile eks token -i get-token", Some(Program::Authenticator)),
            ("get --profile eks --cluster-name get-token", Some(Program::EksToken)),
            ("sts get-caller-identity", None),
            ("", None),
        ] {
            assert_eq!(Arguments(&words(args)).intended_program(), want, "{args}");
        }
    }

    #[test]
    fn an_option_is_found_however_it_is_spelled() {
        for args in
            ["--role-arn a", "--role-arn=a", "--role a", "--role-a a", "-r a", "-ra", "-r b -r=a"]
        {
            let args = words(&format!("get --keyring {args} --region r"));
            assert_eq!(Arguments(&args).values(["role-arn"]), [Some("a")], "{args:?}");
            assert_eq!(Arguments(&args).without(&["role-arn"]), words("get --keyring --region r"));
        }
    }

    #[test]
    fn an_option_is_set_in_its_place_and_its_spelling() {
        for (before, after) in [
            ("get --region r", "get --region r --sign-in auto --keyring"),
            ("get --sign-in ask --keyring -r a", "get --sign-in auto --keyring -r a"),
            ("get --keyring --sign-in=ask", "get --keyring --sign-in=auto"),
            ("get --region r -i", "get --region r --sign-in auto --keyring -i"),
        ] {
            assert_eq!(
                Arguments(&words(before)).with(&words("--sign-in auto --keyring")),
                words(after)
            );
        }
    }
}
