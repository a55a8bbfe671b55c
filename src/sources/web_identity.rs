//! Trades an OIDC token for a role's session.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::Method;
use serde_json::Value;
use url::form_urlencoded;

use super::Io;
use super::fetch::Fetch;
use super::sts::{self, Sts};
use crate::error::{Error, Refusal, Result};
use crate::net::{self, Route};
use crate::plan::{OidcToken, SessionName, WebIdentity};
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

pub fn fetch_token(io: Io<'_>, source: &OidcToken) -> Result<Secret> {
    let net = &io.aws.net;
    let field = |name: &'static str| {
        move |json: &Value| json[name].as_str().filter(|token| !token.is_empty()).map(Secret::new)
    };
    match source {
        OidcToken::AtHand { token, .. } => Ok(token.clone()),
        OidcToken::Github { url, request_token } => {
            let bearer = format!("Bearer {}", request_token.expose());
            let request =
                net::request(Method::GET, url, &[("authorization", &bearer)], Vec::new())?;
            let remedy =
                "Check that the job has `permissions: id-token: write`, and is still running.";
            Fetch {
                who: "GitHub's token service",
                route: Route::Internet,
                secrets: &[request_token],
                passing: &[],
                remedy,
            }
            .json(net, &request, field("value"))
        }
        OidcToken::Entra { url, client_id, scope, assertion } => {
            let form = form_urlencoded::Serializer::new(String::new())
                .append_pair("grant_type", "client_credentials")
                .append_pair("client_id", client_id)
                .append_pair("scope", scope)
                .append_pair(
                    "client_assertion_type",
                    "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                )
                .append_pair("client_assertion", assertion.expose())
                .finish();
            let request = net::request(
                Method::POST,
                url,
                &[("content-type", "application/x-www-form-urlencoded")],
                form.into(),
            )?;
            let remedy = "Check --audience, and that the identity has a federated credential for this cluster and service account.";
            Fetch {
                who: "Microsoft Entra",
                route: Route::Internet,
                secrets: &[assertion],
                passing: &[],
                remedy,
            }
            .json(net, &request, field("access_token"))
        }
        OidcToken::AzureManaged { url, .. } => {
            let request = net::request(Method::GET, url, &[("metadata", "true")], Vec::new())?;
            let remedy = "Check --audience, and that a managed identity is assigned. AZURE_CLIENT_ID chooses among several.";
            Fetch {
                who: "Azure's identity service",
                route: Route::Direct,
                secrets: &[],
                passing: &[404, 410],
                remedy,
            }
            .json(net, &request, field("access_token"))
        }
    }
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
    error.remedy(format!(
        "The token has {claims}.\n\
         The role's trust policy must match all three, and IAM must have an OIDC provider for the issuer.{}",
        expired.unwrap_or_default()
    ))
}

/// What a token says of itself. Nothing here is verified, and none of it is secret.
#[derive(Debug, PartialEq, Eq)]
pub struct Claims {
    pub issuer: String,
    pub subject: String,
    pub audiences: Vec<String>,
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
            expires: claims["exp"].as_i64(),
        })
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
