//! What an edit has to say. It is collected first and printed after the kubeconfig's lock is
//! released, so that a pager or a closed pipe can neither hold the lock nor stop the edit half-way.

use crate::commands::print;
use crate::error::{Error, Kind, Result};
use crate::kubeconfig::{Added, Editor, Effect, File, Saved};
use crate::system::Log;
use crate::system::text::printable;

pub struct Report {
    dry_run: bool,
    lines: Vec<String>,
    diffs: String,
    warnings: Vec<String>,
    failures: Vec<Error>,
}

impl Report {
    pub fn new(dry_run: bool) -> Self {
        let (lines, diffs, warnings, failures) = Default::default();
        Self { dry_run, lines, diffs, warnings, failures }
    }

    /// One line of the result. Names in it come from files and from AWS, so it is escaped.
    pub fn say(&mut self, line: impl AsRef<str>) {
        self.lines.push(printable(line.as_ref()).into_owned());
    }

    pub fn warn(&mut self, warning: impl AsRef<str>) {
        self.warnings.push(printable(warning.as_ref()).into_owned());
    }

    /// Notes that a part of the job failed, while the rest goes on.
    pub fn fail(&mut self, error: Error) {
        self.failures.push(error);
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn added(&mut self, editor: &Editor, Added { context, file, effect, notes }: &Added) {
        let path = editor.config.files[*file].path.display();
        self.say(match effect {
            Effect::New => format!("Added new context {context} to {path}"),
            Effect::Updated => format!("Updated context {context} in {path}"),
            Effect::Unchanged => format!("Context {context} in {path} is up to date"),
        });
        notes.iter().for_each(|note| self.warn(format!("context {context}: {note}")));
    }

    pub fn saved(&mut self, file: &File, saved: Saved) {
        match saved {
            Saved::Diff(diff) => self.diffs += &diff,
            Saved::Written { backup: Some(backup) } => self.say(format!(
                "Saved {}; the old contents are in {}",
                file.path.display(),
                backup.display()
            )),
            Saved::Written { backup: None } | Saved::Unchanged => {}
        }
    }

    /// Prints everything. In a dry run, stdout gets the diff alone.
    pub fn finish(self, log: &Log) -> Result<()> {
        let printed = if self.dry_run {
            self.lines.iter().for_each(|line| log.tell(format_args!("(dry run) {line}")));
            print(&self.diffs)
        } else {
            print(&self.lines.iter().flat_map(|line| [line, "\n"]).collect::<String>())
        };
        self.warnings.iter().for_each(|warning| log.warn(format_args!("{warning}")));
        fail_together(self.failures).and(printed)
    }
}

/// One error for all of `failures`, with their exit code if they agree on one.
fn fail_together(mut failures: Vec<Error>) -> Result<()> {
    let [first, _, ..] = &failures[..] else { return failures.pop().map_or(Ok(()), Err) };
    let agree = failures.iter().all(|failure| failure.kind() == first.kind());
    let list: Vec<_> = failures.iter().map(|failure| format!("- {failure}")).collect();
    Err(Error::new(
        if agree { first.kind() } else { Kind::Other },
        format!("{} parts failed", list.len()),
    )
    .remedy(list.join("\n")))
}

/// "1 cluster" or "2 clusters".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
