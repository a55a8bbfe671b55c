//! The sources of an identity's initial credentials, before any role is assumed, with the
//! properties and the cache key of each.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use super::digest::DigestBuilder;
use super::{Console, Digest, Helper, OidcToken, Portal, SessionName, SignIn};
use crate::system::address::origin;
use crate::system::secret::{AccessKeys, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    AccessKeys(AccessKeys, KeysOrigin),
    WebIdentity(WebIdentity),
    Sso(Sso),
    Console(Console),
    Helper(Helper),
    Container(Container),
    Instance(Instance),
}

/// Where a set of access keys was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeysOrigin {
    Environment,
    /// A profile. Some sign-in tools write an expiry time beside the keys, which is kept in
    /// `noted_expiry`. That time may be left over from earlier keys.
    Profile {
        name: String,
        noted_expiry: Option<i64>,
    },
    LegacyFile(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WebIdentity {
    pub token: OidcToken,
    pub role_arn: String,
    pub session_name: SessionName,
    pub duration: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sso {
    pub portal: Portal,
    pub account_id: String,
    pub role_name: String,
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
    /// True if no setting asked for instance metadata, and it is tried only because no other source
    /// was found.
    pub last_resort: bool,
}

/// The properties of a source that the rest of the program acts on. There is deliberately no
/// `Default`, so that a new source has to state every one of them.
pub struct SourceTraits<'a> {
    /// Whether the source's credentials are cached on disk. Long-term keys are not, and neither are
    /// credentials from a `credential_process` or from the platform.
    pub is_cached: bool,
    /// Whether the source can return a different principal without any change to the files and
    /// variables that we read. Such a source is queried on every run, and cached sessions are
    /// looked up by the principal that it returns.
    pub is_asked_every_time: bool,
    /// The program that the source runs. It may prompt the user.
    pub program: Option<&'a Helper>,
    /// The secret of a CI job or pod that is exchanged for the credentials: an OIDC token, or the
    /// token that is used to request one. It must be part of the cache key.
    pub own_secret: Option<&'a Secret>,
    /// The browser sign-in that the source depends on. Once it ends, the user has to sign in again.
    pub sign_in: Option<SignIn<'a>>,
    /// The URL that the source sends a request to, other than AWS's service endpoints.
    pub address: Option<&'a Url>,
    /// Whether the credentials may be an IAM user's long-term keys, which an MFA session requires.
    pub may_be_long_term: bool,
    /// The environment variables that select the source and hold no secret. When we suggest a
    /// `login` command, it includes them.
    pub variables: &'static [&'static str],
}

impl Source {
    pub fn traits(&self) -> SourceTraits<'_> {
        match self {
            Self::AccessKeys(keys, _) => SourceTraits {
                is_cached: false,
                is_asked_every_time: false,
                program: None,
                own_secret: None,
                sign_in: None,
                address: None,
                may_be_long_term: keys.session_token.is_none(),
                variables: &["AWS_CREDENTIAL_EXPIRATION"],
            },
            Self::WebIdentity(web) => SourceTraits {
                is_cached: true,
                is_asked_every_time: web.token.is_asked_every_time(),
                program: web.token.program(),
                own_secret: web.token.own_secret(),
                sign_in: None,
                address: web.token.address(),
                may_be_long_term: false,
                variables: &[
                    "AWS_WEB_IDENTITY_TOKEN_FILE",
                    "AWS_ROLE_ARN",
                    "AWS_ROLE_SESSION_NAME",
                ],
            },
            Self::Sso(sso) => SourceTraits {
                is_cached: true,
                is_asked_every_time: false,
                program: None,
                own_secret: None,
                sign_in: Some(SignIn::IdentityCenter(&sso.portal)),
                address: None,
                may_be_long_term: false,
                variables: &[],
            },
            Self::Console(console) => SourceTraits {
                is_cached: false,
                is_asked_every_time: false,
                program: None,
                own_secret: None,
                sign_in: Some(SignIn::Console(console)),
                address: None,
                may_be_long_term: false,
                variables: &[],
            },
            Self::Helper(helper) => SourceTraits {
                is_cached: false,
                is_asked_every_time: true,
                program: Some(helper),
                own_secret: None,
                sign_in: None,
                address: None,
                may_be_long_term: true,
                variables: &[
                    "AWS_PROFILE",
                    "AWS_DEFAULT_PROFILE",
                    "AWS_REGION",
                    "AWS_DEFAULT_REGION",
                ],
            },
            Self::Container(container) => SourceTraits {
                is_cached: false,
                is_asked_every_time: !container.is_aws_agent(),
                program: None,
                own_secret: None,
                sign_in: None,
                address: Some(&container.url),
                may_be_long_term: false,
                variables: &[
                    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                ],
            },
            Self::Instance(instance) => SourceTraits {
                is_cached: false,
                is_asked_every_time: true,
                program: None,
                own_secret: None,
                sign_in: None,
                address: Some(&instance.endpoint),
                may_be_long_term: false,
                variables: &["AWS_EC2_METADATA_SERVICE_ENDPOINT"],
            },
        }
    }

    /// Returns the credentials if they are in the environment or a file, and need not be fetched.
    /// An expiry time from a profile is ignored once it has passed, since it may be left over.
    pub fn static_keys(&self, now: i64) -> Option<AccessKeys> {
        let Self::AccessKeys(keys, origin) = self else { return None };
        let future_expiry = match origin {
            KeysOrigin::Profile { noted_expiry, .. } => noted_expiry.filter(|&end| end > now),
            KeysOrigin::Environment | KeysOrigin::LegacyFile(_) => None,
        };
        Some(AccessKeys { expires: keys.expires.or(future_expiry), ..keys.clone() })
    }

    /// Whether no setting asked for this source, and it is tried only because no other was found.
    pub fn is_last_resort(&self) -> bool {
        matches!(self, Self::Instance(Instance { last_resort: true, .. }))
    }

    pub(super) fn program_mut(&mut self) -> Option<&mut Helper> {
        match self {
            Self::Helper(helper)
            | Self::WebIdentity(WebIdentity { token: OidcToken::Command(helper), .. }) => {
                Some(helper)
            }
            _ => None,
        }
    }

    /// Adds this source to a cache key. `principal` is a digest of who the source turned out to be,
    /// for a source that is asked every time.
    ///
    /// Each pattern lists every field, so that a new field cannot be left out of the key by
    /// accident.
    pub(super) fn add_to(&self, key: &mut DigestBuilder, principal: Option<Digest>) {
        match self {
            Self::AccessKeys(
                AccessKeys { access_key_id, secret_access_key, session_token, expires },
                _origin,
            ) => {
                key.add("keys").add(access_key_id).add(secret_access_key.expose());
                key.add_optional(session_token.as_ref().map(Secret::expose))
                    .add_optional(expires.map(i64::to_be_bytes));
            }
            Self::WebIdentity(WebIdentity { token, role_arn, session_name, duration }) => {
                key.add("web identity").add(role_arn).add_optional(duration.map(i32::to_be_bytes));
                session_name.add_to(key);
                token.add_to(key, principal);
            }
            Self::Sso(Sso { portal, account_id, role_name }) => {
                let Portal {
                    start_url,
                    region,
                    session: _,
                    is_inferred: _,
                    scopes: _,
                    sign_in_file,
                } = portal;
                key.add("sso")
                    .add_list(&[start_url, region, account_id, role_name])
                    .add(sign_in_file.lineage());
            }
            Self::Console(Console { session, profile: _, sign_in_file }) => {
                key.add("console").add(session).add(sign_in_file.lineage());
            }
            Self::Helper(helper) => {
                helper.add_to(key.add("helper"), principal);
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
        if let Some(principal) = principal {
            key.add(principal.to_string());
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AccessKeys(keys, KeysOrigin::Environment) => {
                write!(f, "access key {} from the environment", keys.masked_id())
            }
            Self::AccessKeys(keys, KeysOrigin::Profile { name, .. }) => {
                write!(f, "access key {} from profile {name}", keys.masked_id())
            }
            Self::AccessKeys(keys, KeysOrigin::LegacyFile(path)) => {
                write!(f, "access key {} from {}", keys.masked_id(), path.display())
            }
            Self::WebIdentity(web) => {
                write!(f, "web identity token from {} -> role {}", web.token, web.role_arn)
            }
            Self::Sso(sso) => write!(
                f,
                "Identity Center role {} in account {} at {}",
                sso.role_name, sso.account_id, sso.portal.start_url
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
