//! The refresh call behind `aws login`, with its proof of possession (RFC 9449).

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::iam::{ACCOUNT, Caller};
use super::jwt::{self, Jwt};
use super::refusal::{Outcome, Refusal, ensure, refusal};
use super::{FakeAws, World};
use crate::net::{Request, Response};
use crate::time::{self, MINUTE};

const CLIENT_ID: &str = "arn:aws:signin:::devtools/same-device";
/// The region in which every sign-in is made, and which alone can refresh it.
const CONSOLE_REGION: &str = "eu-north-1";
const LIFETIME: i64 = 15 * MINUTE;

#[derive(Default)]
pub(super) struct Signin {
    /// The person and their public key, by refresh token.
    logins: HashMap<String, (Caller, Value)>,
    seen_proofs: HashSet<String>,
}

impl Signin {
    pub fn knows(&self, refresh_token: &str) -> bool {
        self.logins.contains_key(refresh_token)
    }
}

pub(super) fn refresh(world: &mut World, request: &Request) -> Outcome {
    let invalid = |why: &str| refusal(400, "ValidationException", why);
    ensure(
        request.param("clientId") == CLIENT_ID && request.param("grantType") == "refresh_token",
        invalid("wrong clientId or grantType"),
    )?;
    let refresh_token = request.param("refreshToken");
    let expired = || Refusal {
        reason: Some("TOKEN_EXPIRED"),
        ..refusal(401, "AccessDeniedException", "The refresh token has expired.")
    };
    let (caller, key) = world.signin.logins.get(&refresh_token).cloned().ok_or_else(expired)?;

    let host = request.host();
    ensure(!host.contains("signin") || host.starts_with(CONSOLE_REGION), expired())?;

    let proof =
        request.header("dpop").and_then(Jwt::parse).ok_or_else(|| invalid("no DPoP proof"))?;
    let Jwt { header, claims, .. } = &proof;
    let target = format!("://{}{}", request.host(), request.path);
    let now = world.now();
    ensure(
        header["typ"] == "dpop+jwt"
            && header["jwk"] == key
            && proof.is_signed_by(&key)
            && claims["htm"] == "POST"
            && claims["htu"].as_str().is_some_and(|url| url.ends_with(&target))
            && claims["iat"].as_i64().is_some_and(|at| (at - now).abs() < 5 * MINUTE)
            && claims["jti"].as_str().is_some_and(|id| world.signin.seen_proofs.insert(id.into())),
        invalid("the DPoP proof is not valid"),
    )?;

    world.signin.logins.remove(&refresh_token);
    Ok(Response::json(200, &issue_tokens(world, caller, key, LIFETIME)))
}

fn issue_tokens(world: &mut World, caller: Caller, key: Value, lifetime: i64) -> Value {
    let keys = world.issue(caller.clone(), Some(lifetime));
    let refresh_token = world.secret("refreshtoken");
    world.signin.logins.insert(refresh_token.clone(), (caller, key));
    json!({
        "accessToken": {"accessKeyId": keys.id, "secretAccessKey": keys.secret, "sessionToken": keys.session_token},
        "tokenType": "aws_sigv4",
        "expiresIn": lifetime,
        "refreshToken": refresh_token,
    })
}

/// The `EC PRIVATE KEY` (SEC 1) form that the AWS CLI writes.
fn sec1_pem(pkcs8: &[u8]) -> String {
    // ring lays its PKCS #8 out the same way every time.
    let (scalar, point) = (&pkcs8[36..68], &pkcs8[pkcs8.len() - 65..]);
    // Some writers drop a leading zero, which one key in 256 has.
    let scalar = scalar.strip_prefix(&[0]).unwrap_or(scalar);
    let length = u8::try_from(scalar.len()).expect("a short scalar");
    let header = [0x30, 0x57 + length, 2, 1, 1, 4, length];
    let curve = b"\xa0\x0a\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07";
    let der = [&header, scalar, curve, b"\xa1\x44\x03\x42\x00", point].concat();
    let lines: Vec<_> = der.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
    let label = "EC PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

impl FakeAws {
    /// The file that `aws login` would leave after `person` signed in to the console as `role`.
    pub fn console_login(&self, role: &str, person: &str, lifetime: i64) -> Value {
        self.console_login_with(role, person, lifetime, |_| true)
    }

    /// The same, with a private key whose 32 bytes are ones that `fit`.
    pub fn console_login_with(
        &self,
        role: &str,
        person: &str,
        lifetime: i64,
        fit: fn(&[u8]) -> bool,
    ) -> Value {
        let world = &mut *self.world();
        let mut keys = std::iter::repeat_with(jwt::generate_key);
        let (key, pkcs8) = keys.find(|(_, pkcs8)| fit(&pkcs8[36..68])).expect("endless keys");
        let caller = Caller::session(role, person, person);
        let mut file = issue_tokens(world, caller, jwt::jwk(&key), lifetime);
        let pem = sec1_pem(&pkcs8);
        world.secrets.extend(pem.lines().nth(1).map(String::from));
        file["accessToken"]["accountId"] = json!(ACCOUNT);
        file["accessToken"]["expiresAt"] = json!(time::rfc3339(world.now() + lifetime));
        file["clientId"] = json!(CLIENT_ID);
        let claims = json!({"iss": format!("https://{CONSOLE_REGION}.signin.aws.amazon.com/signin"), "sub": role});
        file["idToken"] = json!(format!("e30.{}.", jwt::encode(claims.to_string())));
        file["dpopKey"] = json!(pem);
        file
    }

    pub fn revoke_console_logins(&self) {
        self.world().signin.logins.clear();
    }
}
