//! Services that give a workload an OIDC token: Entra, Azure's managed identity, GitHub Actions.

use std::collections::HashMap;

use serde_json::json;

use super::refusal::{Outcome, ensure, refusal};
use super::{FakeAws, World, jwt};
use crate::net::{Request, Response};
use crate::time::HOUR;

pub const AZURE_TENANT: &str = "00000000-1111-2222-3333-444444444444";
pub const AZURE_ISSUER: &str = "https://sts.windows.net/00000000-1111-2222-3333-444444444444/";
pub const GITHUB_ISSUER: &str = "https://token.actions.githubusercontent.com";

#[derive(Default)]
pub(super) struct Providers {
    /// The service account that each Entra client federates with.
    entra_clients: HashMap<String, String>,
    /// Client ids. The first answers a request that names none.
    managed_identities: Vec<String>,
    /// Subjects, by request token.
    github_jobs: HashMap<String, String>,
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
            jwt::has_audience(&claims, "api://AzureADTokenExchange")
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
    let (scheme, token) =
        request.header("authorization").and_then(|value| value.split_once(' ')).unwrap_or_default();
    let subject =
        world.providers.github_jobs.get(token).filter(|_| scheme.eq_ignore_ascii_case("bearer"));
    let subject = subject.ok_or_else(|| refusal(401, "Unauthorized", "Bad credentials"))?.clone();
    ensure(
        request.param("api-version") == "2.0",
        refusal(400, "BadRequest", "api-version is missing"),
    )?;
    let audience = request.params().remove("audience").unwrap_or("https://github.com/acme".into());
    let token = world.web_token(GITHUB_ISSUER, &audience, &subject);
    Ok(Response::json(200, &json!({"value": token})))
}

impl FakeAws {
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
