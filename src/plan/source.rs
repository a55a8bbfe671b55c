//! Where the first credentials come from.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::key::{Key, KeyBuilder};
use super::{LoginFile, SessionName};
use crate::net::origin;
use crate::secret::{Keys, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Keys(Keys, KeysOrigin),
    WebIdentity(WebIdentity),
    Sso(Sso),
    Console(Console),
    Helper(Helper),
    Container(Container),
    Instance(Instance),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeysOrigin {
    Environment,
    Profile(String),
    LegacyFile(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebIdentity {
    pub token: OidcToken,
    pub role_arn: String,
    pub session_name: SessionName,
    pub duration: Option<i32>,
}

/// An OIDC token that is at hand, or the request that fetches one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OidcToken {
    AtHand { token: Secret, origin: String },
    Github { url: Url, request_token: Secret },
    Entra { url: Url, client_id: String, scope: String, assertion: Secret },
    AzureManaged { url: Url, host_name: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sso {
    pub start_url: String,
    pub region: String,
    pub account_id: String,
    pub role_name: String,
    /// The `[sso-session]`. The legacy layout has none.
    pub session: Option<String>,
    pub scopes: Vec<String>,
    pub login: LoginFile,
}

/// The console sign-in that `aws login` makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Console {
    pub session: String,
    pub profile: String,
    pub login: LoginFile,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// Never empty. The arguments may hold secrets, so only the program is ever shown.
    pub words: Vec<String>,
    /// A digest of the words and of the surroundings that steer the helper.
    pub key: Key,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub url: Url,
    pub token: Option<Secret>,
    pub host_name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    pub endpoint: Url,
    pub host_name: String,
    pub timeout: Duration,
    pub attempts: u32,
    /// Nothing asked for this source: it is tried because there is no other.
    pub last_resort: bool,
}

impl Source {
    /// Each pattern names every field, so that a new one cannot be left out by accident.
    pub(super) fn add_to(&self, key: &mut KeyBuilder) {
        match self {
            Self::Keys(
                Keys { access_key_id, secret_access_key, session_token, expires },
                _origin,
            ) => {
                key.add("keys").add(access_key_id).add(secret_access_key.expose());
                key.add_optional(session_token.as_ref().map(Secret::expose))
                    .add_optional(expires.map(i64::to_be_bytes));
            }
            Self::WebIdentity(WebIdentity { token, role_arn, session_name, duration }) => {
                key.add("web identity").add(role_arn).add_optional(duration.map(i32::to_be_bytes));
                session_name.add_to(key);
                token.add_to(key);
            }
            Self::Sso(Sso {
                start_url,
                region,
                account_id,
                role_name,
                session: _,
                scopes: _,
                login,
            }) => {
                key.add("sso")
                    .add_list(&[start_url, region, account_id, role_name])
                    .add(login.lineage());
            }
            Self::Console(Console { session, profile: _, login }) => {
                key.add("console").add(session).add(login.lineage());
            }
            Self::Helper(Helper { words: _, key: helper }) => {
                key.add("helper").add(helper.to_string());
            }
            Self::Container(Container { url, token, host_name }) => {
                key.add("container")
                    .add(url.as_str())
                    .add_optional(token.as_ref().map(Secret::expose))
                    .add(host_name);
            }
            Self::Instance(Instance {
                endpoint,
                host_name,
                timeout: _,
                attempts: _,
                last_resort: _,
            }) => {
                key.add("instance").add(endpoint.as_str()).add(host_name);
            }
        }
    }
}

impl OidcToken {
    fn add_to(&self, key: &mut KeyBuilder) {
        match self {
            Self::AtHand { token, origin: _ } => key.add("at hand").add(token.expose()),
            Self::Github { url, request_token } => {
                key.add("github").add(url.as_str()).add(request_token.expose())
            }
            Self::Entra { url, client_id, scope, assertion } => {
                key.add("entra").add_list(&[url.as_str(), client_id, scope, assertion.expose()])
            }
            Self::AzureManaged { url, host_name } => {
                key.add("azure managed").add(url.as_str()).add(host_name)
            }
        };
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keys(keys, KeysOrigin::Environment) => {
                write!(f, "access key {} from the environment", keys.masked_id())
            }
            Self::Keys(keys, KeysOrigin::Profile(name)) => {
                write!(f, "access key {} from profile {name}", keys.masked_id())
            }
            Self::Keys(keys, KeysOrigin::LegacyFile(path)) => {
                write!(f, "access key {} from {}", keys.masked_id(), path.display())
            }
            Self::WebIdentity(web) => {
                write!(f, "web identity token from {} -> role {}", web.token, web.role_arn)
            }
            Self::Sso(sso) => write!(
                f,
                "Identity Center role {} in account {} at {}",
                sso.role_name, sso.account_id, sso.start_url
            ),
            Self::Console(console) => write!(f, "`aws login` session {}", console.session),
            Self::Helper(helper) => write!(f, "credential_process {}", helper.words[0]),
            Self::Container(container) => {
                write!(f, "container credentials from {}", origin(&container.url))
            }
            Self::Instance(instance) => {
                write!(f, "instance role from {}", origin(&instance.endpoint))
            }
        }
    }
}

impl fmt::Display for OidcToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AtHand { origin, .. } => origin,
            Self::Github { .. } => "GitHub Actions",
            Self::Entra { .. } => "Microsoft Entra",
            Self::AzureManaged { .. } => "the Azure managed identity",
        })
    }
}
