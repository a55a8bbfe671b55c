//! The error type for reading and editing YAML.

use std::fmt;

/// The reason why a YAML text cannot be read or edited. The message never quotes the text, which
/// may hold secrets.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    pub(super) fn unsafe_edit() -> Self {
        let message =
            "the edit would change other entries too, probably because they share a YAML anchor";
        Self { line: None, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}
