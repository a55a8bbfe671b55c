//! Reads and parses a single kubeconfig file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::encoding::Encoding;
use super::entries::{Cluster, Context, User};
use super::fields::{Fields, Location};
use super::yaml::{Document, Problem};
use crate::error::{Error, Result};
use crate::system::files::{self, MIB};

/// The limit on a file's size. 2,000 contexts, each with its own cluster and certificate, take
/// about 5 MiB.
const MAX_BYTES: u64 = 64 * MIB;

pub struct File {
    pub path: PathBuf,
    pub exists: bool,
    pub current_context: Option<String>,
    pub clusters: Vec<Cluster>,
    pub contexts: Vec<Context>,
    pub users: Vec<User>,
    pub(super) document: Document,
    pub(super) encoding: Encoding,
}

impl File {
    /// Reads the file at `path`. A file that does not exist is treated as empty.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = read(path).map_err(|cause| {
            Error::config(format!("cannot read the kubeconfig {}: {cause}", path.display()))
        })?;
        Self::parse(path, bytes.as_deref()).map_err(|problem| {
            Error::config(format!("cannot read the kubeconfig {}: {problem}", path.display()))
                .remedy("Correct that file, or name another with --kubeconfig.")
        })
    }

    /// Parses the contents of the file at `path`. `bytes` is `None` if the file does not exist.
    pub fn parse(path: &Path, bytes: Option<&[u8]>) -> std::result::Result<Self, Problem> {
        let (encoding, text) = Encoding::decode(bytes.unwrap_or_default())?;
        let document = Document::parse(text)?;
        let root = Fields::of(document.root(), "a kubeconfig")?;
        if root.text("kind")?.is_some_and(|kind| kind != "Config") {
            let line = document.root().get("kind").map_or(1, |kind| kind.line());
            return Err(Problem::at(line, "its `kind` is not Config, so it is not a kubeconfig"));
        }
        Ok(Self {
            path: path.to_owned(),
            exists: bytes.is_some(),
            current_context: root.text("current-context")?,
            clusters: entries(path, root, "cluster", Cluster::read)?,
            contexts: entries(path, root, "context", Context::read)?,
            users: entries(path, root, "user", User::read)?,
            document,
            encoding,
        })
    }

    /// Returns a unified diff from this file to `edited`, with secrets masked.
    pub fn diff(&self, edited: &Document) -> String {
        super::diff::unified(&self.path, &self.document, edited)
    }

    /// Returns the bytes that were read, or `None` if the file did not exist.
    pub(super) fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        self.exists.then(|| self.encoding.encode(self.document.text()))
    }

    pub(super) fn cannot_edit(&self, why: impl std::fmt::Display) -> Error {
        Error::other(format!("left {} as it is: {why}", self.path.display()))
    }
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    #[cfg(unix)]
    if let Some(bytes) = files::read_pipe(path, MAX_BYTES) {
        return bytes.map(Some);
    }
    match files::read(path, MAX_BYTES) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        // /dev/null is the usual way to say "no kubeconfig", so it reads as an empty file.
        Err(_) if path == Path::new("/dev/null") => Ok(Some(Vec::new())),
        Err(cause) => Err(cause),
    }
}

/// Reads the list `{kind}s`, whose items are `{name, {kind}: {…}}`.
fn entries<T>(
    path: &Path,
    root: Fields<'_>,
    kind: &str,
    read: fn(String, Location, Fields<'_>) -> std::result::Result<T, Problem>,
) -> std::result::Result<Vec<T>, Problem> {
    let mut lines_by_name = HashMap::new();
    let what = format!("an item of `{kind}s`");
    let mut entries = Vec::new();
    for node in root.list(&format!("{kind}s"))? {
        let (entry, line) = (Fields::of(node, &what)?, node.line());
        let name = entry.text("name")?.unwrap_or_default();
        if let Some(first) = lines_by_name.insert(name.clone(), line) {
            return Err(Problem::at(
                line,
                format!("the {kind} {name:?} is already defined on line {first}"),
            ));
        }
        entries.push(read(name, Location { file: path.to_owned(), line }, entry.map(kind)?)?);
    }
    Ok(entries)
}
