//! Finds lines in a text and replaces ranges of it. Lines may end in `\n`, `\r\n` or `\r`.

use std::ops::Range;

pub const LINE_BREAKS: [char; 2] = ['\n', '\r'];

/// A replacement for one byte range of a text.
pub struct Splice {
    range: Range<usize>,
    text: String,
}

impl Splice {
    /// `text` must use `\n` for line breaks. [`apply`] converts them to the document's kind.
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }
}

/// Returns `text` with the splices applied, or `None` if they overlap. Insertions at the same
/// position keep their order.
pub fn apply(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let line_break = first_line_break(text);
    // Allocate the full size at once, because growing the string would copy a large text.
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

pub fn count_line_breaks(text: &str) -> usize {
    text.matches(LINE_BREAKS).count() - text.matches("\r\n").count()
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(LINE_BREAKS).map_or(0, |found| found + 1)
}

/// Returns the position of the first line break at or after `at`, or the end of the text.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(LINE_BREAKS).map_or(text.len(), |found| at + found)
}

/// Returns the spaces and tabs before `at`, or `None` if anything else precedes `at` on its line.
pub fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with(LINE_BREAKS)).then(|| &text[before.len()..at])
}
