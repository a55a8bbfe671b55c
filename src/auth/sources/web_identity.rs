//! Exchanges an OIDC token for a role session with `AssumeRoleWithWebIdentity`.

use super::SourceContext;
pub use super::claims::Claims;
use super::role_wait::until_assumable;
use super::sts::{self, Sts};
use crate::auth::identity::{
    MAX_CHAINED_SESSION_SECONDS, OidcToken, SessionName, Source, WebIdentity,
};
use crate::auth::token::host::StsHost;
use crate::error::{Error, Refusal, Result};
use crate::system::clock::format_time;
use crate::system::secret::{AccessKeys, Secret};

/// Assumes the role with the OIDC token that `token` returns. If STS rejects that token, `token` is
/// called once more for a new one. A token that was read from a file or a variable is not retried,
/// because the result would be the same.
pub fn exchange(
    io: SourceContext<'_>,
    host: &StsHost,
    web: &WebIdentity,
    token: impl Fn() -> Result<Secret>,
) -> Result<AccessKeys> {
    let aws = io.aws;
    let sts = Sts::new(aws, host, None);
    let session_name = match &web.session_name {
        SessionName::Fixed(name) => name.clone(),
        _ => sts::generated_session_name(aws),
    };
    let attempt = || {
        let token = token()?;
        let assume = || sts.assume_role_with_web_identity(web, &session_name, &token);
        until_assumable(io, &web.role_arn, assume)
            .map_err(|error| explain(error, web, &token, aws.now()))
    };
    let can_fetch_new_token = !matches!(web.token, OidcToken::Provided { .. });
    let outcome = match attempt() {
        Err(error) if can_fetch_new_token && error.refusal() == Some(Refusal::BadWebToken) => {
            attempt()
        }
        outcome => outcome,
    };
    outcome.map_err(|error| cannot_assume(error, web))
}

/// Adds the role and the origin of the OIDC token to the error's message.
pub fn cannot_assume(error: Error, web: &WebIdentity) -> Error {
    error.context(format_args!("cannot assume {} with the token from {}", web.role_arn, web.token))
}

/// Whether the source is an expired OIDC token that was read from a file or a variable, so that
/// eks-token cannot fetch a new one.
pub fn has_expired_token(source: &Source, now: i64) -> bool {
    let Source::WebIdentity(WebIdentity { token: OidcToken::Provided { token, .. }, .. }) = source
    else {
        return false;
    };
    Claims::of(token).and_then(|claims| claims.expires).is_some_and(|end| end <= now)
}

fn explain(error: Error, web: &WebIdentity, token: &Secret, now: i64) -> Error {
    match error.refusal() {
        Some(Refusal::Denied | Refusal::BadWebToken) => {}
        Some(Refusal::InvalidParameter) if web.duration > Some(MAX_CHAINED_SESSION_SECONDS) => {
            return error.remedy(
                "Lower --duration, or raise the role's maximum session duration, which is an hour by default.",
            );
        }
        _ => return error,
    }
    let Some(claims) = Claims::of(token) else {
        return error.remedy("The token is not a JWT. Check what puts it there.");
    };
    let expired = claims
        .expires
        .filter(|&end| end <= now)
        .map(|end| format!("\nIt expired at {}: get a new one.", format_time(end)));
    let provider = match claims.is_from_google() {
        true => "",
        false => ", and IAM must have an OIDC provider for the issuer",
    };
    let party = claims
        .authorized_party
        .as_ref()
        .map(|party| format!("\nIAM takes the token's azp claim, {party:?}, for its audience."));
    error.remedy(format!(
        "The token has {claims}.\nThe role's trust policy must match all three{provider}.{}{}",
        party.unwrap_or_default(),
        expired.unwrap_or_default()
    ))
}
