//! Builds the cluster, user and context entries for an EKS cluster, and validates the optional
//! settings that go into them.

use std::path::Path;

use url::Url;

use crate::auth::arguments::FolderArgs;
use crate::auth::cache::CacheOptions;
use crate::auth::identity::{Options, non_blank};
use crate::clusters::eks::Cluster;
use crate::error::{Error, Result};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Address, NewExec, UserName};
use crate::system::{Env, files};

/// The options and environment variables that make an exec entry resolve to the same identity in
/// any shell. The region is not included.
#[derive(Clone)]
pub struct PinnedIdentity {
    pub options: Options,
    pub env: Vec<(String, String)>,
}

/// The parts of the exec entry that are the same for every cluster that one command writes.
pub struct EntryTemplate {
    pub own: OwnCommand,
    /// Whether entries name eks-token by its absolute path even if it is on `PATH`.
    pub absolute: bool,
    /// The subcommand that the arguments begin with, such as `get`.
    pub verb: &'static [&'static str],
    pub cache: CacheOptions,
}

impl EntryTemplate {
    /// Creates a template for entries that run `get`. `cache` holds this run's cache options, and
    /// `flags` shows whether the cache folder was named on the command line.
    pub fn new(
        absolute: bool,
        cache: &CacheOptions,
        flags: &FolderArgs,
        env: &Env,
    ) -> Result<Self> {
        // A cache folder that comes only from EKS_TOKEN_CACHE_DIR is a setting of the current
        // shell, so it is not written into the entries.
        let folder = cache.folder.clone().filter(|_| flags.cache_dir.is_some());
        let cache = CacheOptions { folder, ..cache.clone() };
        Ok(Self { own: OwnCommand::find(env)?, absolute, verb: &["get"], cache })
    }

    /// Builds the entries for `cluster`. The context is named after the cluster's ARN.
    pub fn addition(
        &self,
        cluster: &Cluster,
        pinned: &PinnedIdentity,
        options: &EntrySettings,
    ) -> Addition {
        let PinnedIdentity { options: identity, env } = pinned;
        let flag = if cluster.outpost_id.is_some() { "--cluster-id" } else { "--cluster-name" };
        let leading_args = [self.verb, &[flag, cluster.signed_name(), "--region", &cluster.region]];
        let leading_args = leading_args.concat().into_iter().map(String::from);
        let EntrySettings { namespace, proxy_url, tls_server_name } = options.clone();
        Addition {
            cluster_arn: cluster.arn.clone(),
            cluster_entry: cluster.arn.clone(),
            address: Address { proxy_url, tls_server_name, ..cluster.address() },
            context: cluster.arn.clone(),
            namespace,
            user: UserName::PerIdentity,
            exec: NewExec {
                command: self.own.spelled(self.absolute).into(),
                args: leading_args
                    .chain(identity.to_arguments())
                    .chain(self.cache.to_arguments())
                    .collect(),
                env: env.clone(),
            },
            identity: Options { sign_in: None, reuse_helper: None, ..identity.clone() }
                .to_arguments(),
        }
    }
}

/// Kubeconfig settings, other than the identity, that the user or a rule in a team's file may set.
#[derive(Clone, Default)]
pub struct EntrySettings {
    pub namespace: Option<String>,
    pub proxy_url: Option<String>,
    pub tls_server_name: Option<String>,
}

impl EntrySettings {
    /// Rejects values that kubectl or the API server would reject, since they would make the entry
    /// unusable.
    pub fn checked(self) -> Result<Self> {
        let Self { namespace, proxy_url, tls_server_name } = self;
        let [namespace, proxy_url, tls_server_name] =
            [namespace, proxy_url, tls_server_name].map(non_blank);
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
            // The URL may contain a password, so the message does not quote it.
            return Err(Error::usage("--proxy-url is not a proxy address that kubectl accepts")
                .remedy("Write it as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT."));
        }
        Ok(Self { namespace, proxy_url, tls_server_name })
    }
}

/// Makes `path` absolute so that it can be written into an entry, which clients run from any
/// folder.
pub fn absolute(path: impl AsRef<Path>) -> String {
    files::absolute(path.as_ref()).display().to_string()
}
