//! YAML, and so JSON, that is edited in place.
//!
//! A [`Document`] keeps its text beside a tree that knows where each value stands. An edit replaces only the
//! spans that differ, then parses the result and compares it with the data that was asked for. Notation that the
//! splicing did not foresee therefore ends in a refusal, never in a wrong file.

mod parse;
mod reconcile;
mod render;
mod text;
mod tree;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use serde_json::Value;

pub use text::Splice;
pub use tree::Node;

/// Why a text cannot be read or edited. It never quotes the text, which may hold secrets.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    fn unsafe_edit() -> Self {
        let message = "the edit would change more than its target, as when a YAML anchor shares it with other entries";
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

/// A new value for a scalar, and for every alias of it.
pub struct Respelling<'a> {
    pub node: &'a Node,
    pub value: String,
    /// The notation to write; by default the one that the scalar has now, if the value allows it.
    pub spelling: Option<String>,
}

/// The first document of a YAML text. As in client-go, any later one is ignored, and edits keep it.
pub struct Document {
    text: String,
    root: Rc<Node>,
}

impl Document {
    pub fn parse(text: String) -> Result<Self, Problem> {
        let root = parse::first_document(&text)?;
        Ok(Self { text, root })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// A scalar as it is written, quotes included.
    pub fn spelling(&self, scalar: &Node) -> &str {
        &self.text[scalar.span()]
    }

    /// The document that holds `wanted`, with the text of all that is already right left alone.
    pub fn with_data(&self, wanted: &Value) -> Result<Self, Problem> {
        self.spliced(reconcile::splices(&self.text, &self.root, wanted), wanted)
    }

    /// The document with the given scalars replaced where they are written.
    pub fn with_scalars(&self, changes: &[Respelling<'_>]) -> Result<Self, Problem> {
        let by_position: HashMap<usize, &Respelling<'_>> =
            changes.iter().map(|change| (change.node.position(), change)).collect();
        let wanted = self
            .root
            .data_with(&|scalar| Some(by_position.get(&scalar.position())?.value.as_str().into()));
        let splices = by_position.values().map(|change| {
            let spelling =
                change.spelling.clone().unwrap_or_else(|| change.node.spell(&change.value));
            Splice::new(change.node.span(), spelling)
        });
        self.spliced(splices.collect(), &wanted)
    }

    /// The text with `splices` applied, unchecked. `None` if they overlap.
    pub fn text_with(&self, splices: Vec<Splice>) -> Option<String> {
        text::apply(&self.text, splices)
    }

    fn spliced(&self, splices: Vec<Splice>, wanted: &Value) -> Result<Self, Problem> {
        self.text_with(splices)
            .and_then(|text| Self::parse(text).ok())
            .filter(|edited| edited.root.data() == *wanted)
            .ok_or_else(Problem::unsafe_edit)
    }
}
