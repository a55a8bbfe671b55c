//! Values, with where and how they are written.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::render;

/// One value. Its methods see through aliases and merge keys, as a reader of the data would.
pub struct Node {
    pub(super) kind: Kind,
    /// The bytes of the value itself, without its anchor or tag, and without trailing comments.
    pub(super) span: Range<usize>,
    pub(super) line: usize,
}

pub(super) enum Kind {
    Scalar { text: String, notation: Notation },
    List(Collection),
    Map(Collection),
    Alias(Rc<Node>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    /// Unquoted, so that its type follows from its look.
    Plain {
        in_flow: bool,
    },
    /// Unquoted, but marked as a string.
    Tagged,
    SingleQuoted,
    DoubleQuoted,
    Block,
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
    pub key: String,
    pub value: Rc<Node>,
}

const MERGE_KEY: &str = "<<";

impl Node {
    fn target(&self) -> &Self {
        match &self.kind {
            Kind::Alias(anchored) => anchored,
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
        matches!(&self.target().kind, Kind::Scalar { text, notation: Notation::Plain { .. } } if is_null(text))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.target().kind, Kind::Map(_))
    }

    pub(super) fn is_block_scalar(&self) -> bool {
        matches!(self.kind, Kind::Scalar { notation: Notation::Block, .. })
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        match &self.target().kind {
            Kind::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<Vec<&Self>> {
        match &self.target().kind {
            Kind::List(list) => Some(list.members.iter().map(|item| &*item.value).collect()),
            _ => None,
        }
    }

    /// The pairs of a map, those merged in with `<<` included. As in client-go, the last pair for a key counts.
    pub fn pairs(&self) -> Vec<(&str, &Self)> {
        let Kind::Map(map) = &self.target().kind else {
            return Vec::new();
        };
        let mut pairs = Vec::with_capacity(map.members.len());
        for Member { key, value, .. } in &map.members {
            if key == MERGE_KEY {
                let sources = value.items().unwrap_or_else(|| vec![value]);
                pairs.extend(sources.into_iter().rev().flat_map(Self::pairs));
            } else {
                pairs.push((key.as_str(), &**value));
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
            Kind::List(list) => {
                list.members.iter().for_each(|item| item.value.for_each_scalar(visit))
            }
            Kind::Map(_) => {
                let counting: HashMap<_, _> = self.pairs().into_iter().collect();
                counting.values().for_each(|value| value.for_each_scalar(visit));
            }
            _ => visit(self),
        }
    }

    pub fn data(&self) -> Value {
        self.data_with(&|_| None)
    }

    pub(super) fn data_with(&self, replaced: &dyn Fn(&Self) -> Option<Value>) -> Value {
        match &self.kind {
            Kind::Alias(anchored) => anchored.data_with(replaced),
            Kind::List(list) => {
                list.members.iter().map(|item| item.value.data_with(replaced)).collect()
            }
            Kind::Map(_) => {
                let pairs = self
                    .pairs()
                    .into_iter()
                    .map(|(key, value)| (key.to_owned(), value.data_with(replaced)));
                Value::Object(pairs.collect::<Map<_, _>>())
            }
            Kind::Scalar { text, notation } => replaced(self).unwrap_or_else(|| match notation {
                Notation::Plain { .. } => plain_value(text),
                _ => text.as_str().into(),
            }),
        }
    }

    /// `value` in this scalar's notation, or in double quotes where that notation cannot hold it.
    pub fn spell(&self, value: &str) -> String {
        match self.target().kind {
            Kind::Scalar { notation, .. } => render::scalar_like(value, notation),
            _ => render::quoted(value),
        }
    }
}

fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

/// Types an unquoted scalar by YAML 1.1, which client-go and the Python client follow.
pub(super) fn plain_value(plain: &str) -> Value {
    match plain {
        _ if is_null(plain) => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        _ => plain.parse::<i64>().map_or_else(|_| plain.into(), Value::from),
    }
}
