//! What an exec entry's command line does, as far as its words show.

use super::entries::Exec;
use super::merged::Selection;
use super::program::{Program, same_file};
use super::redact;
use crate::cli::{self, Get, Output};
use crate::error::{Error, Kind, Result};
use crate::system::{Env, shell};
use crate::token::host::region_of_server;

/// An entry's request for a token.
pub struct Invocation {
    pub get: Get,
    /// The environment that the plugin gets.
    pub env: Env,
}

impl Invocation {
    pub fn of(selection: &Selection<'_>, inherited: &Env) -> Result<Self> {
        let Selection { cluster, user, .. } = selection;
        let place = format!("the user {} ({})", user.name, user.origin);
        let exec = user.exec.as_ref().filter(|exec| Self::is_direct(exec)).ok_or_else(|| {
            Error::config(format!(
                "{place} does not run eks-token, aws or aws-iam-authenticator directly"
            ))
            .remedy("Pass --profile and the other identity options instead.")
        })?;
        let env = exec.environment(inherited);
        let mut get = cli::parse_get(&exec.args, &env)
            .map_err(|error| Error { kind: Kind::Config, ..error }.context(place))?;
        get.options.server_region = cluster
            .server
            .as_deref()
            .filter(|_| exec.provide_cluster_info)
            .and_then(region_of_server);
        Ok(Self { get, env })
    }

    /// Whether the entry runs eks-token, under any name, or a peer, with no wrapper around it.
    pub fn is_direct(exec: &Exec) -> bool {
        Program::named_by(&exec.command).is_some()
            || std::env::current_exe().is_ok_and(|own| same_file(&own, &exec.program))
    }
}

/// The program whose way of asking for a token `args` follow. Flags may stand anywhere among the words.
pub fn dialect(args: &[impl AsRef<str>]) -> Option<Program> {
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    let words: Vec<_> = cli::command_words(&args).into_iter().map(|at| args[at]).collect();
    match words[..] {
        ["eks", "get-token", ..] => Some(Program::AwsCli),
        ["token", ..] => Some(Program::Authenticator),
        ["get", ..] => Some(Program::EksToken),
        _ => None,
    }
}

/// Why `program` would not take an entry's arguments, which are in a dialect that it speaks.
pub fn objection(program: Program, exec: &Exec, env: &Env) -> Option<String> {
    let get = match cli::parse_get(&exec.args, &exec.environment(env)) {
        Ok(get) => get,
        Err(error) => return Some(redact::words(&error.message)),
    };
    let is_known = |flag: &str| match program {
        Program::EksToken => true,
        Program::AwsCli => AWS_CLI_FLAGS.split(' ').any(|known| known.starts_with(flag)),
        Program::Authenticator => AUTHENTICATOR_FLAGS.split(' ').any(|known| known == flag),
    };
    let mut flags = exec.args.iter().filter_map(|arg| match arg.starts_with("--") {
        true => arg.split('=').next(),
        false => arg.get(..2).filter(|_| arg.starts_with('-')),
    });
    if let Some(flag) = flags.find(|flag| !is_known(flag)) {
        return Some(format!("it has no {flag}"));
    }
    match (program, get.output) {
        (Program::EksToken, _) => None,
        _ if get.options.role_arns.len() > 1 => Some("it cannot assume a chain of roles".into()),
        (Program::AwsCli, Output::Token | Output::Header | Output::External) => {
            Some(format!("it has no --output {:?}", get.output).to_lowercase())
        }
        _ => None,
    }
}

/// It takes each by any unique beginning.
const AWS_CLI_FLAGS: &str = "--cluster-name --cluster-id --role-arn --region --profile --output --query \
    --endpoint-url --ca-bundle --color --cli-read-timeout --cli-connect-timeout --cli-binary-format \
    --cli-error-format --debug --no-paginate --no-cli-pager --no-cli-auto-prompt";
const AUTHENTICATOR_FLAGS: &str = "-i --cluster-id -r --role -e --external-id -s --session-name --region \
    --token-only --forward-session-name --cache -v --log-verbosity -l --log-format --feature-gates";

/// For an entry that runs a peer through another program, such as `aws-vault exec … -- aws` or `sh -c`: its command
/// line with `replacement` in the peer's place, and secrets masked.
pub fn unwrapped(exec: &Exec, replacement: &str) -> Option<String> {
    let mut words = exec.args.clone();
    if let Some(at) = find_peer(&exec.args) {
        words[at] = replacement.to_owned();
    } else {
        words.iter_mut().find_map(|script| {
            let pieces: Vec<_> = script.split_whitespace().collect();
            let at = find_peer(&pieces)?;
            let start = pieces[at].as_ptr().addr() - script.as_ptr().addr();
            script.replace_range(start..start + pieces[at].len(), &shell::quote(replacement));
            Some(())
        })?;
    }
    words.insert(0, exec.command.clone());
    Some(redact::words(&shell::command_line(&[], &words)))
}

fn find_peer(words: &[impl AsRef<str>]) -> Option<usize> {
    (0..words.len()).find(|&at| {
        let peer = Program::peer_named_by(words[at].as_ref());
        peer.is_some() && peer == dialect(&words[at + 1..words.len().min(at + MAX_LEADING_WORDS)])
    })
}

/// More than any real flags before a subcommand; it keeps the search linear.
const MAX_LEADING_WORDS: usize = 40;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dialect_is_told_by_subcommands_and_not_by_values() {
        for (args, want) in [
            ("--region eu-west-1 eks get-token --cluster-name token", Some(Program::AwsCli)),
            ("--debug eks --profile=get get-token", Some(Program::AwsCli)),
            ("--profile eks token -i get-token", Some(Program::Authenticator)),
            ("get --profile eks --cluster-name get-token", Some(Program::EksToken)),
            ("sts get-caller-identity", None),
            ("", None),
        ] {
            assert_eq!(dialect(&args.split_whitespace().collect::<Vec<_>>()), want, "{args}");
        }
    }
}
