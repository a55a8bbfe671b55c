//! The trust policy statement that a refused web identity lacks.

use serde_json::{Value, json};

use crate::error::{Error, Kind, Refusal};
use crate::plan::Source;
use crate::sessions::Sessions;
use crate::sources::web_identity::{Claims, fetch_token};

/// Adds the statement to `refusal` if it is the exchange that was refused, and not a later hop.
pub fn with_statement(refusal: Error, sessions: &Sessions<'_>) -> Error {
    let Source::WebIdentity(web) = &sessions.plan.source else { return refusal };
    let exchange_fails =
        || sessions.source_session().is_err_and(|error| error.kind() == Kind::Refused);
    if !matches!(refusal.refusal(), Some(Refusal::Denied | Refusal::BadWebToken))
        || !(sessions.plan.hops.is_empty() || exchange_fails())
    {
        return refusal;
    }
    let claims = fetch_token(sessions.io(), &web.token).ok().and_then(|token| Claims::of(&token));
    let Some(claims) = claims else { return refusal };
    let remedy = format!(
        "{}\nThis statement in the trust policy of {} would accept exactly this token:\n{:#}",
        refusal.advice().unwrap_or_default(),
        web.role_arn,
        statement(&web.role_arn, &claims)
    );
    refusal.remedy(remedy)
}

fn statement(role_arn: &str, claims: &Claims) -> Value {
    let account_arn = role_arn.split_once(":role/").map_or(role_arn, |(front, _)| front);
    let issuer = claims.issuer.trim_start_matches("https://");
    let audience = match &claims.audiences[..] {
        [only] => json!(only),
        several => json!(several),
    };
    json!({
        "Effect": "Allow",
        "Principal": {"Federated": format!("{account_arn}:oidc-provider/{issuer}")},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": {format!("{issuer}:aud"): audience, format!("{issuer}:sub"): claims.subject}},
    })
}
