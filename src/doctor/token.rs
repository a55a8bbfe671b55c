//! The `token` step: the checks that a cluster makes, and keeps to itself.

use super::{Finding, Report, Step};
use crate::cache::Name;
use crate::error::{Error, Kind, Result};
use crate::sessions::{Session, Sessions};
use crate::sources::replay;
use crate::token::decode::decode;
use crate::token::{self, MAX_BYTES, SHRINKING_ADVICE, Token};

/// Gives a token that STS accepts. It is signed by AWS's clock, so that a wrong one does not hide later faults.
pub fn check(
    sessions: &Sessions<'_>,
    session: &Session,
    cluster: &str,
    report: &mut Report,
) -> Option<Token> {
    let (Sessions { system, plan, cache, .. }, aws) = (sessions, sessions.aws());
    let name = Name::token(plan, cluster);
    let cached = cache.get::<Token>(name).map(|entry| verify(sessions, &entry.value, cluster));
    if cached.is_some_and(|outcome| outcome.is_err_and(|error| error.kind() == Kind::Refused)) {
        cache.remove(name);
        report.add(
            Step::Token,
            Finding::warning("the cached token was dead, and is now dropped").fix("Try again."),
        );
    }

    let host = session.sts_host(plan);
    let token = token::presign(
        &session.keys,
        cluster,
        &host,
        system.clock.now(),
        aws.offset().unwrap_or(0),
    );
    match token.and_then(|token| verify(sessions, &token, cluster).map(|()| token)) {
        Ok(token) => {
            let size = token.value.expose().len();
            report.add(
                Step::Token,
                Finding::ok(format!(
                    "{} accepts it, and it has {size} of {MAX_BYTES} bytes",
                    host.name
                )),
            );
            Some(token)
        }
        Err(error) => {
            report.add(Step::Token, error.context("a cluster would refuse the token").into());
            None
        }
    }
}

fn verify(sessions: &Sessions<'_>, token: &Token, cluster: &str) -> Result<()> {
    let token = token.value.expose();
    let decoded =
        decode(token, sessions.aws().now()).map_err(|rule| match token.len() > MAX_BYTES {
            true => Error::other(rule).remedy(SHRINKING_ADVICE),
            false => Error::new(Kind::Refused, rule),
        })?;
    replay::identify(&sessions.aws().anew(), &decoded, cluster).map(drop)
}
