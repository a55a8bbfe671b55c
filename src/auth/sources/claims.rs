//! Reads the claims of a JWT.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value;

use crate::auth::identity::Digest;
use crate::system::secret::{Secret, quote_safely};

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

    /// Names whoever the token is for, by the claims that IAM goes by, and those that become the
    /// session's tags and source identity. A token with no subject is like no other.
    pub fn holder(token: &Secret) -> Digest {
        let mut key = Digest::builder("holder of a token");
        match payload(token).filter(|claims| claims["sub"].is_string()) {
            Some(claims) => {
                let all = claims.as_object().into_iter().flatten();
                let for_aws = all.filter(|(name, _)| name.starts_with("https://aws.amazon.com/"));
                key.add_list(&["iss", "sub", "aud", "azp"].map(|it| claims[it].to_string()));
                for_aws.fold(&mut key, |key, (name, value)| key.add(name).add(value.to_string()))
            }
            None => key.add(token.expose()),
        }
        .finish()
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
