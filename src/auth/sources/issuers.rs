//! Fetches an OIDC token for web identity federation: from a command, GitHub Actions, Google Cloud,
//! Microsoft Entra, an Azure managed identity or Azure DevOps.

use http::Method;
use serde_json::Value;
use url::{Url, form_urlencoded};
use zeroize::Zeroizing;

use super::claims::Claims;
use super::platform_request::PlatformRequest;
use super::{SourceContext, program};
use crate::auth::aws::reply;
use crate::auth::identity::{Helper, OidcToken};
use crate::auth::net::{self, HttpClient, Route};
use crate::error::{Error, Result};
use crate::system::secret::Secret;
use crate::system::text;

pub fn fetch_token(io: SourceContext<'_>, source: &OidcToken) -> Result<Secret> {
    let net = &io.aws.net;
    match source {
        OidcToken::Provided { token, .. } => Ok(token.clone()),
        OidcToken::Command(helper) => command(io, helper),
        OidcToken::Github { url, request_token } => github(net, url, request_token),
        OidcToken::Google { url, .. } => google(net, url),
        OidcToken::Entra { url, client_id, scope, assertion } => {
            entra(net, url, client_id, scope, assertion)
        }
        OidcToken::AzureManaged { url, .. } => azure_managed(net, url),
        OidcToken::AzureDevOps { url, access_token } => azure_devops(net, url, access_token),
    }
}

fn command(io: SourceContext<'_>, helper: &Helper) -> Result<Secret> {
    let output = program::run(io, "the command", &helper.words, helper.key)?;
    as_jwt(output.expose()).ok_or_else(|| {
        let is_empty = text::trim(output.expose()).is_empty();
        let what = if is_empty { "nothing" } else { "something that is not a JWT" };
        Error::config(format!("it printed {what}"))
            .remedy("It must print the OIDC token to stdout, and nothing else.")
    })
}

fn github(net: &HttpClient, url: &Url, request_token: &Secret) -> Result<Secret> {
    let bearer = bearer(request_token);
    let request = net::request(Method::GET, url, &[("authorization", &bearer)], Vec::new())?;
    let service = PlatformRequest {
        who: "GitHub's token service",
        route: Route::Internet,
        secrets: &[request_token],
        retryable_statuses: &[],
        remedy: "Check that the job has `permissions: id-token: write`, and is still running.",
    };
    service.json(net, &request, token_field("value"))
}

fn google(net: &HttpClient, url: &Url) -> Result<Secret> {
    let get =
        |url: &Url| net::request(Method::GET, url, &[("metadata-flavor", "Google")], Vec::new());
    let service = PlatformRequest {
        who: "Google's metadata server",
        route: Route::Direct,
        secrets: &[],
        retryable_statuses: &[],
        remedy: "Check that this machine has a service account. On GKE, link the pod's service account to an IAM service account.",
    };
    service.check_presence(net, &get(&with_path(url, "/computeMetadata/v1/"))?, "Google Cloud")?;
    let (head, body) = service.reply(net, &get(url)?)?.into_parts();
    let token = str::from_utf8(&Zeroizing::new(body)).ok().and_then(as_jwt);
    token.ok_or_else(|| {
        reply::unreadable(service.who, head.status.as_u16()).remedy(
            "Check that this runs in Google Cloud, and that GCE_METADATA_HOST is unset or right.",
        )
    })
}

fn entra(
    net: &HttpClient,
    url: &Url,
    client_id: &str,
    scope: &str,
    assertion: &Secret,
) -> Result<Secret> {
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "client_credentials")
        .append_pair("client_id", client_id)
        .append_pair("scope", scope)
        .append_pair(
            "client_assertion_type",
            "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        )
        .append_pair("client_assertion", assertion.expose())
        .finish();
    let headers = [("content-type", "application/x-www-form-urlencoded")];
    let request = net::request(Method::POST, url, &headers, form.into())?;
    let service = PlatformRequest {
        who: "Microsoft Entra",
        route: Route::Internet,
        secrets: &[assertion],
        retryable_statuses: &[],
        remedy: "Check --audience, and that the identity has a federated credential for this cluster and service account.",
    };
    service.json(net, &request, token_field("access_token"))
}

fn azure_managed(net: &HttpClient, url: &Url) -> Result<Secret> {
    let get = |url: &Url| net::request(Method::GET, url, &[("metadata", "true")], Vec::new());
    let service = PlatformRequest {
        who: "Azure's identity service",
        route: Route::Direct,
        secrets: &[],
        retryable_statuses: &[404, 410],
        remedy: "Check --audience, and that a managed identity is assigned. AZURE_CLIENT_ID chooses among several.",
    };
    service.check_presence(net, &get(&with_path(url, "/metadata/versions"))?, "Azure")?;
    service.json(net, &get(url)?, token_field("access_token"))
}

fn azure_devops(net: &HttpClient, url: &Url, access_token: &Secret) -> Result<Secret> {
    let bearer = bearer(access_token);
    let headers = [
        ("authorization", bearer.as_str()),
        ("content-type", "application/json"),
        ("content-length", "0"),
        // Without this header, Azure DevOps answers a bad access token with a sign-in page instead
        // of an error.
        ("x-tfs-fedauthredirect", "Suppress"),
    ];
    let request = net::request(Method::POST, url, &headers, Vec::new())?;
    let service = PlatformRequest {
        who: "Azure DevOps",
        route: Route::Internet,
        secrets: &[access_token],
        retryable_statuses: &[],
        remedy: "Check that the job is still running, that one of its tasks names the service connection,\n\
                 and that you passed the connection's ID and not its name.",
    };
    service.json(net, &request, token_field("oidcToken"))
}

fn bearer(token: &Secret) -> Zeroizing<String> {
    Zeroizing::new(format!("Bearer {}", token.expose()))
}

fn token_field(name: &str) -> impl Fn(&Value) -> Option<Secret> {
    move |json| json[name].as_str().filter(|token| !token.is_empty()).map(Secret::new)
}

fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

/// Returns `output`, trimmed and unquoted, if it is a JWT. Output of any other form might be an
/// unrelated secret, so it must not be sent to STS.
pub fn as_jwt(output: &str) -> Option<Secret> {
    let token = text::unquote(output);
    let is_part = |part: &str| {
        !part.is_empty() && part.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_=".contains(&c))
    };
    let has_jwt_shape = token.split('.').count() == 3 && token.split('.').all(is_part);
    has_jwt_shape.then(|| Secret::new(token)).filter(|token| Claims::of(token).is_some())
}
