//! Reads and edits an entry's `args`. No other code looks for an option among them.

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

/// The arguments of eks-token, the AWS CLI or aws-iam-authenticator. An option is named by its long
/// form without the dashes, as in `role-arn`, and is found however it is spelled.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [String]);

/// One use of an option.
struct OptionUse<'a> {
    /// As it is written, such as `-r`.
    flag: &'a str,
    /// `None` if none of the three programs has it.
    name: Option<&'static str>,
    value: Option<&'a str>,
    /// The one or two words that it takes up.
    place: Range<usize>,
}

impl<'a> Arguments<'a> {
    /// The program whose way of asking for a token they follow.
    pub fn program_meant(self) -> Option<Program> {
        let words: Vec<_> =
            self.command_words().into_iter().map(|at| self.0[at].as_str()).collect();
        match words[..] {
            ["eks", "get-token", ..] => Some(Program::AwsCli),
            ["token", ..] => Some(Program::Authenticator),
            ["get", ..] => Some(Program::EksToken),
            _ => None,
        }
    }

    /// The positions of the command's one or two words.
    pub fn command_words(self) -> Vec<usize> {
        TOKEN_COMMANDS.command_words(self.0)
    }

    /// What eks-token would take them to ask for.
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

    /// Their tunnel, if they describe a sound one, whatever the other options are.
    pub fn tunnel(self) -> Option<TunnelOptions> {
        let [tunnel, port, tunnel_host, tunnel_account] =
            self.values(TunnelOptions::NAMES).map(|value| value.map(String::from));
        let tunnel_port = port?.parse().ok().filter(|&port| port > 0);
        TunnelOptions::parse(TunnelArgs { tunnel, tunnel_port, tunnel_host, tunnel_account })
            .ok()?
    }

    /// The value of each of these options. Of several uses, the last counts.
    pub fn values<const N: usize>(self, names: [&str; N]) -> [Option<&'a str>; N] {
        let options = self.options();
        names.map(|name| options.iter().rfind(|option| option.name == Some(name))?.value)
    }

    pub fn count(self, name: &str) -> usize {
        self.options().iter().filter(|option| option.name == Some(name)).count()
    }

    /// Each option as it is written, without its value.
    pub fn flags(self) -> impl Iterator<Item = &'a str> {
        self.options().into_iter().map(|option| option.flag)
    }

    /// These arguments with each option of `new` set: in its place if it is there, and else at the end.
    pub fn with(self, new: &[String]) -> Vec<String> {
        let mut words = self.0.to_vec();
        for option in Arguments(new).options() {
            let old = Arguments(&words).options().into_iter().rfind(|old| old.name == option.name);
            match old {
                Some(old) if old.value == option.value => {}
                Some(OptionUse { place, flag, .. })
                    if place.len() == 1 && flag.starts_with("--") =>
                {
                    words[place.start] = new[option.place].join("=");
                }
                Some(OptionUse { place, .. }) => {
                    drop(words.splice(place, new[option.place].to_vec()))
                }
                None => words.extend_from_slice(&new[option.place]),
            }
        }
        words
    }

    pub fn without(self, names: &[&str]) -> Vec<String> {
        let mut words = self.0.to_vec();
        for option in self.options().into_iter().rev() {
            if option.name.is_some_and(|name| names.contains(&name)) {
                words.drain(option.place);
            }
        }
        words
    }

    fn options(self) -> Vec<OptionUse<'a>> {
        let (mut options, mut words) = (Vec::new(), self.0.iter().enumerate());
        while let Some((at, word)) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                _ if !word.starts_with('-') => continue,
                Some((flag, value)) if flag.starts_with("--") => (flag, Some(value)),
                None if word.starts_with("--") => (word.as_str(), None),
                _ => {
                    let (flag, rest) = word.split_at_checked(2).unwrap_or((word, ""));
                    (flag, Some(rest.trim_start_matches('=')).filter(|it| !it.is_empty()))
                }
            };
            let definition = find_option(&DEFINITIONS, flag);
            let has_next = attached.is_none() && definition.is_some_and(takes_the_next_word);
            let next = has_next.then(|| words.next()).flatten();
            options.push(OptionUse {
                flag,
                name: definition.and_then(clap::Arg::get_long),
                value: attached.or(next.map(|(_, value)| value.as_str())),
                place: at..next.map_or(at, |(at, _)| at) + 1,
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
            assert_eq!(Arguments(&words(args)).program_meant(), want, "{args}");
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
        ] {
            assert_eq!(
                Arguments(&words(before)).with(&words("--sign-in auto --keyring")),
                words(after)
            );
        }
    }
}
