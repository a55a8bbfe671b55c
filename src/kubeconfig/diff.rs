//! Builds the diffs that a dry run prints.

use std::path::Path;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr, group_diff_ops};

use super::redact;
use super::yaml::Document;
use crate::system::text::printable;

/// Returns a unified diff of a kubeconfig, with secrets masked and control characters escaped.
pub fn unified(path: &Path, old: &Document, new: &Document) -> String {
    let (old, new) = (redact::document(old), redact::document(new));
    for_display(path, &hunks(&old.tokenize_lines(), &new.tokenize_lines(), 3, 0))
}

/// Returns a unified diff of a file that is not a kubeconfig. It has no context lines, because the
/// secrets in such a file cannot be recognised reliably.
pub fn changed_lines(path: &Path, old: &[u8], new: &[u8]) -> String {
    let [old, new] = [old, new].map(String::from_utf8_lossy);
    // The diff algorithm needs many times the memory of its input, so leave out the lines that both
    // versions share at the start and at the end.
    let same_before = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    let rest = [&old, &new].map(|text| text.lines().count() - same_before);
    let from_the_end = old.lines().rev().zip(new.lines().rev()).take(rest[0].min(rest[1]));
    let same_after = from_the_end.take_while(|(old, new)| old == new).count();
    let [old, new] = [(&old, rest[0]), (&new, rest[1])]
        .map(|(text, rest)| Vec::from_iter(text.lines().skip(same_before).take(rest - same_after)));
    for_display(path, &hunks(&old, &new, 0, same_before))
}

/// Adds the file header to `diff`, masks words that look like secrets, and escapes control
/// characters.
fn for_display(path: &Path, diff: &str) -> String {
    let name = printable(&path.to_string_lossy()).into_owned();
    let lines = diff.split(['\n', '\r']).filter_map(|line| line.split_at_checked(1));
    let shown = lines.map(|(sign, line)| {
        let masked = redact::words(line);
        let between_tabs: Vec<_> = masked.split('\t').map(printable).collect();
        format!("{sign}{}\n", between_tabs.join("\t"))
    });
    std::iter::once(format!("--- {name}\n+++ {name}\n")).chain(shown).collect()
}

/// Formats the hunks of a unified diff. `skipped` is the number of lines in the file that precede
/// both `old` and `new`.
///
/// This calls the Myers algorithm directly, because `similar::TextDiff` would add 400 KB to the
/// binary with several copies of every algorithm.
fn hunks(old: &[&str], new: &[&str], context: usize, skipped: usize) -> String {
    let mut changes = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut changes, old, 0..old.len(), new, 0..new.len());
    let mut text = String::new();
    for hunk in group_diff_ops(changes.into_inner().into_inner().into_ops(), context) {
        let with_file_line_numbers = |change: &DiffOp| {
            let (_, old, new) = change.as_tag_tuple();
            let (old_index, new_index) = (old.start + skipped, new.start + skipped);
            DiffOp::Replace { old_index, old_len: old.len(), new_index, new_len: new.len() }
        };
        text += &format!(
            "{}\n",
            UnifiedHunkHeader::new(&Vec::from_iter(hunk.iter().map(with_file_line_numbers)))
        );
        for line in hunk.iter().flat_map(|change| change.iter_changes(old, new)) {
            text += &format!("{}{}\n", line.tag(), line.value());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(old: &str, new: &str) -> String {
        let parse = |text: &str| Document::parse(text.into()).unwrap();
        unified(Path::new("config"), &parse(old), &parse(new))
    }

    #[test]
    fn hunks_are_numbered_as_diff_numbers_them() {
        let old: String = (1..=12).map(|n| format!("- {n}\n")).collect();
        let want = "--- config\n+++ config\n@@ -1,4 +1,4 @@\n-- 1\n+- one\n - 2\n - 3\n - 4\n\
                    @@ -10,3 +10,4 @@\n - 10\n - 11\n - 12\n+- 13\n";
        assert_eq!(diff(&old, &(old.replace("- 1\n", "- one\n") + "- 13\n")), want);
        assert_eq!(diff("", "a: b\n"), "--- config\n+++ config\n@@ -0,0 +1 @@\n+a: b\n");
    }
}
