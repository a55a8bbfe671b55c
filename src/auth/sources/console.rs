//! Reads and refreshes the console sign-in that `aws login` creates. eks-token cannot create one.

use std::sync::Arc;

use aws_sdk_signin::types::CreateOAuth2TokenRequestBody;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use url::Url;
use zeroize::Zeroizing;

use super::web_identity::Claims;
use crate::auth::aws::client::{AwsClient, call_once};
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{AccessToken, Console, ConsoleKeys, SignIn, StoredSignIn};
use crate::auth::token::host::is_region;
use crate::error::{Cause, Error, Result, SignInEnding};
use crate::system::clock::{format_time, parse_time};
use crate::system::secret::{AccessKeys, Secret, random};

pub fn credentials(console: &Console, contents: &StoredSignIn) -> Result<AccessKeys> {
    stored_keys(contents).ok_or_else(|| {
        let how =
            SignInEnding::Damaged(format!("{} is incomplete", console.sign_in_file.path.display()));
        Cause::SignInEnded { name: SignIn::Console(console).name(), how }.into()
    })
}

/// When the stored credentials expire, in Unix seconds, or 0 if they are missing or incomplete.
pub fn credentials_expiry(contents: &StoredSignIn) -> i64 {
    stored_keys(contents).and_then(|keys| keys.expires).unwrap_or(0)
}

pub fn can_refresh(contents: &StoredSignIn) -> bool {
    contents.console_keys().is_some() && refresh_parts(contents).is_some()
}

fn stored_keys(contents: &StoredSignIn) -> Option<AccessKeys> {
    let ConsoleKeys { access_key_id, secret_access_key, session_token, expires_at, .. } =
        contents.console_keys()?;
    AccessKeys::temporary(
        access_key_id,
        secret_access_key.expose(),
        session_token.expose(),
        parse_time(expires_at)?,
    )
}

/// Returns what a refresh needs: the client ID, the refresh token, and the DPoP key to which that
/// token is bound.
fn refresh_parts(contents: &StoredSignIn) -> Option<(&str, Secret, EcdsaKeyPair)> {
    let key = signing_key(contents.dpop_key.as_ref()?.expose())?;
    Some((contents.client_id.as_ref()?.expose(), contents.refresh_token.clone()?, key))
}

/// Exchanges the refresh token for new credentials and a new refresh token, and stores both in
/// `contents`. `fallback_region` is used if the ID token does not name the issuing region.
pub fn refresh(aws: &AwsClient, fallback_region: &str, contents: &mut StoredSignIn) -> Result<()> {
    let (client_id, refresh_token, key) =
        refresh_parts(contents).ok_or_else(|| Error::other("its file is incomplete"))?;
    let input = CreateOAuth2TokenRequestBody::builder()
        .client_id(client_id)
        .grant_type("refresh_token")
        .refresh_token(refresh_token.expose());
    let region = issuing_region(contents).unwrap_or(fallback_region.into());
    let client = aws_sdk_signin::Client::new(&aws.config(Service::Signin, &region, None));
    let request = client.create_o_auth2_token().set_token_input(input.build().ok());
    let key = Arc::new(key);
    let attempt = || {
        let (key, now) = (key.clone(), aws.now());
        let customized = request.clone().customize().mutate_request(move |request| {
            if let Some(proof) = proof_of_possession(&key, request.uri(), now) {
                request.headers_mut().insert("dpop", proof);
            }
        });
        call_once(Service::Signin, &[&refresh_token], customized.send())
    };
    // AWS rejects a DPoP proof with a wrong timestamp before it looks at the refresh token. The
    // token is then still unused, so it is safe to retry with the corrected time.
    let reply = aws.retry_if_clock_was_wrong(|_| true, attempt)?;

    let output = reply.token_output.filter(|output| !output.refresh_token.is_empty());
    let renewed = output.and_then(|output| {
        let (issued, end) = (output.access_token?, aws.now() + i64::from(output.expires_in));
        let keys = AccessKeys::temporary(
            &issued.access_key_id,
            &issued.secret_access_key,
            &issued.session_token,
            end,
        )?;
        Some((keys, output.refresh_token))
    });
    let (keys, refresh_token) = renewed.ok_or_else(|| unreadable(Service::Signin.title(), 200))?;
    contents.access_token = Some(AccessToken::Console(ConsoleKeys {
        access_key_id: keys.access_key_id,
        secret_access_key: keys.secret_access_key,
        session_token: keys.session_token.unwrap_or_default(),
        expires_at: keys.expires.map(format_time).unwrap_or_default(),
        ..contents.console_keys().cloned().unwrap_or_default()
    }));
    contents.refresh_token = Some(Secret::new(refresh_token));
    Ok(())
}

/// The region that issued the sign-in, taken from the host name in the ID token's `iss` claim. No
/// other region accepts the refresh token.
fn issuing_region(contents: &StoredSignIn) -> Option<String> {
    let issuer = Claims::of(contents.id_token.as_ref()?)?.issuer;
    let issuer = Url::parse(&issuer).ok()?;
    let ends_with_digit = |label: &&str| label.ends_with(|c: char| c.is_ascii_digit());
    issuer
        .host_str()?
        .split('.')
        .filter(ends_with_digit)
        .find(|label| is_region(label))
        .map(Into::into)
}

/// A DPoP proof (RFC 9449) for one POST to `url`.
fn proof_of_possession(key: &EcdsaKeyPair, url: &str, now: i64) -> Option<String> {
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let (x, y) = key.public_key().as_ref().get(1..)?.split_at_checked(32)?;
    let header = json!({"typ": "dpop+jwt", "alg": "ES256", "jwk": {"kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y)}});
    let claims =
        json!({"htm": "POST", "htu": url, "iat": now, "jti": hex::encode(random::<16>().ok()?)});
    let signed = [header, claims].map(|part| encode(part.to_string().as_bytes())).join(".");
    let signature = key.sign(&SystemRandom::new(), signed.as_bytes()).ok()?;
    Some(format!("{signed}.{}", encode(signature.as_ref())))
}

fn signing_key(pem: &str) -> Option<EcdsaKeyPair> {
    let (algorithm, rng) = (&ECDSA_P256_SHA256_FIXED_SIGNING, &SystemRandom::new());
    match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
        PrivateKeyDer::Pkcs8(key) => {
            EcdsaKeyPair::from_pkcs8(algorithm, key.secret_pkcs8_der(), rng).ok()
        }
        // ring cannot parse SEC1 keys, so we pass it the raw parts. It needs the private scalar as
        // exactly 32 bytes, and some encoders drop the leading zeros.
        PrivateKeyDer::Sec1(key) => {
            let key = sec1::EcPrivateKey::try_from(key.secret_sec1_der()).ok()?;
            let mut scalar = Zeroizing::new([0; 32]);
            let padding = scalar.len().checked_sub(key.private_key.len())?;
            scalar[padding..].copy_from_slice(key.private_key);
            EcdsaKeyPair::from_private_key_and_public_key(algorithm, &*scalar, key.public_key?, rng)
                .ok()
        }
        _ => None,
    }
}
