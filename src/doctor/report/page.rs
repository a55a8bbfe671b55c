//! Wraps, indents and colours a report's text for a terminal of 80 columns.

use std::fmt::Write;
use std::path::{MAIN_SEPARATOR, PathBuf};

use textwrap::{Options, WordSeparator, WordSplitter};

use super::finding::{Line, Status};

const WIDTH: usize = 80;

pub struct Style {
    /// Whether the terminal can show ✓ and ✗. If it cannot, words such as "OK:" are printed
    /// instead.
    pub has_symbols: bool,
    /// The user's home directory, which is shortened to `~` everywhere except in commands to paste.
    pub home: Option<PathBuf>,
}

/// A report's text as it is being built. The text always contains ANSI colour codes; the stream
/// that prints it strips them where they are not wanted.
pub struct Page<'a> {
    style: &'a Style,
    pub text: String,
}

impl<'a> Page<'a> {
    pub fn new(style: &'a Style) -> Self {
        Self { style, text: String::new() }
    }

    pub fn blank_line(&mut self) {
        self.text.push('\n');
    }

    /// Appends a paragraph that begins with the mark for `status`, such as ✓.
    pub fn marked(&mut self, indent: usize, status: Status, text: &str) {
        let (mark, colour) = self.mark(status);
        let start = self.text.len() + indent;
        self.wrap(&format!("{:indent$}{mark} ", ""), indent + 2, text);
        self.text.replace_range(start..start + mark.len(), &paint(colour, mark));
    }

    /// Appends a table row: the mark for `status`, then `name` padded to `width`, then `text`.
    pub fn row(&mut self, status: Status, name: &str, width: usize, text: &str) {
        let (mark, colour) = self.mark(status);
        let mark = paint(colour, &format!("{mark:0$}", self.mark(Status::Unchecked).0.len()));
        let _ = writeln!(self.text, "  {mark} {}", format!("{name:width$}  {text}").trim_end());
    }

    pub fn prose(&mut self, indent: usize, text: &str) {
        self.wrap(&" ".repeat(indent), indent, text);
    }

    /// Appends a finding's fix. Consecutive sentences are joined into one paragraph, and each thing
    /// to paste gets a line of its own.
    pub fn fix<'l>(&mut self, indent: usize, lines: impl IntoIterator<Item = &'l Line>) {
        let lines: Vec<_> = lines.into_iter().collect();
        let is_prose = |line: &Line| !matches!(line, Line::Paste(_));
        for run in lines.chunk_by(|a, b| is_prose(a) && is_prose(b)) {
            let text = run.iter().map(|line| line.text()).collect::<Vec<_>>().join(" ");
            match is_prose(run[0]) {
                true => self.prose(indent, &text),
                false => drop(writeln!(self.text, "{:indent$}  {}", "", paint("1", &text))),
            }
        }
    }

    fn wrap(&mut self, first_prefix: &str, indent: usize, text: &str) {
        let text = self.with_short_paths(text);
        let indent = " ".repeat(indent);
        // Lines break only at spaces, so that ARNs, URLs and options can be copied and searched
        // for.
        let options = Options::new(WIDTH)
            .initial_indent(first_prefix)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        let _ = writeln!(self.text, "{}", textwrap::fill(&text, options));
    }

    fn with_short_paths(&self, text: &str) -> String {
        let Some(home) = self.style.home.as_ref().and_then(|home| home.to_str()) else {
            return text.into();
        };
        let shorten = |text: String, before| {
            let [long, short] = [home, "~"].map(|it| format!("{before}{it}{MAIN_SEPARATOR}"));
            text.replace(&long, &short)
        };
        [' ', '('].into_iter().fold(format!(" {text}"), shorten).split_off(1)
    }

    /// Returns the symbol or word that marks `status`, and its ANSI colour code.
    fn mark(&self, status: Status) -> (&'static str, &'static str) {
        let (symbol, word, colour) = match status {
            Status::Ok => ("✓", "OK:", "32"),
            Status::Skipped => ("-", "Skipped:", "2"),
            Status::Warning => ("!", "Warning:", "33"),
            Status::Unchecked => ("?", "Unknown:", "1;33"),
            Status::Fault => ("✗", "Problem:", "1;31"),
        };
        (if self.style.has_symbols { symbol } else { word }, colour)
    }
}

fn paint(colour: &str, text: &str) -> String {
    format!("\x1b[{colour}m{text}\x1b[0m")
}
