//! The services of clouds and CI systems that give a workload an OIDC token.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::refusal::{Outcome, ensure, refusal};
use super::{FakeAws, World, web_trust};
use crate::net::{Request, Response, Via};
use crate::time::HOUR;

pub const AZURE_TENANT: &str = "00000000-1111-2222-3333-444444444444";
pub const AZURE_ISSUER: &str = "https://sts.windows.net/00000000-1111-2222-3333-444444444444/";
pub const AZURE_DEVOPS_ISSUER: &str = "https://vstoken.dev.azure.com/ORGANIZATION_ID";
/// The audience of every token that is meant to be exchanged at Entra.
pub const AZURE_EXCHANGE_AUDIENCE: &str = "api://AzureADTokenExchange";
pub const GOOGLE_ISSUER: &str = "https://accounts.google.com";
pub const GITHUB_ISSUER: &str = "https://token.actions.githubusercontent.com";

#[derive(Default)]
pub(super) struct Providers {
    /// The service account that each Entra client federates with.
    entra_clients: HashMap<String, String>,
    /// Client ids. The first answers a request that names none.
    managed_identities: Vec<String>,
    /// Subjects, by request token.
    github_jobs: HashMap<String, String>,
    /// The unique id of the machine's Google service account.
    google_account: Option<String>,
    /// The claims that a job may ask for, by its access token and the service connection's id.
    azure_devops_jobs: HashMap<String, HashMap<String, Value>>,
}

pub(super) fn entra(world: &mut World, request: &Request) -> Outcome {
    let invalid = |why| refusal(400, "invalid_request", why);
    ensure(
        request.path.starts_with(&format!("/{AZURE_TENANT}/")),
        invalid("AADSTS90002: Tenant not found."),
    )?;
    ensure(
        request.method == "POST"
            && request.param("grant_type") == "client_credentials"
            && request.param("client_assertion_type")
                == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        invalid("AADSTS900144: The request body lacks a required parameter."),
    )?;
    let scope = request.param("scope");
    let audience = scope
        .strip_suffix("/.default")
        .ok_or_else(|| invalid("AADSTS1002012: The scope is not valid."))?;

    let client_id = request.param("client_id");
    let subject = world.providers.entra_clients.get(&client_id);
    let assertion = world.issuers.verify(&request.param("client_assertion"), world.now());
    ensure(
        assertion.is_ok_and(|claims| {
            web_trust::strings(&claims["aud"]).contains(&AZURE_EXCHANGE_AUDIENCE)
                && subject.is_some_and(|subject| claims["sub"] == **subject)
        }),
        refusal(
            401,
            "invalid_client",
            "AADSTS700213: No matching federated identity record found.",
        ),
    )?;
    let token = world.web_token(AZURE_ISSUER, audience, &client_id);
    Ok(Response::json(
        200,
        &json!({"token_type": "Bearer", "expires_in": HOUR, "access_token": token}),
    ))
}

pub(super) fn managed_identity(world: &mut World, request: &Request) -> Outcome {
    if request.path == "/metadata/versions" {
        return Ok(Response::json(200, &json!({"apiVersions": ["2018-02-01"]})));
    }
    let invalid = |why| refusal(400, "invalid_request", why);
    ensure(
        request.header("metadata") == Some("true"),
        invalid("Required metadata header not specified"),
    )?;
    let (audience, wanted) = (request.param("resource"), request.param("client_id"));
    ensure(
        !audience.is_empty() && !request.param("api-version").is_empty(),
        invalid("Required query variable is missing"),
    )?;
    let mut identities = world.providers.managed_identities.iter();
    let identity = identities.find(|id| wanted.is_empty() || **id == wanted);
    let identity = identity.ok_or_else(|| invalid("Identity not found"))?.clone();
    let token = world.web_token(AZURE_ISSUER, &audience, &identity);
    let expires_on = (world.now() + HOUR).to_string();
    Ok(Response::json(
        200,
        &json!({"token_type": "Bearer", "expires_on": expires_on, "access_token": token}),
    ))
}

pub(super) fn github(world: &mut World, request: &Request) -> Outcome {
    let subject = bearer(request).and_then(|token| world.providers.github_jobs.get(token));
    let subject = subject.ok_or_else(|| refusal(401, "Unauthorized", "Bad credentials"))?.clone();
    ensure(
        request.param("api-version") == "2.0",
        refusal(400, "BadRequest", "api-version is missing"),
    )?;
    let audience = request.params().remove("audience").unwrap_or("https://github.com/acme".into());
    let token = world.web_token(GITHUB_ISSUER, &audience, &subject);
    Ok(Response::json(200, &json!({"value": token})))
}

pub(super) fn google(world: &mut World, request: &Request) -> Outcome {
    ensure(request.method == "GET", refusal(405, "MethodNotAllowed", "Method not allowed"))?;
    ensure(
        request.header("metadata-flavor") == Some("Google") && request.via == Via::Plain,
        refusal(403, "Forbidden", "Missing Metadata-Flavor:Google header."),
    )?;
    if request.path == "/computeMetadata/v1/" {
        return Ok(Response::text(200, "instance/\nproject/\n").header("Metadata-Flavor", "Google"));
    }
    let audience = request.param("audience");
    ensure(
        !audience.is_empty(),
        refusal(400, "BadRequest", "non-empty audience parameter required"),
    )?;
    let account = world.providers.google_account.clone();
    let id = account.ok_or_else(|| refusal(404, "NotFound", "Not Found"))?;
    let token =
        world.issue_jwt(json!({"iss": GOOGLE_ISSUER, "aud": audience, "azp": id, "sub": id}));
    Ok(Response::text(200, token).header("Metadata-Flavor", "Google"))
}

pub(super) fn azure_devops(world: &mut World, request: &Request) -> Outcome {
    let jobs = &world.providers.azure_devops_jobs;
    let Some(connections) = bearer(request).and_then(|token| jobs.get(token)) else {
        if request.header("x-tfs-fedauthredirect") == Some("Suppress") {
            return Err(refusal(401, "Unauthorized", "TF400813: The user is not authorized."));
        }
        return Ok(Response::text(
            203,
            "<html><title>Azure DevOps Services | Sign In</title></html>",
        ));
    };
    ensure(request.method == "POST", refusal(405, "MethodNotAllowed", "Only POST is supported."))?;
    ensure(
        request.header("content-length").is_some(),
        refusal(411, "LengthRequired", "The request must be chunked or have a content length."),
    )?;
    ensure(
        request.header("content-type") == Some("application/json")
            && request.param("api-version") == "7.1",
        refusal(400, "BadRequest", "The request needs an api-version and a JSON content type."),
    )?;
    let claims = connections.get(&request.param("serviceConnectionId")).cloned();
    let claims = claims.ok_or_else(|| refusal(404, "NotFound", "No service connection found."))?;
    Ok(Response::json(200, &json!({"oidcToken": world.issue_jwt(claims)})))
}

fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = request.header("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

impl FakeAws {
    /// Attaches a Google service account to the machine. Its tokens have `id` as `sub` and `azp`.
    pub fn set_google_account(&self, id: &str) {
        self.world().providers.google_account = Some(id.into());
    }

    /// Starts an Azure DevOps job, and gives its `SYSTEM_ACCESSTOKEN`. The job may use these
    /// service connections, each with the claims of its tokens.
    pub fn azure_devops_job(&self, connections: &[(&str, Value)]) -> String {
        let mut world = self.world();
        let token = world.secret("jobtoken");
        let connections = connections.iter().map(|(id, claims)| ((*id).into(), claims.clone()));
        world.providers.azure_devops_jobs.insert(token.clone(), connections.collect());
        token
    }

    /// Lets a service account act as an Entra client. Its tokens have the client id as subject.
    pub fn add_entra_client(&self, client_id: &str, service_account: &str) {
        self.world().providers.entra_clients.insert(client_id.into(), service_account.into());
    }

    /// Assigns an Azure managed identity. Its tokens have the client id as subject.
    pub fn add_managed_identity(&self, client_id: &str) {
        self.world().providers.managed_identities.push(client_id.into());
    }

    /// Starts a GitHub Actions job, and gives its `ACTIONS_ID_TOKEN_REQUEST_TOKEN`.
    pub fn github_job(&self, subject: &str) -> String {
        let mut world = self.world();
        let token = world.secret("jobtoken");
        world.providers.github_jobs.insert(token.clone(), subject.into());
        token
    }
}
