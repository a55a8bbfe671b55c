//! Single values: how they are written, and which type they have.

use std::ops::{Deref, Range};
use std::sync::Arc;

use serde_json::Value;

/// A key's or a scalar's text. It points into the document where it can, because certificates
/// make up most of a large kubeconfig.
#[derive(Clone)]
pub struct Text {
    source: Arc<String>,
    range: Range<u32>,
}

impl Text {
    /// `value`, which is written at `span` in `document`, perhaps with quotes or escapes.
    pub(super) fn new(document: &Arc<String>, span: Range<usize>, value: &str) -> Self {
        let written = &document[span.clone()];
        let quotes = written.len().saturating_sub(value.len()) / 2;
        let is_verbatim = written.get(quotes..quotes + value.len()) == Some(value);
        let (source, start) = match is_verbatim {
            true => (Arc::clone(document), span.start + quotes),
            false => (Arc::new(value.to_owned()), 0),
        };
        // The limit on a file's size keeps these far below 4 GiB.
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

pub(super) fn is_null(plain: &str) -> bool {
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
