//! The `token` step: repeats the checks that a cluster makes on a token, since the cluster does not
//! tell the client which one failed.

use super::{Check, Finding, Report, ServerAnswer, Status};
use crate::auth::cache::EntryName;
use crate::auth::sessions::{self, IdentityContext, Session, SessionChain};
use crate::auth::sources::replay;
use crate::auth::token::decode::decode;
use crate::auth::token::{self, SHRINKING_ADVICE, Token};
use crate::error::{Error, Kind, Result};

/// Signs a new token and returns it if STS accepts it. The token is signed with AWS's time, so that
/// a wrong local clock does not hide later faults. A cached token that STS refuses is removed
/// first.
pub fn check(
    chain: &SessionChain<'_>,
    session: &Session,
    cluster: &str,
    report: &mut Report,
) -> Option<Token> {
    let IdentityContext { system, identity, cache, .. } = *chain.context;
    let is_refused = |name: &EntryName| {
        let cached = cache.get::<Token>(*name).map(|entry| verify(chain, &entry.value, cluster));
        cached.is_some_and(|outcome| outcome.is_err_and(|error| error.kind() == Kind::Refused))
    };
    if let Some(name) =
        sessions::token::cache_name(chain, cluster).ok().flatten().filter(is_refused)
    {
        cache.remove(name);
        let message = "AWS no longer accepted the cached token, so doctor has removed it.";
        report
            .add(Check::Token, Finding::warning(message).fix("Try your command again.").symptom());
    }

    let (host, offset) = (session.sts_host(identity), chain.context.aws().offset().unwrap_or(0));
    let token = token::presign(&session.keys, cluster, &host, system.clock.now(), offset)
        .and_then(|token| verify(chain, &token, cluster).map(|()| token));
    report.add(
        Check::Token,
        match &token {
            Ok(_) => Finding::ok(format!("{} accepts the token.", host.name)),
            Err(error) if error.kind() == Kind::Network => {
                error.clone().context("cannot check the token").into()
            }
            Err(error) => error.clone().context("a cluster would refuse the token").into(),
        },
    );
    token.ok()
}

/// Returns a finding if the token is unusually large and the cluster has not accepted it. Only the
/// cluster knows its limit, so the size is blamed for a refusal only if `access`, the finding of
/// the `access` step, is itself a guess.
pub fn check_size(token: &Token, answer: &ServerAnswer, access: &Finding) -> Option<Finding> {
    let size = token::excess_size(token.value.expose())?;
    let finding = match answer {
        ServerAnswer::Accepted(..) => return None,
        ServerAnswer::Refused if access.is_guess => Finding::fault(format!(
            "The cluster refuses the token, most likely for its size: {size}."
        )),
        _ => Finding::new(Status::Warning, format!("The token is large: {size}.")),
    };
    Some(finding.fix(SHRINKING_ADVICE))
}

fn verify(chain: &SessionChain<'_>, token: &Token, cluster: &str) -> Result<()> {
    let decoded = decode(token.value.expose(), chain.context.aws().now());
    let decoded = decoded.map_err(|rule| Error::new(Kind::Refused, rule))?;
    replay::identify(&chain.context.aws().with_new_deadline(), &decoded, cluster).map(drop)
}
