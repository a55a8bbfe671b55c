//! The console sign-in that `aws login` makes. We can use and refresh one, but not begin one.

use aws_sdk_signin::types::CreateOAuth2TokenRequestBody;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use super::{Broker, PROMPT_BELOW, shared_login};
use crate::error::{Error, Kind, Recovery, Result};
use crate::net::aws::{Aws, unreadable_reply};
use crate::net::settings::Service;
use crate::plan::{Console, LoginFile};
use crate::secret::{Keys, Secret, random};
use crate::system::clock::{format_time, parse_time};
use crate::system::{System, shell};
use crate::token::MARGIN;

/// With less left, a token signed with the keys would be too short to serve from the cache.
const REFRESH_BELOW: i64 = PROMPT_BELOW + MARGIN;

pub fn credentials(broker: &Broker<'_>, console: &Console) -> Result<Keys> {
    let Console { session, profile, login } = console;
    read_or_refresh(broker, login).map_err(|error| {
        let error = error.context(format_args!("cannot use the `aws login` session {session}"));
        match error.kind {
            Kind::Login => error.remedy(format!(
                "Run: {}",
                shell::command_line(&[], &["aws", "login", "--profile", profile])
            )),
            _ => error,
        }
    })
}

fn read_or_refresh(broker: &Broker<'_>, login: &LoginFile) -> Result<Keys> {
    let Broker { system, aws, plan, .. } = broker;
    let region = &plan.sts_host().signing_region;
    let damaged = || Error::login(format!("{} is incomplete", login.path.display()));
    let keys = keys_in(login.contents.as_ref().map_err(Error::login)?).ok_or_else(damaged)?;
    let left = keys.expires.unwrap_or_default() - system.clock.now();
    if left > REFRESH_BELOW {
        return Ok(keys);
    }
    let refreshed = shared_login::refresh(broker, login, |contents| {
        let [client_id, refresh_token, pem] =
            ["clientId", "refreshToken", "dpopKey"].map(|name| contents[name].as_str());
        let (Some(client_id), Some(refresh_token), Some(key)) =
            (client_id, refresh_token, pem.and_then(signing_key))
        else {
            return Err(damaged().recovery(Recovery::ServeCached));
        };
        let (keys, refresh_token) =
            call(system, aws, region, client_id, &Secret::new(refresh_token), key)?;
        let stored = &mut contents["accessToken"];
        stored["accessKeyId"] = keys.access_key_id.into();
        stored["secretAccessKey"] = keys.secret_access_key.expose().into();
        stored["sessionToken"] = keys.session_token.as_ref().map(Secret::expose).into();
        stored["expiresAt"] = keys.expires.map(format_time).into();
        contents["refreshToken"] = refresh_token.into();
        Ok(())
    });
    match refreshed {
        Err(error) if error.recovery == Recovery::ServeCached && left > MARGIN => Ok(keys),
        refreshed => keys_in(&refreshed?).ok_or_else(damaged),
    }
}

fn keys_in(contents: &Value) -> Option<Keys> {
    let [id, secret, token, end] = ["accessKeyId", "secretAccessKey", "sessionToken", "expiresAt"]
        .map(|name| contents["accessToken"][name].as_str());
    Keys::temporary(id?, secret?, token?, parse_time(end?)?)
}

/// New keys, and the next refresh token.
fn call(
    system: &System,
    aws: &Aws,
    region: &str,
    client_id: &str,
    refresh_token: &Secret,
    key: EcdsaKeyPair,
) -> Result<(Keys, String)> {
    let input = CreateOAuth2TokenRequestBody::builder()
        .client_id(client_id)
        .grant_type("refresh_token")
        .refresh_token(refresh_token.expose());
    let client = aws_sdk_signin::Client::new(&aws.config(Service::Signin, region, None));
    let request = client.create_o_auth2_token().set_token_input(input.build().ok());
    let key = std::sync::Arc::new(key);
    let reply = aws.call(Service::Signin, &[refresh_token], || {
        let (key, now) = (key.clone(), aws.now());
        let customized = request.clone().customize().mutate_request(move |request| {
            if let Some(proof) = proof_of_possession(&key, request.uri(), now) {
                request.headers_mut().insert("dpop", proof);
            }
        });
        customized.send()
    });
    let reply = reply.map_err(|error| {
        if error.kind == Kind::Refused { Error { kind: Kind::Login, ..error } } else { error }
    })?;
    let renewed = reply.token_output.and_then(|output| {
        let (issued, end) =
            (output.access_token?, system.clock.now() + i64::from(output.expires_in));
        let keys = Keys::temporary(
            &issued.access_key_id,
            &issued.secret_access_key,
            &issued.session_token,
            end,
        )?;
        Some((keys, output.refresh_token)).filter(|(_, refresh_token)| !refresh_token.is_empty())
    });
    renewed.ok_or_else(|| unreadable_reply(Service::Signin.title(), 200))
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
        // ring reads no SEC1, but a P-256 key has one layout: the scalar after a
        // 7-byte header, and the point last. ring checks that the two belong together.
        PrivateKeyDer::Sec1(key) => {
            let der = key.secret_sec1_der();
            EcdsaKeyPair::from_private_key_and_public_key(
                algorithm,
                der.get(7..39)?,
                der.last_chunk::<65>()?,
                rng,
            )
            .ok()
        }
        _ => None,
    }
}
