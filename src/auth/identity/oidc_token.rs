//! The ways in which a web identity gets its OIDC token, and the cache key of each.

use std::fmt;

use url::Url;

use super::Helper;
use super::digest::{Digest, DigestBuilder};
use crate::system::secret::Secret;

/// An OIDC token that was read from a file or a variable (`Provided`), or the command or request that
/// fetches one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OidcToken {
    Provided { token: Secret, origin: String },
    Command(Helper),
    Github { url: Url, request_token: Secret },
    Google { url: Url, host_name: String },
    Entra { url: Url, client_id: String, scope: String, assertion: Secret },
    AzureManaged { url: Url, host_name: String },
    AzureDevOps { url: Url, access_token: Secret },
}

impl OidcToken {
    pub(super) fn program(&self) -> Option<&Helper> {
        if let Self::Command(helper) = self { Some(helper) } else { None }
    }

    /// The secret of the CI job or pod, with which its cache entries are encrypted.
    pub(super) fn own_secret(&self) -> Option<&Secret> {
        match self {
            Self::Provided { token: secret, .. }
            | Self::Github { request_token: secret, .. }
            | Self::Entra { assertion: secret, .. }
            | Self::AzureDevOps { access_token: secret, .. } => Some(secret),
            // These have no stable secret. They return a new token each time, so a later run could
            // not decrypt what was encrypted with an earlier token.
            Self::Command(_) | Self::Google { .. } | Self::AzureManaged { .. } => None,
        }
    }

    /// Whether the token must be fetched on every run to learn whose it is. That is unnecessary if
    /// it is tied to the secret of one CI job or pod, because that secret is in the cache key.
    pub(super) fn is_asked_every_time(&self) -> bool {
        match self {
            Self::Command(_) | Self::Google { .. } | Self::AzureManaged { .. } => true,
            Self::Provided { .. }
            | Self::Github { .. }
            | Self::Entra { .. }
            | Self::AzureDevOps { .. } => false,
        }
    }

    pub(super) fn address(&self) -> Option<&Url> {
        match self {
            Self::Provided { .. } | Self::Command(_) => None,
            Self::Github { url, .. }
            | Self::Google { url, .. }
            | Self::Entra { url, .. }
            | Self::AzureManaged { url, .. }
            | Self::AzureDevOps { url, .. } => Some(url),
        }
    }

    pub(super) fn add_to(&self, key: &mut DigestBuilder, principal: Option<Digest>) {
        match self {
            Self::Provided { token, origin: _ } => key.add("at hand").add(token.expose()),
            Self::Command(helper) => {
                helper.add_to(key.add("command"), principal);
                key
            }
            Self::Github { url, request_token } => {
                key.add("github").add(url.as_str()).add(request_token.expose())
            }
            Self::Google { url, host_name } => key.add("google").add(url.as_str()).add(host_name),
            Self::Entra { url, client_id, scope, assertion } => {
                key.add("entra").add_list(&[url.as_str(), client_id, scope, assertion.expose()])
            }
            Self::AzureManaged { url, host_name } => {
                key.add("azure managed").add(url.as_str()).add(host_name)
            }
            Self::AzureDevOps { url, access_token } => {
                key.add("azure devops").add(url.as_str()).add(access_token.expose())
            }
        };
    }
}

impl fmt::Display for OidcToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Provided { origin, .. } => origin,
            Self::Command(helper) => return write!(f, "the command {}", helper.words[0]),
            Self::Github { .. } => "GitHub Actions",
            Self::Google { .. } => "Google Cloud",
            Self::Entra { .. } => "Microsoft Entra",
            Self::AzureManaged { .. } => "the Azure managed identity",
            Self::AzureDevOps { .. } => "Azure DevOps",
        })
    }
}
