//! Formats new values as YAML. Strings are quoted where necessary, so that they read back unchanged
//! in YAML 1.1, YAML 1.2 and (in flow style) JSON.

use serde_json::Value;

use super::scalar::{Notation, plain_value};

/// Whether a value takes lines of its own in block style.
pub fn is_block(value: &Value) -> bool {
    !members(value).is_empty()
}

/// Returns the pairs of a map, or the items of a list with `None` for their keys.
pub fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (Some(key.as_str()), value)).collect(),
        _ => Vec::new(),
    }
}

/// Formats a collection in kubectl's block style. The first line is not indented, and later lines
/// start at `column`. An empty collection has no block style, so it is written as `{}` or `[]`.
pub fn block(value: &Value, column: usize) -> String {
    if !is_block(value) {
        return one_line(value);
    }
    let lines: Vec<_> =
        members(value).into_iter().map(|(key, value)| block_member(key, value, column)).collect();
    lines.join(&new_line(column))
}

pub fn block_member(key: Option<&str>, value: &Value, column: usize) -> String {
    match key {
        Some(key) => format!("{}:{}", scalar(key), after_colon(value, column)),
        None => format!("- {}", block(value, column + 2)),
    }
}

/// Formats `value` as the text after the colon of a key that starts at `column`.
pub fn after_colon(value: &Value, column: usize) -> String {
    if !is_block(value) {
        return format!(" {}", one_line(value));
    }
    let column = if value.is_array() { column } else { column + 2 };
    new_line(column) + &block(value, column)
}

pub fn new_line(column: usize) -> String {
    format!("\n{}", " ".repeat(column))
}

fn one_line(value: &Value) -> String {
    value.as_str().map_or_else(|| flow(value, None), scalar)
}

/// How flow collections are spread over lines.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// The indentation of the line on which the value starts.
    pub margin: &'a str,
    pub step: &'a str,
}

/// Formats a value as JSON, on one line unless there is a `layout`.
pub fn flow(value: &Value, layout: Option<Layout<'_>>) -> String {
    let (open, close) = match value {
        Value::String(text) => return quoted(text),
        Value::Array(_) => ('[', ']'),
        Value::Object(_) => ('{', '}'),
        other => return other.to_string(),
    };
    match layout {
        Some(Layout { margin, step }) if is_block(value) => {
            let inner = format!("{margin}{step}");
            let lines = flow_members(value, Some(Layout { margin: &inner, step }));
            format!("{open}\n{inner}{}\n{margin}{close}", lines.join(&format!(",\n{inner}")))
        }
        _ => format!("{open}{}{close}", flow_members(value, None).join(", ")),
    }
}

fn flow_members(value: &Value, layout: Option<Layout<'_>>) -> Vec<String> {
    members(value).into_iter().map(|(key, value)| flow_member(key, value, layout)).collect()
}

pub fn flow_member(key: Option<&str>, value: &Value, layout: Option<Layout<'_>>) -> String {
    match key {
        Some(key) => format!("{}: {}", quoted(key), flow(value, layout)),
        None => flow(value, layout),
    }
}

fn scalar(text: &str) -> String {
    scalar_like(text, Notation::Plain { in_flow: false })
}

pub(super) fn scalar_like(text: &str, notation: Notation) -> String {
    match notation {
        Notation::Plain { in_flow } if can_be_plain(text, in_flow) => text.to_owned(),
        Notation::Tagged if can_be_plain(text, true) => text.to_owned(),
        Notation::Block => text.to_owned(),
        Notation::SingleQuoted if !text.chars().any(needs_escape) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        _ => quoted(text),
    }
}

/// Whether `text` can be written without quotes. The test is deliberately strict, so that nothing
/// passes that YAML 1.1 or 1.2 would read as a number, a date, an indicator or a comment.
fn can_be_plain(text: &str, in_flow: bool) -> bool {
    let is_safe = |c: char| {
        c.is_ascii_alphanumeric() || "-_./@+=\\".contains(c) || (!in_flow && ": ".contains(c))
    };
    let word = text.strip_prefix("--").or(text.strip_prefix('-')).unwrap_or(text);
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(is_safe)
        && !text.ends_with([':', ' '])
        && !text.contains(": ")
        && plain_value(text).is_string()
}

/// Whether `c` must be escaped, because YAML forbids it or treats it as a line break.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            _ if needs_escape(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
