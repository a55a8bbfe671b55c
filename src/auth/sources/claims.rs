//! Reads the claims of a JWT.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value;

use crate::auth::identity::Digest;
use crate::system::secret::{Secret, quote_safely};

/// The claims of an OIDC token. The signature is not verified, and none of these values is secret.
#[derive(Debug, PartialEq, Eq)]
pub struct Claims {
    pub issuer: String,
    pub subject: String,
    pub audiences: Vec<String>,
    /// The `azp` claim. If a token has one, IAM uses it as the audience instead of `aud`.
    pub authorized_party: Option<String>,
    pub expires: Option<i64>,
}

impl Claims {
    /// Returns `None` unless the token's second part is a base64url-encoded JSON object.
    pub fn of(token: &Secret) -> Option<Self> {
        let claims = payload(token)?;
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

    /// A digest that identifies the token's holder, and stays the same when the token is reissued.
    ///
    /// It covers the claims that IAM matches on, and those that become session tags and the source
    /// identity. If the token has no subject, the whole token is hashed, so that it matches no
    /// other token.
    pub fn holder(token: &Secret) -> Digest {
        let mut digest = Digest::builder("holder of a token");
        match payload(token).filter(|claims| claims["sub"].is_string()) {
            Some(claims) => {
                let all = claims.as_object().into_iter().flatten();
                let aws_claims =
                    all.filter(|(name, _)| name.starts_with("https://aws.amazon.com/"));
                digest.add_list(&["iss", "sub", "aud", "azp"].map(|it| claims[it].to_string()));
                aws_claims.fold(&mut digest, |digest, (name, value)| {
                    digest.add(name).add(value.to_string())
                })
            }
            None => digest.add(token.expose()),
        }
        .finish()
    }

    /// Whether Google issued the token. IAM has built-in support for Google, so the account needs
    /// no OIDC provider for it.
    pub fn is_from_google(&self) -> bool {
        self.issuer_name() == "accounts.google.com"
    }

    /// The issuer without `https://`, which is how IAM writes it in ARNs and condition keys.
    pub fn issuer_name(&self) -> &str {
        self.issuer.trim_start_matches("https://")
    }
}

fn payload(token: &Secret) -> Option<Value> {
    let encoded = token.expose().split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?)
        .ok()
        .filter(Value::is_object)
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
