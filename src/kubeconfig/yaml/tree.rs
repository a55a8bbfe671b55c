//! The tree of YAML values, which records the position and notation of each.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::render;
use super::scalar::{Notation, Text, is_null, plain_value};

/// One YAML value. Its methods resolve aliases and merge keys (`<<`), so callers see the same data
/// as any other YAML reader.
pub struct Node {
    pub(super) kind: NodeKind,
    /// The byte range of the value itself, without its anchor, its tag or trailing comments.
    pub(super) span: Range<usize>,
    pub(super) line: usize,
}

pub(super) enum NodeKind {
    Scalar { text: Text, notation: Notation },
    List(Collection),
    Map(Collection),
    Alias(Rc<Node>),
}

pub(super) struct Collection {
    /// Whether the collection is in flow style (brackets and commas) instead of block style.
    pub flow: bool,
    pub members: Vec<Member>,
}

/// An item of a list, or a pair of a map.
pub(super) struct Member {
    /// The offset of the member's key, of its dash, or (in a flow list) of its value.
    pub start: usize,
    /// The offset just past the member's colon or dash, which is before any space, anchor or tag of
    /// the value. In a flow list it equals `start`.
    pub after_indicator: usize,
    /// The key of a pair. It is empty for an item of a list.
    pub key: Text,
    pub value: Rc<Node>,
}

const MERGE_KEY: &str = "<<";

impl Node {
    fn target(&self) -> &Self {
        match &self.kind {
            NodeKind::Alias(anchored) => anchored,
            _ => self,
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn span(&self) -> Range<usize> {
        self.target().span.clone()
    }

    /// Returns an offset that identifies a scalar within its document. An alias returns the offset
    /// of the scalar that it refers to.
    pub fn position(&self) -> usize {
        self.target().span.start
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.target().kind, NodeKind::Scalar { text, notation: Notation::Plain { .. } } if is_null(text))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.target().kind, NodeKind::Map(_))
    }

    pub(super) fn is_block_scalar(&self) -> bool {
        matches!(self.kind, NodeKind::Scalar { notation: Notation::Block, .. })
    }

    /// Returns the text of a scalar, or `None` for null, a list or a map.
    pub fn text(&self) -> Option<&str> {
        self.shared_text().map(|text| &**text)
    }

    /// Like [`Self::text`], but the result can be cloned without copying the characters.
    pub fn shared_text(&self) -> Option<&Text> {
        match &self.target().kind {
            NodeKind::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<Vec<&Self>> {
        match &self.target().kind {
            NodeKind::List(list) => Some(list.members.iter().map(|item| &*item.value).collect()),
            _ => None,
        }
    }

    /// Returns the pairs of a map, including those merged in with `<<`. A key may appear more than
    /// once; as in client-go, its last pair wins.
    pub fn pairs(&self) -> Vec<(&str, &Self)> {
        let NodeKind::Map(map) = &self.target().kind else {
            return Vec::new();
        };
        let mut pairs = Vec::with_capacity(map.members.len());
        for Member { key, value, .. } in &map.members {
            if **key == *MERGE_KEY {
                let sources = value.items().unwrap_or_else(|| vec![value]);
                pairs.extend(sources.into_iter().rev().flat_map(Self::pairs));
            } else {
                pairs.push((&**key, &**value));
            }
        }
        pairs
    }

    /// Returns the value of `key` in a map, or `None` if it is missing or null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.pairs().into_iter().rfind(|(name, _)| *name == key)?;
        (!value.is_null()).then_some(value)
    }

    /// Visits every scalar value below this node, once for each place that uses it. A scalar with
    /// aliases is visited repeatedly, and one that a later pair overrides is skipped.
    pub fn for_each_scalar(&self, visit: &mut dyn FnMut(&Self)) {
        match &self.target().kind {
            NodeKind::List(list) => {
                list.members.iter().for_each(|item| item.value.for_each_scalar(visit))
            }
            NodeKind::Map(_) => {
                let effective_pairs: HashMap<_, _> = self.pairs().into_iter().collect();
                effective_pairs.values().for_each(|value| value.for_each_scalar(visit));
            }
            _ => visit(self),
        }
    }

    pub fn data(&self) -> Value {
        match &self.kind {
            NodeKind::Alias(anchored) => anchored.data(),
            NodeKind::List(list) => list.members.iter().map(|item| item.value.data()).collect(),
            NodeKind::Map(_) => {
                self.pairs().into_iter().map(|(key, value)| (key, value.data())).collect()
            }
            NodeKind::Scalar { text, notation: Notation::Plain { .. } } => plain_value(text),
            NodeKind::Scalar { text, .. } => (**text).into(),
        }
    }

    /// Whether `edited` equals this value once each scalar for which `replacement` returns a new
    /// value has been replaced.
    pub(super) fn equals_after_replacing<'a>(
        &self,
        edited: &Self,
        replacement: &impl Fn(&Self) -> Option<&'a str>,
    ) -> bool {
        match (&self.target().kind, &edited.target().kind) {
            (NodeKind::List(old), NodeKind::List(new))
            | (NodeKind::Map(old), NodeKind::Map(new)) => {
                old.members.len() == new.members.len()
                    && old.members.iter().zip(&new.members).all(|(old, new)| {
                        *old.key == *new.key
                            && old.value.equals_after_replacing(&new.value, replacement)
                    })
            }
            (NodeKind::Scalar { .. }, NodeKind::Scalar { .. }) => {
                replacement(self).map_or_else(|| self.data(), Value::from) == edited.data()
            }
            _ => false,
        }
    }

    /// Returns `value` written in this scalar's quoting style, or in double quotes if that style
    /// cannot hold it.
    pub fn spell(&self, value: &str) -> String {
        match self.target().kind {
            NodeKind::Scalar { notation, .. } => render::scalar_like(value, notation),
            _ => render::quoted(value),
        }
    }
}
