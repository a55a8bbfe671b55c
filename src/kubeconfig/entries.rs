//! The fields of a kubeconfig's clusters, contexts and users that matter for authentication. An
//! empty value is treated as absent.

use std::path::PathBuf;

use serde_json::Value;

use super::exec::Exec;
use super::fields::{Fields, Location};
use super::yaml::{Node, Problem, Text};
use crate::auth::exec_credential::EXTENSION;

pub struct Context {
    pub name: String,
    pub origin: Location,
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

pub struct Cluster {
    pub name: String,
    pub origin: Location,
    pub server: Option<String>,
    pub tls_server_name: Option<String>,
    pub insecure_skip_tls_verify: bool,
    pub certificate_authority: Option<PathBuf>,
    /// PEM certificates, still encoded in base64.
    pub certificate_authority_data: Option<Text>,
    /// The proxy's URL, which may contain a password.
    pub proxy_url: Option<String>,
    /// The extension that `provideClusterInfo` passes to the plugin as the cluster's `config`, or
    /// null if there is none.
    pub exec_extension: Value,
}

pub struct User {
    pub name: String,
    pub origin: Location,
    pub exec: Option<Exec>,
    /// The name of the first field, such as `token`, that holds credentials of another kind. If
    /// there is one, client-go does not run the plugin.
    pub other_credentials: Option<&'static str>,
    /// The Kubernetes user to impersonate, from the `as` field.
    pub impersonates: Option<String>,
}

const OTHER_CREDENTIALS: [&str; 7] = [
    "token",
    "tokenFile",
    "username",
    "password",
    "client-certificate",
    "client-certificate-data",
    "auth-provider",
];

impl Context {
    pub(super) fn read(
        name: String,
        origin: Location,
        fields: Fields<'_>,
    ) -> Result<Self, Problem> {
        let (cluster, user, namespace) =
            (fields.text("cluster")?, fields.text("user")?, fields.text("namespace")?);
        Ok(Self { name, origin, cluster, user, namespace })
    }
}

impl Cluster {
    pub(super) fn read(
        name: String,
        origin: Location,
        fields: Fields<'_>,
    ) -> Result<Self, Problem> {
        let extensions = fields.get("extensions").and_then(Node::items).unwrap_or_default();
        let for_exec = extensions
            .into_iter()
            .find(|item| item.get("name").and_then(Node::text) == Some(EXTENSION));
        Ok(Self {
            exec_extension: for_exec.and_then(|item| item.get("extension")).map(Node::data).into(),
            server: fields.text("server")?,
            tls_server_name: fields.text("tls-server-name")?,
            insecure_skip_tls_verify: fields.is_true("insecure-skip-tls-verify"),
            certificate_authority: fields
                .text("certificate-authority")?
                .map(|path| origin.resolve(&path)),
            certificate_authority_data: fields.shared_text("certificate-authority-data")?,
            proxy_url: fields.text("proxy-url")?,
            name,
            origin,
        })
    }
}

impl User {
    pub(super) fn read(
        name: String,
        origin: Location,
        fields: Fields<'_>,
    ) -> Result<Self, Problem> {
        let exec =
            fields.get("exec").map(|_| Exec::read(&origin, fields.map("exec")?)).transpose()?;
        let is_set = |key: &&str| fields.get(key).is_some_and(|value| value.text() != Some(""));
        Ok(Self {
            name,
            origin,
            exec,
            other_credentials: OTHER_CREDENTIALS.into_iter().find(is_set),
            impersonates: fields
                .get("as")
                .and_then(Node::text)
                .filter(|it| !it.is_empty())
                .map(Into::into),
        })
    }
}
