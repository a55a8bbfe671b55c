//! Parses YAML (which includes JSON) and edits it in place, preserving comments and formatting.
//!
//! A [`Document`] holds the text, and a tree that records the position of each value. An edit
//! replaces only the spans that differ, then parses the result and compares it with the requested
//! data. If the text uses notation that the editing code does not handle, the edit therefore fails
//! instead of producing a wrong file.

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
    /// The exact text to write, quotes included. With `None`, the scalar keeps its quoting style if
    /// that style can hold the value.
    pub spelling: Option<String>,
}

/// The first document of a YAML text. Later documents are ignored, as in client-go, but edits
/// preserve them.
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

    /// Creates a document that holds `data`, formatted as kubectl would write it.
    pub fn of(data: &Value) -> Result<Self, Problem> {
        Self::parse(String::new())?.with_data(data)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    /// Returns a scalar as it is written, quotes included.
    pub fn spelling(&self, scalar: &Node) -> &str {
        &self.text[scalar.span()]
    }

    /// Returns each key that is written in `map`, with its line number. Merge keys (`<<`) are not
    /// expanded.
    pub fn keys<'a>(&self, map: &'a Node) -> Vec<(&'a str, usize)> {
        let tree::NodeKind::Map(pairs) = &map.kind else { return Vec::new() };
        let line = |pair: &tree::Member| {
            let up_to_value = self.text.get(pair.start..pair.value.span.start).unwrap_or_default();
            pair.value.line.saturating_sub(text::count_line_breaks(up_to_value))
        };
        pairs.members.iter().map(|pair| (&*pair.key, line(pair))).collect()
    }

    /// Whether the value is preceded by a local tag, such as `!name`.
    pub fn has_local_tag(&self, node: &Node) -> bool {
        let start = node.span().start;
        let before = self.text[text::line_start(&self.text, start)..start].trim_end();
        let word = before.rsplit([' ', '\t', '[', ',']).next().unwrap_or_default();
        word.starts_with('!') && !word.starts_with("!!")
    }

    /// Returns the line number at which content resumes after the first document, or `None` if only
    /// comments and document markers follow it.
    pub fn line_of_a_later_document(&self) -> Option<usize> {
        let end = text::line_end(&self.text, self.root.span.end);
        let is_content = |line: &str| {
            let line = line.trim_start_matches(['-', '.']).trim();
            !line.is_empty() && !line.starts_with('#')
        };
        Some(
            1 + text::count_line_breaks(&self.text[..end])
                + self.text[end..].lines().position(is_content)?,
        )
    }

    /// Returns a copy edited to hold `wanted`. Values that already match keep their text.
    pub fn with_data(&self, wanted: &Value) -> Result<Self, Problem> {
        self.spliced(reconcile::splices(&self.text, &self.root, wanted), |root| {
            root.data() == *wanted
        })
    }

    /// Returns a copy with the given scalars replaced in place.
    pub fn with_scalars(&self, changes: &[ScalarChange<'_>]) -> Result<Self, Problem> {
        let by_position: HashMap<usize, &ScalarChange<'_>> =
            changes.iter().map(|change| (change.node.position(), change)).collect();
        let replacement = |scalar: &Node| Some(by_position.get(&scalar.position())?.value.as_str());
        let splices = by_position.values().map(|change| {
            let spelling =
                change.spelling.clone().unwrap_or_else(|| change.node.spell(&change.value));
            Splice::new(change.node.span(), spelling)
        });
        self.spliced(splices.collect(), |root| self.root.equals_after_replacing(root, &replacement))
    }

    /// Returns the text with `splices` applied, without checking that it is valid YAML. Returns
    /// `None` if the splices overlap.
    pub fn text_with(&self, splices: Vec<Splice>) -> Option<String> {
        text::apply(&self.text, splices)
    }

    /// Applies `splices` and parses the result. Fails unless `is_expected` accepts the new root.
    fn spliced(
        &self,
        splices: Vec<Splice>,
        is_expected: impl Fn(&Node) -> bool,
    ) -> Result<Self, Problem> {
        self.text_with(splices)
            .and_then(|text| Self::parse(text).ok())
            .filter(|edited| is_expected(&edited.root))
            .ok_or_else(Problem::unsafe_edit)
    }
}
