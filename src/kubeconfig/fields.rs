//! Reads the fields of a kubeconfig entry, and checks their types as client-go does. An empty value
//! is treated as absent.

use std::fmt;
use std::path::{Path, PathBuf};

use super::yaml::{Node, Problem, Text};
use crate::system::files;

/// The file and line at which an entry is defined.
#[derive(Clone)]
pub struct Location {
    pub file: PathBuf,
    pub line: usize,
}

impl Location {
    /// Makes `path` absolute. As in client-go, a relative path is resolved against the folder of
    /// the kubeconfig file that contains it.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        files::absolute(&self.file.parent().unwrap_or(Path::new("")).join(path))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// A YAML map whose fields are type-checked as they are read. An absent map behaves as an empty
/// one.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(Option<&'a Node>);

impl<'a> Fields<'a> {
    pub fn of(node: &'a Node, what: &str) -> Result<Self, Problem> {
        if node.is_map() || node.is_null() {
            return Ok(Self(Some(node)));
        }
        Err(Problem::at(node.line(), format!("{what} must be a map of keys and values")))
    }

    pub(super) fn get(self, key: &str) -> Option<&'a Node> {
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

    pub(super) fn shared_text(self, key: &str) -> Result<Option<Text>, Problem> {
        let Some(node) = self.get(key) else { return Ok(None) };
        let text = node.shared_text().ok_or_else(|| not_text(node, &format!("`{key}`")))?;
        Ok((!text.is_empty()).then(|| text.clone()))
    }

    pub(super) fn is_true(self, key: &str) -> bool {
        self.get(key).is_some_and(|node| node.data() == true)
    }
}

pub(super) fn text(node: &Node, what: &str) -> Result<String, Problem> {
    match node.text() {
        Some(text) => Ok(text.to_owned()),
        None if node.is_null() => Ok(String::new()),
        None => Err(not_text(node, what)),
    }
}

fn not_text(node: &Node, what: &str) -> Problem {
    Problem::at(node.line(), format!("{what} must be text, not a list or a map"))
}
