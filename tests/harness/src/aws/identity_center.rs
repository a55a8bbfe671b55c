//! IAM Identity Center: its OIDC service, its portal, and the person at the browser.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use serde_json::{Value, json};
use url::Url;

use super::refusal::{Outcome, Refusal, ensure, refusal};
use super::{FakeAws, World, jwt, partitions, random_text, sha256};
use crate::net::{Request, Response};
use crate::time::{self, HOUR};

pub const START_URL: &str = "https://acme.awsapps.com/start";
pub const SSO_REGION: &str = "us-east-2";

const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
const REGISTRATION_LIFETIME: i64 = 90 * 24 * HOUR;

#[derive(Default)]
pub(super) struct IdentityCenter {
    clients: HashMap<String, Client>,
    /// By the code or refresh token that redeems each, once.
    grants: HashMap<String, Grant>,
    access_tokens: HashMap<String, Access>,
}

struct Access {
    person: String,
    client_id: String,
    expires: i64,
}

struct Client {
    secret: String,
    expires: i64,
    registration: Value,
    /// Where it was registered, if the host showed that. No other region knows it or its tokens.
    region: Option<String>,
}

impl Client {
    fn is_known_to(&self, request: &Request) -> bool {
        self.region
            .as_deref()
            .zip(partitions::region_in(request.host()))
            .is_none_or(|(a, b)| a == b)
    }
}

struct Grant {
    client_id: String,
    /// `None` until someone approves it.
    person: Option<String>,
    proof: Proof,
}

enum Proof {
    Pkce { challenge: String, redirect_uri: String },
    Device { user_code: String },
    Refresh,
}

pub(super) fn oidc(world: &mut World, request: &Request) -> Outcome {
    let reply = match &*request.path {
        "/client/register" => {
            register(world, request.json(), partitions::region_in(request.host()))?
        }
        "/device_authorization" => start_device(world, request)?,
        "/token" => create_token(world, request)?,
        _ => {
            return Ok(match approve(world, request, "alice")? {
                Some(callback) => Response::text(302, "").header("Location", callback.as_str()),
                None => Response::text(200, "Request approved"),
            });
        }
    };
    Ok(Response::json(200, &reply))
}

/// Whose access token a call to the portal carries.
pub(super) fn person(world: &World, request: &Request) -> Outcome<String> {
    Ok(access(world, request)?.person.clone())
}

fn access<'w>(world: &'w World, request: &Request) -> Outcome<&'w Access> {
    let token = request.header("x-amz-sso_bearer_token").unwrap_or_default();
    let access = world.identity_center.access_tokens.get(token);
    access
        .filter(|access| world.now() < access.expires)
        .filter(|access| world.identity_center.clients[&access.client_id].is_known_to(request))
        .ok_or_else(|| refusal(401, "UnauthorizedException", "Session token not found or invalid"))
}

/// Ends one sign-in, with its refresh token. Role sessions live on.
pub(super) fn logout(world: &mut World, request: &Request) -> Outcome {
    ensure(request.method == "POST", invalid_request("Logout is a POST"))?;
    let client_id = access(world, request)?.client_id.clone();
    world.identity_center.access_tokens.retain(|_, access| access.client_id != client_id);
    world.identity_center.grants.retain(|_, grant| grant.client_id != client_id);
    Ok(Response::text(200, ""))
}

fn register(world: &mut World, registration: Value, region: Option<&str>) -> Outcome<Value> {
    ensure(
        registration["clientType"] == "public" && registration["clientName"].is_string(),
        invalid_request("clientName and a public clientType are required"),
    )?;
    let mut scopes =
        registration["scopes"].as_array().into_iter().flatten().filter_map(Value::as_str);
    ensure(
        scopes.all(|scope| scope == "sso:account:access" || !scope.starts_with("sso:")),
        refusal(400, "InvalidScopeException", "Invalid scope provided"),
    )?;
    let (id, secret) = (random_text(22), world.secret("clientsecret"));
    let expires = world.now() + REGISTRATION_LIFETIME;
    let reply = json!({
        "clientId": id, "clientSecret": secret, "clientIdIssuedAt": world.now(), "clientSecretExpiresAt": expires,
    });
    world
        .identity_center
        .clients
        .insert(id, Client { secret, expires, registration, region: region.map(Into::into) });
    Ok(reply)
}

fn authenticate_client(world: &World, request: &Request) -> Outcome<String> {
    let id = request.param("clientId");
    let client = world.identity_center.clients.get(&id);
    ensure(
        client.is_some_and(|client| {
            client.secret == request.param("clientSecret")
                && world.now() < client.expires
                && client.is_known_to(request)
        }),
        refusal(401, "InvalidClientException", "Invalid client"),
    )?;
    Ok(id)
}

fn start_device(world: &mut World, request: &Request) -> Outcome<Value> {
    let client_id = authenticate_client(world, request)?;
    ensure(
        request.param("startUrl").starts_with("https://"),
        invalid_request("Invalid start URL"),
    )?;
    let device_code = world.secret("devicecode");
    let user_code = format!("{}-{}", random_text(4), random_text(4)).to_uppercase();
    let page = "https://device.sso.test/device";
    let reply = json!({
        "deviceCode": device_code,
        "userCode": user_code,
        "verificationUri": page,
        "verificationUriComplete": format!("{page}?user_code={user_code}"),
        "expiresIn": 600,
        "interval": 1,
    });
    let grant = Grant { client_id, person: None, proof: Proof::Device { user_code } };
    world.identity_center.grants.insert(device_code, grant);
    Ok(reply)
}

/// `person` approves the page that `request` asks for. Gives the redirect, if the flow has one.
fn approve(world: &mut World, request: &Request, person: &str) -> Outcome<Option<Url>> {
    if request.path == "/device" {
        let typed = request.param("user_code");
        let mut grants = world.identity_center.grants.values_mut();
        let grant = grants.find(
            |grant| matches!(&grant.proof, Proof::Device { user_code } if *user_code == typed),
        );
        grant.ok_or_else(|| invalid_request("Unknown user code"))?.person = Some(person.into());
        return Ok(None);
    }

    let (client_id, redirect_uri) = (request.param("client_id"), request.param("redirect_uri"));
    let client = world.identity_center.clients.get(&client_id);
    let registration = &client.ok_or_else(|| invalid_request("Unknown client"))?.registration;
    let mut callback =
        Url::parse(&redirect_uri).map_err(|_| invalid_request("Invalid redirect_uri"))?;
    let without_port =
        format!("http://{}{}", callback.host_str().unwrap_or_default(), callback.path());
    let lists = |field: &str, item: &str| {
        registration[field].as_array().is_some_and(|list| list.contains(&json!(item)))
    };
    ensure(
        lists("redirectUris", &without_port)
            && lists("grantTypes", "authorization_code")
            && registration["issuerUrl"].is_string(),
        invalid_request("The client is not registered for this flow"),
    )?;
    let (challenge, state) = (request.param("code_challenge"), request.param("state"));
    ensure(
        request.param("response_type") == "code"
            && request.param("code_challenge_method") == "S256"
            && !request.param("scopes").is_empty()
            && !state.is_empty(),
        invalid_request("response_type, code_challenge_method, scopes and state are required"),
    )?;

    let code = world.secret("authcode");
    callback.query_pairs_mut().append_pair("code", &code).append_pair("state", &state);
    let grant = Grant {
        client_id,
        person: Some(person.into()),
        proof: Proof::Pkce { challenge, redirect_uri },
    };
    world.identity_center.grants.insert(code, grant);
    Ok(Some(callback))
}

fn create_token(world: &mut World, request: &Request) -> Outcome<Value> {
    let client_id = authenticate_client(world, request)?;
    let invalid_grant = || refusal(400, "InvalidGrantException", "Invalid grant provided");
    let grant_type = request.param("grantType");
    let code = request.param(match &*grant_type {
        "authorization_code" => "code",
        "refresh_token" => "refreshToken",
        _ => "deviceCode",
    });
    let grant = world.identity_center.grants.get(&code).ok_or_else(invalid_grant)?;
    let is_proven = match (&grant.proof, &*grant_type) {
        (Proof::Pkce { challenge, redirect_uri }, "authorization_code") => {
            let verifier = request.param("codeVerifier");
            (43..=128).contains(&verifier.len())
                && *challenge == jwt::encode(sha256(verifier))
                && *redirect_uri == request.param("redirectUri")
        }
        (Proof::Device { .. }, DEVICE_GRANT) | (Proof::Refresh, "refresh_token") => true,
        _ => false,
    };
    ensure(is_proven && grant.client_id == client_id, invalid_grant())?;
    let pending =
        || refusal(400, "AuthorizationPendingException", "Authorization is still pending");
    let person = grant.person.clone().ok_or_else(pending)?;
    world.identity_center.grants.remove(&code);
    Ok(issue_tokens(world, client_id, person, HOUR))
}

fn issue_tokens(world: &mut World, client_id: String, person: String, lifetime: i64) -> Value {
    let access_token = world.secret("accesstoken");
    let mut reply =
        json!({"accessToken": access_token, "tokenType": "Bearer", "expiresIn": lifetime});
    let access = Access {
        person: person.clone(),
        client_id: client_id.clone(),
        expires: world.now() + lifetime,
    };
    world.identity_center.access_tokens.insert(access_token, access);
    // Only a client that registered for scopes can refresh.
    if world.identity_center.clients[&client_id].registration["scopes"][0].is_string() {
        let refresh_token = world.secret("refreshtoken");
        reply["refreshToken"] = json!(refresh_token);
        let grant = Grant { client_id, person: Some(person), proof: Proof::Refresh };
        world.identity_center.grants.insert(refresh_token, grant);
    }
    reply
}

fn invalid_request(why: &str) -> Refusal {
    refusal(400, "InvalidRequestException", why)
}

impl FakeAws {
    /// The file that `aws sso login` would leave, with an access token good for `lifetime`.
    pub fn sso_login(&self, person: &str, lifetime: i64) -> Value {
        let world = &mut *self.world();
        let registration =
            json!({"clientName": "cli", "clientType": "public", "scopes": ["sso:account:access"]});
        let client = register(world, registration, None).expect("a valid registration");
        let client_id = client["clientId"].as_str().unwrap_or_default();
        let tokens = issue_tokens(world, client_id.into(), person.into(), lifetime);
        json!({
            "startUrl": START_URL,
            "region": SSO_REGION,
            "accessToken": tokens["accessToken"],
            "expiresAt": time::rfc3339(world.now() + lifetime),
            "clientId": client_id,
            "clientSecret": client["clientSecret"],
            "registrationExpiresAt": time::rfc3339(world.now() + REGISTRATION_LIFETIME),
            "refreshToken": tokens["refreshToken"],
        })
    }

    /// Plays `person` opening a sign-in URL, of either flow, in a browser and approving it.
    #[track_caller]
    pub fn approve_sign_in(&self, url: &str, person: &str) {
        let outcome = approve(&mut self.world(), &Request::new("GET", url), person);
        if let Some(callback) = outcome.expect("a sign-in URL that Identity Center accepts") {
            self.visit_callback(&callback);
        }
    }

    /// Plays a browser that was redirected to a program's loopback listener. Gives the reply.
    #[track_caller]
    pub fn visit_callback(&self, url: &Url) -> String {
        assert_eq!(url.host_str(), Some("127.0.0.1"), "the callback must be on loopback");
        let address = (Ipv4Addr::LOCALHOST, url.port().expect("a port in the callback"));
        let mut stream = TcpStream::connect(address).expect("a listener for the callback");
        let (target, host) = (&url[url::Position::BeforePath..], url.authority());
        let request = format!("GET {target} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        stream.set_read_timeout(Some(time::HANG)).expect("a timeout");
        stream.write_all(request.as_bytes()).expect("a sent request");
        let mut reply = String::new();
        // A listener may reset the connection once it has what it needs.
        let _ = stream.read_to_string(&mut reply);
        reply
    }

    /// Whether the refresh token in a sign-in's file has yet to be spent or revoked.
    pub fn can_refresh(&self, login: &Value) -> bool {
        let (world, token) = (self.world(), login["refreshToken"].as_str().unwrap_or_default());
        world.identity_center.grants.contains_key(token) || world.signin.knows(token)
    }

    /// Ends every sign-in, as an administrator can. Role sessions live on.
    pub fn revoke_sso_logins(&self) {
        let identity_center = &mut self.world().identity_center;
        identity_center.access_tokens.clear();
        identity_center.grants.clear();
    }
}
