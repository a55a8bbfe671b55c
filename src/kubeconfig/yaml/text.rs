//! Lines and splices, for any of the three kinds of line break.

use std::ops::Range;

pub const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// A replacement for some bytes of a text.
pub struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    /// `text` breaks lines with `\n`, whatever the document does.
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }
}

/// Insertions at one position keep their order. `None` if splices overlap.
pub fn apply(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let line_break = first_line_break(text);
    // Room for all of it, since growing would copy a large text.
    let added: usize = splices.iter().map(|splice| splice.text.len() * line_break.len()).sum();
    let mut edited = String::with_capacity(text.len() + added);
    let mut copied = 0;
    for splice in splices {
        edited.push_str(text.get(copied..splice.range.start)?);
        edited.push_str(&splice.text.replace('\n', line_break));
        copied = splice.range.end.max(splice.range.start);
    }
    edited.push_str(text.get(copied..)?);
    Some(edited)
}

fn first_line_break(text: &str) -> &'static str {
    match text.as_bytes()[line_end(text, 0)..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
    }
}

pub fn line_breaks(text: &str) -> usize {
    text.matches(LINE_BREAKS).count() - text.matches("\r\n").count()
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(LINE_BREAKS).map_or(0, |found| found + 1)
}

/// Where the line's break begins, or the end of the text.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(LINE_BREAKS).map_or(text.len(), |found| at + found)
}

/// The blanks before `at`, if nothing else stands before it on its line.
pub fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with(LINE_BREAKS)).then(|| &text[before.len()..at])
}
