//! Advice that tells the user what to do about a failure: text, commands to paste, and JSON
//! documents.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Advice(pub Vec<AdvicePart>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AdvicePart {
    /// One or more complete sentences.
    Text(String),
    /// A command that the user can paste unchanged, so it must contain no placeholder. The
    /// preceding text introduces it.
    Command(String),
    /// JSON for the user to copy, such as an IAM policy statement.
    Document(Value),
}

impl Advice {
    /// Advice to run `command`. `lead` introduces the command, and must end in a colon.
    pub fn command(lead: impl Into<String>, command: impl Into<String>) -> Self {
        Self(vec![AdvicePart::Text(lead.into()), AdvicePart::Command(command.into())])
    }

    pub fn document(lead: impl Into<String>, document: Value) -> Self {
        Self(vec![AdvicePart::Text(lead.into()), AdvicePart::Document(document)])
    }

    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl From<&str> for Advice {
    fn from(text: &str) -> Self {
        Self(vec![AdvicePart::Text(text.into())])
    }
}

impl From<String> for Advice {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, part)| match part {
            AdvicePart::Text(text) if at == 0 => f.write_str(text),
            AdvicePart::Text(text) => write!(f, "\n{text}"),
            AdvicePart::Command(command) => write!(f, " {command}"),
            AdvicePart::Document(document) => write!(f, "\n{document:#}"),
        })
    }
}
