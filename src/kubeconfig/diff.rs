//! What a dry run shows.

use std::path::Path;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffableStr, group_diff_ops};

use super::redact;
use super::yaml::Document;
use crate::system::text::printable;

/// A unified diff, with secrets masked and control characters escaped.
pub fn unified(path: &Path, old: &Document, new: &Document) -> String {
    let (old, new) = (redact::document(old), redact::document(new));
    shown(path, &hunks(&old.tokenize_lines(), &new.tokenize_lines(), 3, 0))
}

/// The same for another kind of file. We cannot tell its secrets, so no line is shown that stays.
pub fn changed_lines(path: &Path, old: &[u8], new: &[u8]) -> String {
    let [old, new] = [old, new].map(String::from_utf8_lossy);
    // Comparing takes many times the memory of the lines, so those that both share at the ends stay out.
    let same_before = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    let rest = [&old, &new].map(|text| text.lines().count() - same_before);
    let from_the_end = old.lines().rev().zip(new.lines().rev()).take(rest[0].min(rest[1]));
    let same_after = from_the_end.take_while(|(old, new)| old == new).count();
    let [old, new] = [(&old, rest[0]), (&new, rest[1])]
        .map(|(text, rest)| Vec::from_iter(text.lines().skip(same_before).take(rest - same_after)));
    shown(path, &hunks(&old, &new, 0, same_before))
}

fn shown(path: &Path, diff: &str) -> String {
    let name = printable(&path.to_string_lossy()).into_owned();
    let lines = diff.split(['\n', '\r']).filter_map(|line| line.split_at_checked(1));
    let shown = lines.map(|(sign, line)| {
        let masked = redact::words(line);
        let between_tabs: Vec<_> = masked.split('\t').map(printable).collect();
        format!("{sign}{}\n", between_tabs.join("\t"))
    });
    std::iter::once(format!("--- {name}\n+++ {name}\n")).chain(shown).collect()
}

/// The library's `TextDiff` would bring all its algorithms into the binary, several times over: 400 KB.
/// `skipped` is the number of lines that come before both `old` and `new`.
fn hunks(old: &[&str], new: &[&str], context: usize, skipped: usize) -> String {
    let mut changes = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut changes, old, 0..old.len(), new, 0..new.len());
    let mut text = String::new();
    for hunk in group_diff_ops(changes.into_inner().into_inner().into_ops(), context) {
        let in_the_file = |change: &DiffOp| {
            let (_, old, new) = change.as_tag_tuple();
            let (old_index, new_index) = (old.start + skipped, new.start + skipped);
            DiffOp::Replace { old_index, old_len: old.len(), new_index, new_len: new.len() }
        };
        text +=
            &format!("{}\n", UnifiedHunkHeader::new(&Vec::from_iter(hunk.iter().map(in_the_file))));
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
