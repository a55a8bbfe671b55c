//! YAML, and so JSON, that is edited in place.
//!
//! A [`Document`] keeps its text beside a tree that knows where each value stands. An edit replaces only the
//! spans that differ, then parses the result and compares it with the data that was asked for. Notation that the
//! splicing did not foresee therefore ends in a refusal, never in a wrong file.

mod parse;
mod problem;
mod reconcile;
mod render;
mod scalar;
mod text;
mod tree;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

pub use problem::Problem;
pub use scalar::Text;
pub use text::Splice;
pub use tree::Node;

/// A new value for a scalar, and for every alias of it.
pub struct ScalarChange<'a> {
    pub node: &'a Node,
    pub value: String,
    /// The notation to write; by default the one that the scalar has now, if the value allows it.
    pub spelling: Option<String>,
}

/// The first document of a YAML text. As in client-go, any later one is ignored, and edits keep it.
#[derive(Clone)]
pub struct Document {
    text: Arc<String>,
    root: Rc<Node>,
}

impl Document {
    pub fn parse(text: String) -> Result<Self, Problem> {
        let text = Arc::new(text);
        let root = parse::first_document(&text)?;
        Ok(Self { text, root })
    }

    /// `data` in kubectl's style.
    pub fn of(data: &Value) -> Result<Self, Problem> {
        Self::parse(String::new())?.with_data(data)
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

    /// The keys that are written in `map`, each with its line.
    pub fn keys<'a>(&self, map: &'a Node) -> Vec<(&'a str, usize)> {
        let tree::NodeKind::Map(pairs) = &map.kind else { return Vec::new() };
        let line = |pair: &tree::Member| {
            let up_to_value = self.text.get(pair.start..pair.value.span.start).unwrap_or_default();
            pair.value.line.saturating_sub(text::line_breaks(up_to_value))
        };
        pairs.members.iter().map(|pair| (&*pair.key, line(pair))).collect()
    }

    /// Whether a tag such as `!name` stands before the value.
    pub fn has_local_tag(&self, node: &Node) -> bool {
        let start = node.span().start;
        let before = self.text[text::line_start(&self.text, start)..start].trim_end();
        let word = before.rsplit([' ', '\t', '[', ',']).next().unwrap_or_default();
        word.starts_with('!') && !word.starts_with("!!")
    }

    /// Where the text that is ignored begins, if there is any but comments.
    pub fn line_of_a_later_document(&self) -> Option<usize> {
        let end = text::line_end(&self.text, self.root.span.end);
        let is_content = |line: &str| {
            let line = line.trim_start_matches(['-', '.']).trim();
            !line.is_empty() && !line.starts_with('#')
        };
        Some(
            1 + text::line_breaks(&self.text[..end])
                + self.text[end..].lines().position(is_content)?,
        )
    }

    /// The document that holds `wanted`, with the text of all that is already right left alone.
    pub fn with_data(&self, wanted: &Value) -> Result<Self, Problem> {
        self.spliced(reconcile::splices(&self.text, &self.root, wanted), |root| {
            root.data() == *wanted
        })
    }

    /// The document with the given scalars replaced where they are written.
    pub fn with_scalars(&self, changes: &[ScalarChange<'_>]) -> Result<Self, Problem> {
        let by_position: HashMap<usize, &ScalarChange<'_>> =
            changes.iter().map(|change| (change.node.position(), change)).collect();
        let replacement = |scalar: &Node| Some(by_position.get(&scalar.position())?.value.as_str());
        let splices = by_position.values().map(|change| {
            let spelling =
                change.spelling.clone().unwrap_or_else(|| change.node.spell(&change.value));
            Splice::new(change.node.span(), spelling)
        });
        self.spliced(splices.collect(), |root| self.root.became(root, &replacement))
    }

    /// The text with `splices` applied, unchecked. `None` if they overlap.
    pub fn text_with(&self, splices: Vec<Splice>) -> Option<String> {
        text::apply(&self.text, splices)
    }

    fn spliced(
        &self,
        splices: Vec<Splice>,
        is_right: impl Fn(&Node) -> bool,
    ) -> Result<Self, Problem> {
        self.text_with(splices)
            .and_then(|text| Self::parse(text).ok())
            .filter(|edited| is_right(&edited.root))
            .ok_or_else(Problem::unsafe_edit)
    }
}
