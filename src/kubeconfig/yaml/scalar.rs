//! YAML scalars: their text, their quoting style and their type.

use std::ops::{Deref, Range};
use std::sync::Arc;

use serde_json::Value;

/// The text of a key or a scalar. Where possible it refers to the document's text instead of
/// copying it, because certificates make up most of a large kubeconfig.
#[derive(Clone)]
pub struct Text {
    source: Arc<String>,
    range: Range<u32>,
}

impl Text {
    /// Stores `value`, which was parsed from `span` of `document`. It is copied only if it does not
    /// appear there verbatim, for example because of escapes.
    pub(super) fn new(document: &Arc<String>, span: Range<usize>, value: &str) -> Self {
        let written = &document[span.clone()];
        let quotes = written.len().saturating_sub(value.len()) / 2;
        let is_verbatim = written.get(quotes..quotes + value.len()) == Some(value);
        let (source, start) = match is_verbatim {
            true => (Arc::clone(document), span.start + quotes),
            false => (Arc::new(value.to_owned()), 0),
        };
        // The limit on a file's size keeps these offsets far below `u32::MAX`.
        Self { source, range: start as u32..(start + value.len()) as u32 }
    }

    pub(super) fn empty(document: &Arc<String>) -> Self {
        Self { source: Arc::clone(document), range: 0..0 }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.source[self.range.start as usize..self.range.end as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    /// Unquoted, so the type is inferred from the text.
    Plain {
        in_flow: bool,
    },
    /// Unquoted, but tagged as a string with `!!str`.
    Tagged,
    SingleQuoted,
    DoubleQuoted,
    Block,
}

pub(super) fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

/// Infers the type of an unquoted scalar by the rules of YAML 1.1, which client-go and the Python
/// client follow.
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
