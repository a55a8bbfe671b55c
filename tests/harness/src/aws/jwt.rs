//! Signs and checks JSON Web Tokens.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents, UnparsedPublicKey,
};
use serde_json::{Value, json};

use super::{FakeAws, World, random_text};
use crate::time::HOUR;

/// The issuer of the service account tokens that the fake makes.
pub const CLUSTER_ISSUER: &str = "https://oidc.cluster.test/id/EXAMPLE";

pub(super) enum Rejection {
    Expired,
    Invalid(&'static str),
}

/// The fake's own key signs for every issuer that has no keys registered.
pub(super) struct Issuers {
    own_key: EcdsaKeyPair,
    registered: HashMap<String, Vec<Value>>,
    token_lifetime: i64,
}

impl Default for Issuers {
    fn default() -> Self {
        Self { own_key: generate_key().0, registered: HashMap::new(), token_lifetime: HOUR }
    }
}

impl Issuers {
    /// Gives the claims of a token that is well signed and current.
    pub fn verify(&self, token: &str, now: i64) -> Result<Value, Rejection> {
        let jwt = Jwt::parse(token)
            .ok_or(Rejection::Invalid("The ID Token provided is not a valid JWT."))?;
        let own = vec![jwk(&self.own_key)];
        let issuer = jwt.claims["iss"].as_str().unwrap_or_default();
        let keys = self.registered.get(issuer).unwrap_or(&own);
        if !keys.iter().any(|key| jwt.is_signed_by(key)) {
            return Err(Rejection::Invalid("Token signature invalid"));
        }
        match jwt.claims["exp"].as_i64() {
            Some(expiry) if now < expiry => Ok(jwt.claims),
            _ => Err(Rejection::Expired),
        }
    }
}

pub(super) struct Jwt<'a> {
    pub header: Value,
    pub claims: Value,
    signed_text: &'a str,
    signature: Vec<u8>,
}

impl<'a> Jwt<'a> {
    pub fn parse(token: &'a str) -> Option<Self> {
        // STS accepts the line end that a token file may have.
        let (signed_text, signature) = token.trim_end().rsplit_once('.')?;
        let (header, claims) = signed_text.split_once('.')?;
        Some(Self {
            header: serde_json::from_slice(&decode(header)?).ok()?,
            claims: serde_json::from_slice(&decode(claims)?).ok()?,
            signed_text,
            signature: decode(signature)?,
        })
    }

    pub fn is_signed_by(&self, jwk: &Value) -> bool {
        let part = |name: &str| jwk[name].as_str().and_then(decode).unwrap_or_default();
        let text = self.signed_text.as_bytes();
        match self.header["alg"].as_str() {
            Some("RS256") => RsaPublicKeyComponents { n: part("n"), e: part("e") }
                .verify(&RSA_PKCS1_2048_8192_SHA256, text, &self.signature)
                .is_ok(),
            Some("ES256") => {
                let point = [vec![4], part("x"), part("y")].concat();
                UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point)
                    .verify(text, &self.signature)
                    .is_ok()
            }
            _ => false,
        }
    }
}

/// A P-256 key, and the same in PKCS #8.
pub(super) fn generate_key() -> (EcdsaKeyPair, Vec<u8>) {
    let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
    let pkcs8 = EcdsaKeyPair::generate_pkcs8(algorithm, &random).expect("a key");
    let key = EcdsaKeyPair::from_pkcs8(algorithm, pkcs8.as_ref(), &random).expect("a key");
    (key, pkcs8.as_ref().to_vec())
}

pub(super) fn jwk(key: &EcdsaKeyPair) -> Value {
    let (x, y) = key.public_key().as_ref()[1..].split_at(32);
    json!({"kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y)})
}

pub(super) fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok()
}

impl World {
    pub(super) fn web_token(&mut self, issuer: &str, audience: &str, subject: &str) -> String {
        self.issue_jwt(json!({"iss": issuer, "aud": audience, "sub": subject}))
    }

    /// Signs these claims, with the times and the id that every token has.
    pub(super) fn issue_jwt(&mut self, mut claims: Value) -> String {
        claims["iat"] = json!(self.now());
        claims["exp"] = json!(self.now() + self.issuers.token_lifetime);
        claims["jti"] = json!(random_text(8));
        self.sign_jwt(&claims)
    }

    fn sign_jwt(&mut self, claims: &Value) -> String {
        let header = json!({"alg": "ES256", "typ": "JWT"});
        let text = format!("{}.{}", encode(header.to_string()), encode(claims.to_string()));
        let signature = self.issuers.own_key.sign(&SystemRandom::new(), text.as_bytes());
        let signature = encode(signature.expect("a signature"));
        self.secrets.push(signature.clone());
        format!("{text}.{signature}")
    }
}

impl FakeAws {
    /// Sets how long the OIDC tokens issued from now on live. By default it is an hour.
    pub fn set_web_token_lifetime(&self, seconds: i64) {
        self.world().issuers.token_lifetime = seconds;
    }

    pub fn web_token(&self, issuer: &str, audience: &str, subject: &str) -> String {
        self.world().web_token(issuer, audience, subject)
    }

    pub fn sign_jwt(&self, claims: &Value) -> String {
        self.world().sign_jwt(claims)
    }

    /// Checks this issuer's tokens against a JWKS document (RS256 or ES256) from now on.
    pub fn register_jwks(&self, issuer: &str, jwks: &Value) {
        let keys = jwks["keys"].as_array().expect("a JWKS document").clone();
        self.world().issuers.registered.insert(issuer.into(), keys);
    }
}
