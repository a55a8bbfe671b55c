//! What a person should do about a failure.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Advice(pub Vec<AdvicePart>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AdvicePart {
    /// Whole sentences.
    Text(String),
    /// It works as it stands, so it holds no placeholder. The text before it leads up to it.
    Command(String),
    /// JSON to copy, such as a statement of a policy.
    Document(Value),
}

impl Advice {
    /// `lead` ends in a colon.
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
