//! Which program an entry's arguments are meant for, and whether another would take them.

use super::program::Program;
use super::redact;
use crate::cli::{self, Get, Output};
use crate::system::Env;

/// The program whose way of asking for a token `args` follow. Flags may stand anywhere among the words.
pub fn program_meant(args: &[impl AsRef<str>]) -> Option<Program> {
    let args: Vec<&str> = args.iter().map(AsRef::as_ref).collect();
    let words: Vec<_> = cli::command_words(&args).into_iter().map(|at| args[at]).collect();
    match words[..] {
        ["eks", "get-token", ..] => Some(Program::AwsCli),
        ["token", ..] => Some(Program::Authenticator),
        ["get", ..] => Some(Program::EksToken),
        _ => None,
    }
}

/// Why `program` would refuse `args`, which follow its own way of asking or one that it imitates.
pub fn objection(program: Program, args: &[String], env: &Env) -> Option<String> {
    let get = match parse(args, env) {
        Ok(get) => get,
        Err(why) => return Some(why),
    };
    let is_known = |flag: &str| match program {
        Program::EksToken => true,
        Program::AwsCli => AWS_CLI_FLAGS.split(' ').any(|known| known.starts_with(flag)),
        Program::Authenticator => AUTHENTICATOR_FLAGS.split(' ').any(|known| known == flag),
    };
    if let Some(flag) = flags(args).find(|flag| !is_known(flag)) {
        return Some(format!("it has no option {flag}"));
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

/// What the AWS CLI's or aws-iam-authenticator's arguments ask of eks-token, or why it could not stand in.
pub fn converted(args: &[String], env: &Env) -> Result<Get, String> {
    let is_role = |flag: &&str| *flag == "-r" || (flag.len() > 3 && "--role-arn".starts_with(flag));
    if flags(args).filter(is_role).count() > 1 {
        return Err(
            "it names several roles, of which only the last is used today; eks-token would assume each in turn"
                .into(),
        );
    }
    parse(args, env).map_err(|why| format!("eks-token would refuse its arguments: {why}"))
}

fn parse(args: &[String], env: &Env) -> Result<Get, String> {
    cli::parse_get(args, env).map_err(|error| redact::words(&error.message()))
}

/// The names of the flags in `args`, without their values.
fn flags(args: &[String]) -> impl Iterator<Item = &str> {
    args.iter().filter_map(|arg| match arg.starts_with("--") {
        true => arg.split('=').next(),
        false => arg.get(..2).filter(|_| arg.starts_with('-')),
    })
}

/// The AWS CLI takes each by any unique beginning.
const AWS_CLI_FLAGS: &str = "--cluster-name --cluster-id --role-arn --region --profile --output --query \
    --endpoint-url --ca-bundle --color --cli-read-timeout --cli-connect-timeout --cli-binary-format \
    --cli-error-format --debug --no-paginate --no-cli-pager --no-cli-auto-prompt";
const AUTHENTICATOR_FLAGS: &str = "-i --cluster-id -r --role -e --external-id -s --session-name --region \
    --token-only --forward-session-name --cache -v --log-verbosity -l --log-format --feature-gates";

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
            assert_eq!(program_meant(&args.split_whitespace().collect::<Vec<_>>()), want, "{args}");
        }
    }
}
