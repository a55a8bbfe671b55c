//! Parses `--web-identity`, and builds the request that fetches an OIDC token from each issuer.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::setting::{Origin, Setting};
use super::values::http_url;
use super::workload::{METADATA_SERVICE, is_confidential, read_token, token_in_file, variable_or};
use super::{Helper, OidcToken};
use crate::auth::token::host::Partition;
use crate::error::{Error, Result};
use crate::system::secret::Secret;
use crate::system::{self, Env, files, shell};

const FLAG: Origin<'static> = Origin::Flag("--web-identity");
const DEFAULT_AUDIENCE: &str = "sts.amazonaws.com";
const ENTRA_AUTHORITY: &str = "https://login.microsoftonline.com";
const GOOGLE_METADATA_HOST: &str = "metadata.google.internal";

/// The value of `--web-identity`, which says where to get the OIDC token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WebIdentityOption {
    Github,
    Google,
    Azure,
    AzureMsi,
    /// Holds the ID of an Azure DevOps service connection.
    AzureDevOps(String),
    Command(String),
    File(String),
    Variable(String),
}

impl FromStr for WebIdentityOption {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once(':').filter(|(_, value)| !value.is_empty());
        // A shell expands `env:$NAME` or `command:$(LINE)` to the token itself. Reject a value that
        // looks like a JWT here, before it can be logged, shown or saved.
        let value = parts.map_or(text, |(_, value)| value).trim_start_matches([' ', '"', '\'']);
        if value.starts_with("eyJ") && value.contains('.') && !text.starts_with("file:") {
            return Err(Error::usage("--web-identity holds a token, and not where to get one")
                .remedy("Use env:NAME with the variable's name, or command:LINE with the command itself. Write no $ before either."));
        }
        match (text, parts) {
            ("github", _) => Ok(Self::Github),
            ("gcp", _) => Ok(Self::Google),
            ("azure", _) => Ok(Self::Azure),
            ("azure-msi", _) => Ok(Self::AzureMsi),
            (_, Some(("azure-devops", id))) => Ok(Self::AzureDevOps(id.trim().into())),
            (_, Some(("command", line))) => Ok(Self::Command(line.into())),
            (_, Some(("file", path))) => Ok(Self::File(path.into())),
            (_, Some(("env", name))) if !name.contains('.') => Ok(Self::Variable(name.into())),
            ("azure-devops" | "azure-devops:", _) => {
                Err(Error::usage("--web-identity azure-devops needs the ID of a service connection")
                    .remedy("Write azure-devops:CONNECTION_ID. An AzureCLI task has the ID in AZURESUBSCRIPTION_SERVICE_CONNECTION_ID."))
            }
            _ => Err(Error::usage("--web-identity takes github, gcp, azure, azure-msi, azure-devops:CONNECTION_ID, command:LINE, file:PATH or env:NAME")
                .remedy("For GitLab, Bitbucket and HCP Terraform, use env:NAME. For Buildkite and CircleCI, use command:LINE.")),
        }
    }
}

impl WebIdentityOption {
    /// Makes a relative file or program path absolute, so that the option works from any folder.
    pub fn with_absolute_paths(self, env: &Env) -> Self {
        let absolute = |path: &Path| files::absolute(path).display().to_string();
        match self {
            Self::File(path) => Self::File(absolute(&env.expand_path(&path))),
            Self::Command(line) => match shell::split(&line).as_deref() {
                Some([program, arguments @ ..]) if is_relative_path(program) => {
                    let words = [&[absolute(program.as_ref())], arguments].concat();
                    Self::Command(shell::join(&words))
                }
                _ => Self::Command(line),
            },
            other => other,
        }
    }

    /// Reads the environment variable `name`, and fails with `remedy` if it is not set.
    fn require<'a>(&self, env: &Env, name: &'a str, remedy: &str) -> Result<Setting<'a>> {
        Setting::variable(env, &[name]).ok_or_else(|| {
            Error::config(format!("--web-identity {self} needs {name}, which is not set"))
                .remedy(remedy)
        })
    }
}

/// Whether `program` is a path relative to the working folder, and not a name to look up in `PATH`.
fn is_relative_path(program: &str) -> bool {
    let path = Path::new(program);
    path.is_relative() && path.components().count() > 1 && !program.starts_with('~')
}

/// Resolves `--web-identity` and `--audience` into an OIDC token, or into the request or command
/// that will fetch one.
pub fn token(
    choice: &WebIdentityOption,
    audience: Option<&str>,
    env: &Env,
    region: Option<&str>,
) -> Result<OidcToken> {
    use WebIdentityOption as Choice;
    let require = |name, remedy: &str| choice.require(env, name, remedy);
    let reject_audience = |why: &str, remedy: &str| {
        Err(Error::usage(format!("--audience cannot change {why}")).remedy(remedy))
    };
    match (choice, audience) {
        (Choice::File(_) | Choice::Variable(_), Some(_)) => reject_audience(
            "a token that is already issued",
            "Set the audience where the token is made.",
        ),
        (Choice::Command(_), Some(_)) => reject_audience(
            "the token that a command prints",
            "Ask for the audience in the command itself.",
        ),
        (Choice::AzureDevOps(_), Some(_)) => {
            reject_audience("the audience that Azure DevOps gives its tokens", "Remove it.")
        }
        (Choice::Azure | Choice::AzureMsi, None) => {
            Err(Error::usage(format!("--web-identity {choice} needs --audience"))
                .remedy("Pass the Entra application's ID URI, such as api://NAME."))
        }
        (Choice::File(path), None) => token_in_file(&env.expand_path(path), FLAG),
        (Choice::Variable(name), None) => {
            let token = require(name, remedy_for_unset(name))?;
            Ok(OidcToken::Provided { token: Secret::new(token.value), origin: format!("${name}") })
        }
        (Choice::Command(line), None) => {
            Helper::parse(&Setting { value: line.clone(), origin: FLAG }, env)
                .map(OidcToken::Command)
        }
        (Choice::Github, audience) => {
            const REMEDY: &str = "Give the job `permissions: id-token: write`.";
            let mut url = confidential_url(&require("ACTIONS_ID_TOKEN_REQUEST_URL", REMEDY)?)?;
            let is_china = Partition::of(region).name == "aws-cn";
            let default = if is_china { "sts.amazonaws.com.cn" } else { DEFAULT_AUDIENCE };
            url.query_pairs_mut().append_pair("audience", audience.unwrap_or(default));
            let request_token = require("ACTIONS_ID_TOKEN_REQUEST_TOKEN", REMEDY)?.value;
            Ok(OidcToken::Github { url, request_token: Secret::new(request_token) })
        }
        (Choice::Google, audience) => {
            let path = "computeMetadata/v1/instance/service-accounts/default/identity";
            let mut url = with_path(google_metadata_server(env)?, path.split('/'));
            url.query_pairs_mut().append_pair("audience", audience.unwrap_or(DEFAULT_AUDIENCE));
            Ok(OidcToken::Google { url, host_name: system::host_name() })
        }
        (Choice::Azure, Some(audience)) => {
            const REMEDY: &str = "Label the pod azure.workload.identity/use: \"true\", annotate its service account, and restart it.";
            let file = require("AZURE_FEDERATED_TOKEN_FILE", REMEDY)?;
            let authority =
                confidential_url(&variable_or(env, "AZURE_AUTHORITY_HOST", ENTRA_AUTHORITY))?;
            let tenant = require("AZURE_TENANT_ID", REMEDY)?.value;
            Ok(OidcToken::Entra {
                url: with_path(authority, [&tenant, "oauth2", "v2.0", "token"]),
                client_id: require("AZURE_CLIENT_ID", REMEDY)?.value,
                assertion: read_token(Path::new(&file.value), file.origin)?,
                scope: format!("{}/.default", audience.trim_end_matches("/.default")),
            })
        }
        (Choice::AzureMsi, Some(audience)) => {
            let host =
                http_url(&variable_or(env, "AZURE_POD_IDENTITY_AUTHORITY_HOST", METADATA_SERVICE))?;
            let mut url = with_path(host, ["metadata", "identity", "oauth2", "token"]);
            url.query_pairs_mut()
                .extend_pairs([("api-version", "2018-02-01"), ("resource", audience)])
                .extend_pairs(env.get("AZURE_CLIENT_ID").map(|id| ("client_id", id)));
            Ok(OidcToken::AzureManaged { url, host_name: system::host_name() })
        }
        (Choice::AzureDevOps(connection), None) => {
            let address = require(
                "SYSTEM_OIDCREQUESTURI",
                "Azure Pipelines sets it in each step. If this runs in a container that the step starts, pass it in.",
            )?;
            let mut url = with_path(confidential_url(&address)?, []);
            url.query_pairs_mut()
                .extend_pairs([("api-version", "7.1"), ("serviceConnectionId", connection)]);
            let access_token = require(
                "SYSTEM_ACCESSTOKEN",
                "Azure DevOps hides it unless the step asks for it. Add this to the step:\n\
                 env:\n  SYSTEM_ACCESSTOKEN: $(System.AccessToken)",
            )?;
            Ok(OidcToken::AzureDevOps { url, access_token: Secret::new(access_token.value) })
        }
    }
}

fn remedy_for_unset(variable: &str) -> &'static str {
    match variable {
        "BITBUCKET_STEP_OIDC_TOKEN" => "Add `oidc: true` to the step.",
        "TFC_WORKLOAD_IDENTITY_TOKEN" => {
            "Set the environment variable TFC_WORKLOAD_IDENTITY_AUDIENCE in the workspace."
        }
        _ => "Have the job put its OIDC token there. On GitLab, name it under id_tokens.",
    }
}

fn google_metadata_server(env: &Env) -> Result<Url> {
    let host = variable_or(env, "GCE_METADATA_HOST", GOOGLE_METADATA_HOST);
    let url = Url::parse(&format!("http://{}", host.value.trim_start_matches("http://"))).ok();
    url.filter(|url| url.path() == "/" && url.query().is_none())
        .ok_or_else(|| host.error("is not a host").remedy("Write it as HOST or HOST:PORT."))
}

/// Parses a URL that will be sent a secret, and so must use HTTPS or a loopback address.
fn confidential_url(setting: &Setting<'_>) -> Result<Url> {
    Some(http_url(setting)?).filter(is_confidential).ok_or_else(|| {
        setting.error("would have a token sent over plain HTTP").remedy("Use an https:// URL.")
    })
}

fn with_path<'a>(mut url: Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

impl fmt::Display for WebIdentityOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Github => f.write_str("github"),
            Self::Google => f.write_str("gcp"),
            Self::Azure => f.write_str("azure"),
            Self::AzureMsi => f.write_str("azure-msi"),
            Self::AzureDevOps(connection) => write!(f, "azure-devops:{connection}"),
            Self::Command(line) => write!(f, "command:{line}"),
            Self::File(path) => write!(f, "file:{path}"),
            Self::Variable(name) => write!(f, "env:{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_addresses_are_the_platforms_own() {
        for (choice, want) in [
            (
                WebIdentityOption::AzureMsi,
                "http://169.254.169.254/metadata/identity/oauth2/token?api-version=2018-02-01&resource=api%3A%2F%2Fa%26b",
            ),
            (
                WebIdentityOption::Google,
                "http://metadata.google.internal/computeMetadata/v1/instance/service-accounts/default/identity?audience=api%3A%2F%2Fa%26b",
            ),
        ] {
            let token = token(&choice, Some("api://a&b"), &Env::default(), None).unwrap();
            assert_eq!(token.address().unwrap().as_str(), want);
        }
    }
}
