//! The parts of clusters, contexts and users that bear on authentication. An empty value counts as absent.

use std::fmt;
use std::path::{Path, PathBuf, is_separator};

use serde_json::Value;

use super::yaml::{Node, Problem, Text};
use crate::exec;
use crate::system::Env;

/// Where an entry is written.
#[derive(Clone)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
}

impl Location {
    /// client-go takes a relative path from the folder of the file that holds it.
    fn resolve(&self, path: &str) -> PathBuf {
        let joined = self.file.parent().unwrap_or(Path::new("")).join(path);
        std::path::absolute(&joined).unwrap_or(joined)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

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
    /// PEM, still in base64.
    pub certificate_authority_data: Option<Text>,
    /// May hold a password.
    pub proxy_url: Option<String>,
    /// What `provideClusterInfo` passes to the plugin as the cluster's `config`, or null.
    pub exec_extension: Value,
}

pub struct User {
    pub name: String,
    pub origin: Location,
    pub exec: Option<Exec>,
    /// The first field, such as `token`, that holds credentials of another kind. client-go then runs no plugin.
    pub other_credentials: Option<&'static str>,
}

pub struct Exec {
    pub api_version: Option<String>,
    /// As written.
    pub command: String,
    /// What client-go runs: a bare name to look up in `PATH`, or an absolute path.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// May hold secrets.
    pub env: Vec<(String, String)>,
    pub interactive_mode: Option<String>,
    pub provide_cluster_info: bool,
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
            .find(|item| item.get("name").and_then(Node::text) == Some(exec::EXTENSION));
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
        })
    }
}

impl Exec {
    fn read(origin: &Location, fields: Fields<'_>) -> Result<Self, Problem> {
        let command = fields.text("command")?.unwrap_or_default();
        let variable = |node| {
            let pair = Fields::of(node, "an item of `env`")?;
            Ok((pair.text("name")?.unwrap_or_default(), pair.text("value")?.unwrap_or_default()))
        };
        Ok(Self {
            api_version: fields.text("apiVersion")?,
            program: if command.contains(is_separator) {
                origin.resolve(&command)
            } else {
                PathBuf::from(&command)
            },
            command,
            args: fields
                .list("args")?
                .into_iter()
                .map(|arg| text(arg, "an item of `args`"))
                .collect::<Result<_, _>>()?,
            env: fields.list("env")?.into_iter().map(variable).collect::<Result<_, _>>()?,
            interactive_mode: fields.text("interactiveMode")?,
            provide_cluster_info: fields.is_true("provideClusterInfo"),
        })
    }

    /// The environment that the plugin gets when its caller has `inherited`.
    pub fn environment(&self, inherited: &Env) -> Env {
        inherited.with(self.env.iter().map(|(name, value)| (name, value)))
    }
}

/// A map whose fields are checked for their shape as they are read. An absent map has no fields.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(Option<&'a Node>);

impl<'a> Fields<'a> {
    pub fn of(node: &'a Node, what: &str) -> Result<Self, Problem> {
        if node.is_map() || node.is_null() {
            return Ok(Self(Some(node)));
        }
        Err(Problem::at(node.line(), format!("{what} must be a map of keys and values")))
    }

    fn get(self, key: &str) -> Option<&'a Node> {
        self.0?.get(key)
    }

    pub fn map(self, key: &str) -> Result<Self, Problem> {
        self.get(key).map_or(Ok(Self(None)), |node| Self::of(node, &format!("`{key}`")))
    }

    pub fn list(self, key: &str) -> Result<Vec<&'a Node>, Problem> {
        let items = |node: &'a Node| {
            node.items().ok_or_else(|| Problem::at(node.line(), format!("`{key}` must be a list")))
        };
        self.get(key).map_or(Ok(Vec::new()), items)
    }

    pub fn text(self, key: &str) -> Result<Option<String>, Problem> {
        Ok(self.shared_text(key)?.as_deref().map(str::to_owned))
    }

    fn shared_text(self, key: &str) -> Result<Option<Text>, Problem> {
        let Some(node) = self.get(key) else { return Ok(None) };
        let text = node.shared_text().ok_or_else(|| not_text(node, &format!("`{key}`")))?;
        Ok((!text.is_empty()).then(|| text.clone()))
    }

    fn is_true(self, key: &str) -> bool {
        self.get(key).is_some_and(|node| node.data() == true)
    }
}

fn text(node: &Node, what: &str) -> Result<String, Problem> {
    match node.text() {
        Some(text) => Ok(text.to_owned()),
        None if node.is_null() => Ok(String::new()),
        None => Err(not_text(node, what)),
    }
}

fn not_text(node: &Node, what: &str) -> Problem {
    Problem::at(node.line(), format!("{what} must be text, not a list or a map"))
}
