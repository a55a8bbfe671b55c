//! `verify`: checks a token as a cluster would. Unlike a cluster, it says why a token is refused.

use std::io::{self, IsTerminal};

use crate::auth::arguments::FolderArgs;
use crate::auth::identity;
use crate::auth::sessions::aws_client;
use crate::auth::sources::replay;
use crate::auth::token::decode::decode;
use crate::auth::token::{ACCEPTED_FOR, PREFIX, size_warning};
use crate::cli::{Format, VerifyArgs};
use crate::error::{Error, Kind, Refusal, Result};
use crate::system::clock::{format_span, format_time};
use crate::system::files::{self, MIB};
use crate::system::{System, text};

pub fn run(args: VerifyArgs, system: &System) -> Result<()> {
    let input = args.token.map_or_else(read_stdin, Ok)?;
    let token = decode(token_in(&input), system.clock.now()).map_err(|rule| {
        Error::other(format!("a cluster would refuse this token: {rule}"))
            .remedy("Get another with: eks-token get --cluster-name NAME --output token")
    })?;

    if let Some(warning) = size_warning(token_in(&input)) {
        system.log.warn_if_terminal(format_args!("{warning}"));
    }

    let now = system.clock.now();
    let when = |time: i64| match args.output {
        Format::Json => format_time(time),
        Format::Text if time > now => format!("in {}", format_span(time - now)),
        Format::Text => format!("{} ago", format_span(now - time)),
    };
    let mut facts = vec![
        ("stsHost", "STS host", token.host.name.clone()),
        ("signed", "Signed", when(token.signed_at)),
        ("acceptedUntil", "Expires", when(token.signed_at + ACCEPTED_FOR)),
    ];
    if args.offline {
        facts.push((
            "notChecked",
            "Not checked",
            "the signature, and with it the cluster and the identity".into(),
        ));
    } else {
        let settings = identity::network_settings(&Default::default(), &system.env)?;
        let aws = aws_client(system, &settings, &FolderArgs::default().into_options(&system.env));
        let identity = replay::identify(&aws, &token, &args.cluster_id)
            .map_err(|error| explain(error, &args.cluster_id))?;
        facts.extend([
            ("arn", "AWS identity", identity.arn.clone()),
            ("iamArn", "In aws-auth", identity.iam_arn()),
        ]);
    }
    super::print_facts(args.output, &facts)
}

fn read_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        return Err(Error::usage("no token is given").remedy("Pipe it in, or pass --token."));
    }
    let bytes = files::read_stream(io::stdin(), MIB);
    bytes
        .map(text::decode)
        .map_err(|cause| Error::other(format!("cannot read the token from stdin: {cause}")))
}

/// Extracts the token from `input`, which may be in any of the output formats of `get`.
fn token_in(input: &str) -> &str {
    let mut words = input.split(|c| text::is_blank(c) || c == '"' || c == '\'');
    words.find(|word| word.starts_with(PREFIX)).unwrap_or(text::trim(input))
}

fn explain(error: Error, cluster: &str) -> Error {
    if error.refusal().is_none() {
        return error;
    }
    let remedy = match error.refusal() == Some(Refusal::BadSignature) {
        true => format!(
            "It was signed for another cluster than {cluster}, with a wrong secret key, or by a wrong clock."
        ),
        false => {
            "The credentials that signed it no longer work. Get a token with --refresh.".into()
        }
    };
    error.with_kind(Kind::Other).context("a cluster would refuse this token").remedy(remedy)
}
