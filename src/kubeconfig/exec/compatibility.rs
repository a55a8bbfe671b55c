//! Checks whether arguments that were written for one of eks-token, the AWS CLI and
//! aws-iam-authenticator would also work with another of them.

use super::Arguments;
use crate::auth::arguments::{Output, TokenRequest};
use crate::kubeconfig::program::Program;
use crate::kubeconfig::redact;
use crate::system::Env;

/// Returns the reason why `program` would refuse `args`, or `None` if it would accept them. `args`
/// must use a subcommand that `program` has, such as `eks get-token` for the AWS CLI.
pub fn why_refused(program: Program, args: &[String], env: &Env) -> Option<String> {
    let request = match parse(args, env) {
        Ok(request) => request,
        Err(why) => return Some(why),
    };
    let is_known = |flag: &str| match program {
        Program::EksToken => true,
        Program::AwsCli => AWS_CLI_FLAGS.split(' ').any(|known| known.starts_with(flag)),
        Program::Authenticator => AUTHENTICATOR_FLAGS.split(' ').any(|known| known == flag),
    };
    if let Some(flag) = Arguments(args).flags().find(|flag| !is_known(flag)) {
        return Some(format!("it has no option {flag}"));
    }
    match (program, request.output) {
        (Program::EksToken, _) => None,
        _ if request.options.role_arns.len() > 1 => {
            Some("it cannot assume a chain of roles".into())
        }
        (Program::AwsCli, Output::Token | Output::Header | Output::External) => {
            Some(format!("it has no --output {:?}", request.output).to_lowercase())
        }
        _ => None,
    }
}

/// Parses arguments of the AWS CLI or aws-iam-authenticator as eks-token would after `convert`. The
/// error says why eks-token cannot replace that program.
pub fn converted(args: &[String], env: &Env) -> Result<TokenRequest, String> {
    if Arguments(args).count("role-arn") > 1 {
        return Err(
            "it names several roles, of which only the last is used today; eks-token would assume each in turn"
                .into(),
        );
    }
    parse(args, env).map_err(|why| format!("eks-token would refuse its arguments: {why}"))
}

fn parse(args: &[String], env: &Env) -> Result<TokenRequest, String> {
    let request = Arguments(args).request(env).map(|(request, _)| request);
    request.map_err(|error| redact::words(&error.message()))
}

/// The options of `aws eks get-token`. The AWS CLI also accepts any unique prefix of each.
const AWS_CLI_FLAGS: &str = "--cluster-name --cluster-id --role-arn --region --profile --output --query \
    --endpoint-url --ca-bundle --color --cli-read-timeout --cli-connect-timeout --cli-binary-format \
    --cli-error-format --debug --no-paginate --no-cli-pager --no-cli-auto-prompt";
const AUTHENTICATOR_FLAGS: &str = "-i --cluster-id -r --role -e --external-id -s --session-name --region \
    --token-only --forward-session-name --cache -v --log-verbosity -l --log-format --feature-gates";
