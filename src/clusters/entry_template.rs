//! The entries that are written for a cluster, and the options that shape them.

use std::path::{Path, PathBuf};

use url::Url;

use crate::auth::arguments::FolderArgs;
use crate::auth::cache::CacheOptions;
use crate::auth::identity::{Options, given};
use crate::clusters::eks::Cluster;
use crate::error::{Error, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Address, NewExec, UserName};
use crate::system::Env;

/// All that an entry must say to be one identity in any shell, but for its region.
#[derive(Clone)]
pub struct PinnedIdentity {
    pub options: Options,
    pub env: Vec<(String, String)>,
}

/// What the entries of one run have in common.
pub struct EntryTemplate {
    pub own: OwnCommand,
    pub absolute: bool,
    /// The first of the arguments.
    pub verb: &'static [&'static str],
    pub cache: CacheOptions,
}

impl EntryTemplate {
    /// For entries that run `get`. `cache` is this run's, and `flags` are what named it.
    pub fn new(
        absolute: bool,
        cache: &CacheOptions,
        flags: &FolderArgs,
        env: &Env,
    ) -> Result<Self> {
        // A folder that only EKS_TOKEN_CACHE_DIR names belongs to this shell, not to the entries.
        let folder = cache.folder.clone().filter(|_| flags.cache_dir.is_some());
        let cache = CacheOptions { folder, ..cache.clone() };
        Ok(Self { own: OwnCommand::find(env)?, absolute, verb: &["get"], cache })
    }

    /// The context is named by the ARN.
    pub fn addition(
        &self,
        cluster: &Cluster,
        pinned: &PinnedIdentity,
        options: &EntrySettings,
    ) -> Addition {
        let PinnedIdentity { options: identity, env } = pinned;
        let flag = if cluster.outpost_id.is_some() { "--cluster-id" } else { "--cluster-name" };
        let front = [self.verb, &[flag, cluster.signed_name(), "--region", &cluster.region]];
        let front = front.concat().into_iter().map(String::from);
        let EntrySettings { namespace, proxy_url, tls_server_name } = options.clone();
        Addition {
            cluster_arn: cluster.arn.clone(),
            address: Address { proxy_url, tls_server_name, ..cluster.address() },
            context: cluster.arn.clone(),
            namespace,
            user: UserName::PerIdentity,
            exec: NewExec {
                command: self.own.spelled(self.absolute).into(),
                args: front
                    .chain(identity.to_arguments())
                    .chain(self.cache.to_arguments())
                    .collect(),
                env: env.clone(),
            },
            identity: Options { sign_in: None, ..identity.clone() }.to_arguments(),
        }
    }
}

/// What a person or a team's rule may set beside the identity.
#[derive(Clone, Default)]
pub struct EntrySettings {
    pub namespace: Option<String>,
    pub proxy_url: Option<String>,
    pub tls_server_name: Option<String>,
}

impl EntrySettings {
    /// Refuses what kubectl or the API server would, since the entry would then be of no use.
    pub fn checked(self) -> Result<Self> {
        let Self { namespace, proxy_url, tls_server_name } = self;
        let [namespace, proxy_url, tls_server_name] =
            [namespace, proxy_url, tls_server_name].map(given);
        let is_label = |name: &str| {
            let is_allowed = |c| matches!(c, 'a'..='z' | '0'..='9' | '-');
            name.len() < 64 && name.chars().all(is_allowed) && name.trim_matches('-') == name
        };
        if let Some(name) = namespace.as_deref().filter(|name| !is_label(name)) {
            return Err(Error::usage(format!(
                "--namespace is {name:?}, which cannot name a namespace"
            ))
            .remedy("Use up to 63 lower-case letters, digits and hyphens."));
        }
        let is_host = |name: &str| rustls::pki_types::ServerName::try_from(name).is_ok();
        if !tls_server_name.as_deref().is_none_or(is_host) {
            return Err(Error::usage("--tls-server-name is not a host name")
                .remedy("Give the name alone, without https:// or a port."));
        }
        let is_proxy =
            |url: Url| matches!(url.scheme(), "http" | "https" | "socks5") && url.has_host();
        if !proxy_url.as_deref().is_none_or(|url| Url::parse(url).is_ok_and(is_proxy)) {
            // It may hold a password, so it is not repeated.
            return Err(Error::usage("--proxy-url is not a proxy address that kubectl accepts")
                .remedy("Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT."));
        }
        Ok(Self { namespace, proxy_url, tls_server_name })
    }
}

/// For an entry, which clients run from any folder.
pub fn absolute(path: impl AsRef<Path>) -> String {
    let whole = std::path::absolute(&path).unwrap_or_else(|_| PathBuf::from(path.as_ref()));
    whole.display().to_string()
}
