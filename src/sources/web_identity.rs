//! Trades an OIDC token for a role's session.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value;

use super::Io;
use super::issuers::fetch_token;
use super::sts::{self, Sts};
use crate::error::{Error, Refusal, Result};
use crate::plan::{OidcToken, SessionName, Source, WebIdentity};
use crate::secret::{Keys, Secret, quote_safely};
use crate::system::clock::format_time;
use crate::token::host::StsHost;

pub fn exchange(io: Io<'_>, host: &StsHost, web: &WebIdentity) -> Result<Keys> {
    let aws = io.aws;
    let sts = Sts::new(aws, host, None);
    let session_name = match &web.session_name {
        SessionName::Fixed(name) => name.clone(),
        _ => sts::generated_session_name(aws),
    };
    let attempt = || {
        let token = fetch_token(io, &web.token)?;
        sts.assume_role_with_web_identity(web, &session_name, &token)
            .map_err(|error| explain(error, &token, aws.now()))
    };
    let can_fetch_anew = !matches!(web.token, OidcToken::AtHand { .. });
    let outcome = match attempt() {
        Err(error) if can_fetch_anew && error.refusal() == Some(Refusal::BadWebToken) => attempt(),
        outcome => outcome,
    };
    outcome.map_err(|error| {
        error.context(format_args!(
            "cannot assume {} with the token from {}",
            web.role_arn, web.token
        ))
    })
}

/// Whether the source is an OIDC token that has expired, and that we cannot replace.
pub fn is_spent(source: &Source, now: i64) -> bool {
    let Source::WebIdentity(WebIdentity { token: OidcToken::AtHand { token, .. }, .. }) = source
    else {
        return false;
    };
    Claims::of(token).and_then(|claims| claims.expires).is_some_and(|end| end <= now)
}

fn explain(error: Error, token: &Secret, now: i64) -> Error {
    if error.refusal().is_none() {
        return error;
    }
    let Some(claims) = Claims::of(token) else {
        return error.remedy("The token is not a JWT. Check what puts it there.");
    };
    let expired = claims
        .expires
        .filter(|&end| end <= now)
        .map(|end| format!("\nIt expired at {}: get a new one.", format_time(end)));
    let provider = match claims.is_googles() {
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

/// What a token says of itself. Nothing here is verified, and none of it is secret.
#[derive(Debug, PartialEq, Eq)]
pub struct Claims {
    pub issuer: String,
    pub subject: String,
    pub audiences: Vec<String>,
    /// The `azp` claim. If a token has one, IAM takes it for the audience.
    pub authorized_party: Option<String>,
    pub expires: Option<i64>,
}

impl Claims {
    pub fn of(token: &Secret) -> Option<Self> {
        let payload = BASE64_URL_SAFE_NO_PAD
            .decode(token.expose().split('.').nth(1)?.trim_end_matches('='))
            .ok()?;
        let claims = serde_json::from_slice(&payload).ok().filter(Value::is_object)?;
        let text = |claim: &Value| quote_safely(claim.as_str().unwrap_or_default(), &[]);
        let audiences =
            claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
        Some(Self {
            issuer: text(&claims["iss"]),
            subject: text(&claims["sub"]),
            audiences: audiences.iter().map(text).collect(),
            authorized_party: Some(text(&claims["azp"])).filter(|party| !party.is_empty()),
            expires: claims["exp"].as_i64(),
        })
    }

    /// IAM knows Google by itself, so it takes no OIDC provider for it.
    pub fn is_googles(&self) -> bool {
        self.issuer_name() == "accounts.google.com"
    }

    /// The issuer as IAM writes it in ARNs and condition keys.
    pub fn issuer_name(&self) -> &str {
        self.issuer.trim_start_matches("https://")
    }
}

impl fmt::Display for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "issuer {:?}, subject {:?} and audience {:?}",
            self.issuer,
            self.subject,
            self.audiences.join(", ")
        )
    }
}
