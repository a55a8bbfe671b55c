//! A lax fake would let the product's tests pass for nothing, so its refusals are tested too.

use serde_json::{Value, json};

use super::*;
use crate::time::{HOUR, MINUTE};

/// Gives the reply's JSON, or the error's code.
fn send(aws: &FakeAws, request: Request) -> Result<Value, String> {
    let response = handle(&aws.world, &request);
    match aws.calls().pop().and_then(|call| call.refusal) {
        Some(code) => Err(code),
        None => Ok(serde_json::from_slice(&response.body).unwrap_or_default()),
    }
}

fn post(path: &str, body: &Value) -> Request {
    Request { body: body.to_string().into(), ..Request::new("POST", path) }
}

/// Made by AWS CLI 2.36.47 for the cluster `prod`, with the keys below.
const CLI_URL: &str = "https://sts.eu-west-1.amazonaws.com/\
    ?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Algorithm=AWS4-HMAC-SHA256\
    &X-Amz-Credential=AKIAFAKE%2F20261225%2Feu-west-1%2Fsts%2Faws4_request\
    &X-Amz-Date=20261225T074355Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id\
    &X-Amz-Signature=07b02cd3529c0fd116b1b341c21fa90ddb52421759b4cb0a37a4bc9ef8f28609";

#[test]
fn accepts_the_aws_clis_token_for_its_cluster_keys_and_time_alone() {
    let (aws, token) = (FakeAws::start(), Token::from_url(CLI_URL));
    let verify = |secret: &str, cluster: &str, age: i64| {
        let keys = Keys { secret: secret.into(), ..aws.user("alice") };
        let caller = Caller { arn: keys.principal.clone(), ..Caller::default() };
        aws.world().iam.credentials.insert("AKIAFAKE".into(), (keys, caller));
        aws.verify_at(&token, cluster, token.signed_at() + age).err().unwrap_or("accepted".into())
    };
    for (secret, cluster, age, verdict) in [
        ("made-up", "prod", 15 * MINUTE, "accepted"),
        ("made-up", "prod", 15 * MINUTE + 1, "X-Amz-Date parameter is expired"),
        ("made-up", "prod", -16 * MINUTE, "Signature not yet current"),
        ("made-up", "staging", 0, "SignatureDoesNotMatch"),
        ("another", "prod", 0, "SignatureDoesNotMatch"),
    ] {
        let got = verify(secret, cluster, age);
        assert!(got.contains(verdict), "{secret} {cluster} {age}: {got}");
    }
}

#[test]
fn applies_each_of_the_verifiers_rules() {
    let signed_at = Token::from_url(CLI_URL).signed_at();
    for (from, to, rule) in [
        ("https", "http", "unexpected scheme"),
        (".com/", ".com:8443/", "unexpected hostname"),
        ("//sts.", "//vpce-1.sts.", "unexpected hostname"),
        ("//sts.eu-west-1", "//sts.cn-north-1", "unexpected hostname"),
        (".com/", ".com/x", "unexpected path"),
        ("?", "?Extra=1&", "non-whitelisted"),
        ("?", "?version=1&", "duplicate"),
        ("%3Bx-k8s-aws-id", "", "client did not sign"),
        ("Expires=60", "Expires=901", "invalid X-Amz-Expires"),
    ] {
        let refusal = Token::from_url(&CLI_URL.replace(from, to)).screen("prod", signed_at);
        assert!(refusal.unwrap_err().contains(rule), "{to}");
    }
}

#[test]
fn a_web_identity_must_be_signed_current_and_trusted() {
    let aws = FakeAws::start();
    let role = aws.add_role(Role::named("pod").trusts_web(CLUSTER_ISSUER, "aud", "sub"));
    let exchange = |token: String| {
        let action = "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleSessionName=pod";
        let target = format!("/?{action}&RoleArn={role}&WebIdentityToken={token}");
        send(&aws, Request::new("GET", &target)).err().unwrap_or("accepted".into())
    };
    let good = aws.web_token(CLUSTER_ISSUER, "aud", "sub");
    assert_eq!(exchange(good.clone()), "accepted");
    assert_eq!(exchange(aws.web_token(CLUSTER_ISSUER, "aud", "other")), "AccessDenied");
    assert_eq!(exchange(aws.web_token(GITHUB_ISSUER, "aud", "sub")), "AccessDenied");
    assert_eq!(exchange(aws.web_token(CLUSTER_ISSUER, "other", "sub")), "InvalidIdentityToken");
    let forged = FakeAws::start().web_token(CLUSTER_ISSUER, "aud", "sub");
    assert_eq!(exchange(forged), "InvalidIdentityToken");
    aws.move_clock(HOUR);
    assert_eq!(exchange(good), "ExpiredTokenException");
}

#[test]
fn a_refresh_token_works_once() {
    let aws = FakeAws::start();
    let mut body = aws.sso_login("alice", HOUR);
    body["grantType"] = json!("refresh_token");
    let reply = send(&aws, post("/token", &body)).unwrap();
    assert_eq!(send(&aws, post("/token", &body)).unwrap_err(), "InvalidGrantException");
    body["refreshToken"] = reply["refreshToken"].clone();
    assert!(send(&aws, post("/token", &body)).is_ok());
}

#[test]
fn an_authorization_code_needs_its_verifier() {
    // The example in RFC 7636, appendix B.
    let verifier = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
    let challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
    let (aws, redirect) = (FakeAws::start(), "http://127.0.0.1/oauth/callback");
    let registration = json!({
        "clientName": "test", "clientType": "public", "issuerUrl": START_URL,
        "grantTypes": ["authorization_code"], "redirectUris": [redirect],
    });
    let mut body = send(&aws, post("/client/register", &registration)).unwrap();
    let page = format!(
        "/authorize?response_type=code&client_id={}&redirect_uri={redirect}&state=s&scopes=s\
         &code_challenge_method=S256&code_challenge={challenge}",
        body["clientId"].as_str().unwrap()
    );
    let (_, location) = &handle(&aws.world, &Request::new("GET", &page)).headers[0];

    body["code"] = json!(Request::new("GET", location).param("code"));
    body["grantType"] = json!("authorization_code");
    body["redirectUri"] = json!(redirect);
    body["codeVerifier"] = json!(challenge);
    assert_eq!(send(&aws, post("/token", &body)).unwrap_err(), "InvalidGrantException");
    body["codeVerifier"] = json!(verifier);
    assert!(send(&aws, post("/token", &body)).is_ok());
}

#[test]
fn a_console_refresh_needs_a_proof_from_the_logins_own_key() {
    let aws = FakeAws::start();
    let mut body = aws.console_login("arn:aws:iam::111122223333:role/admin", "alice", HOUR);
    body["grantType"] = json!("refresh_token");
    let mut request = post("/v1/token", &body);
    assert_eq!(send(&aws, request.clone()).unwrap_err(), "ValidationException");
    let claims = json!({"htm": "POST", "htu": "http:///v1/token", "iat": aws.now(), "jti": "1"});
    request.headers.push(("dpop".into(), aws.sign_jwt(&claims)));
    assert_eq!(send(&aws, request).unwrap_err(), "ValidationException");
}

#[test]
fn refuses_requests_that_lack_their_credential() {
    let aws = FakeAws::start();
    aws.set_instance_role("arn:aws:iam::111122223333:role/node");
    aws.add_managed_identity("client");
    for (target, code) in [
        ("/?Action=GetCallerIdentity&Version=2011-06-15", "MissingAuthenticationToken"),
        ("/clusters", "MissingAuthenticationTokenException"),
        ("/federation/credentials?account_id=111122223333&role_name=A", "UnauthorizedException"),
        ("/latest/meta-data/iam/security-credentials/node", "Unauthorized"),
        ("/v1/credentials", "InvalidTokenException"),
        ("/metadata/identity/oauth2/token?api-version=1&resource=r", "invalid_request"),
        ("/github/token?api-version=2.0", "Unauthorized"),
    ] {
        assert_eq!(send(&aws, Request::new("GET", target)).unwrap_err(), code, "{target}");
    }
}
