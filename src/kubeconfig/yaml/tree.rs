//! Values, with where and how they are written.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::render;
use super::scalar::{Notation, Text, is_null, plain_value};

/// One value. Its methods see through aliases and merge keys, as a reader of the data would.
pub struct Node {
    pub(super) kind: NodeKind,
    /// The bytes of the value itself, without its anchor or tag, and without trailing comments.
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
    /// Written with brackets and commas rather than by indentation.
    pub flow: bool,
    pub members: Vec<Member>,
}

/// An item of a list, or a pair of a map.
pub(super) struct Member {
    /// Where its key, its dash or (in a flow list) its value begins.
    pub start: usize,
    /// Just past its colon or dash.
    pub slot: usize,
    /// Empty in a list.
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

    /// Identifies a scalar within its document; its aliases give the same.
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

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        self.shared_text().map(|text| &**text)
    }

    /// The same, in a form that can be kept without copying it.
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

    /// The pairs of a map, those merged in with `<<` included. As in client-go, the last pair for a key counts.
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

    /// The value at `key` in a map, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.pairs().into_iter().rfind(|(name, _)| *name == key)?;
        (!value.is_null()).then_some(value)
    }

    /// Visits every scalar below this value, once for each place where it counts.
    pub fn for_each_scalar(&self, visit: &mut dyn FnMut(&Self)) {
        match &self.target().kind {
            NodeKind::List(list) => {
                list.members.iter().for_each(|item| item.value.for_each_scalar(visit))
            }
            NodeKind::Map(_) => {
                let counting: HashMap<_, _> = self.pairs().into_iter().collect();
                counting.values().for_each(|value| value.for_each_scalar(visit));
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

    /// Whether `edited` is this value with nothing changed but the scalars that have a `replacement`.
    pub(super) fn became<'a>(
        &self,
        edited: &Self,
        replacement: &impl Fn(&Self) -> Option<&'a str>,
    ) -> bool {
        match (&self.target().kind, &edited.target().kind) {
            (NodeKind::List(old), NodeKind::List(new))
            | (NodeKind::Map(old), NodeKind::Map(new)) => {
                old.members.len() == new.members.len()
                    && old.members.iter().zip(&new.members).all(|(old, new)| {
                        *old.key == *new.key && old.value.became(&new.value, replacement)
                    })
            }
            (NodeKind::Scalar { .. }, NodeKind::Scalar { .. }) => {
                replacement(self).map_or_else(|| self.data(), Value::from) == edited.data()
            }
            _ => false,
        }
    }

    /// `value` in this scalar's notation, or in double quotes where that notation cannot hold it.
    pub fn spell(&self, value: &str) -> String {
        match self.target().kind {
            NodeKind::Scalar { notation, .. } => render::scalar_like(value, notation),
            _ => render::quoted(value),
        }
    }
}
