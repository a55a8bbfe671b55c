//! What a dry run shows.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::{DiffOp, DiffTag};

use super::redact;
use super::yaml::Document;

const CONTEXT_LINES: usize = 3;

/// A unified diff, with secrets masked.
pub fn unified(path: &Path, old: &Document, new: &Document) -> String {
    let (old, new) = (redact::document(old), redact::document(new));
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    // Naming the algorithm keeps the library's others out of the binary.
    let mut capture = Compact::new(Replace::new(Capture::new()), &old[..], &new[..]);
    let Ok(()) = myers::diff(&mut capture, &old[..], 0..old.len(), &new[..], 0..new.len());

    let mut diff = format!("--- {0}\n+++ {0}\n", path.display());
    for hunk in capture.into_inner().into_inner().into_grouped_ops(CONTEXT_LINES) {
        let _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            extent(&hunk, DiffOp::old_range),
            extent(&hunk, DiffOp::new_range)
        );
        let mut show = |sign: char, lines: &[&str]| {
            diff.extend(lines.iter().map(|line| format!("{sign}{}\n", redact::words(line))));
        };
        for (tag, old_lines, new_lines) in hunk.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                show(' ', &old[old_lines]);
            } else {
                show('-', &old[old_lines]);
                show('+', &new[new_lines]);
            }
        }
    }
    diff
}

/// `first,count`, where an empty side names the line before it.
fn extent(hunk: &[DiffOp], side: fn(&DiffOp) -> Range<usize>) -> String {
    let start = hunk.first().map_or(0, |op| side(op).start);
    let count: usize = hunk.iter().map(|op| side(op).len()).sum();
    format!("{},{count}", start + usize::from(count > 0))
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
        assert_eq!(diff("", "a: b\n"), "--- config\n+++ config\n@@ -0,0 +1,1 @@\n+a: b\n");
    }
}
