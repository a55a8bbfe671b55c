//! What an edit has to say. It is collected first and printed after the kubeconfig's lock is
//! released, so that a pager or a closed pipe can neither hold the lock nor stop the edit half-way.

use super::failures::Failures;
use crate::commands::print;
use crate::error::{Error, Result};
use crate::kubeconfig::{Added, Editor, Effect, File, Saved};
use crate::system::Log;
use crate::system::text::printable;

pub struct Report {
    job: &'static str,
    dry_run: bool,
    lines: Vec<String>,
    diffs: String,
    warnings: Vec<String>,
    failures: Failures,
}

impl Report {
    /// `job` completes "could not …".
    pub fn new(job: &'static str, dry_run: bool) -> Self {
        let (lines, diffs, warnings, failures) = Default::default();
        Self { job, dry_run, lines, diffs, warnings, failures }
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
        self.failures.add(error);
    }

    /// The same, where one cause may spoil many parts. It is then told once, with all their names.
    pub fn fail_for(&mut self, cannot: &'static str, name: String, error: Error) {
        self.failures.add_for(cannot, name, error);
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn added(&mut self, editor: &Editor, Added { context, file, effect, notes }: &Added) {
        let path = editor.config.files[*file].path.display();
        // The first two are the AWS CLI's lines, from which scripts take the path.
        self.say(match effect {
            Effect::New => format!("Added new context {context} to {path}"),
            Effect::Updated => format!("Updated context {context} in {path}"),
            Effect::Unchanged => format!("Context {context} in {path} is up to date."),
        });
        notes.iter().for_each(|note| self.warn(format!("context {context}: {note}")));
    }

    pub fn saved(&mut self, file: &File, saved: Saved) {
        match saved {
            Saved::Diff(diff) => self.diffs += &diff,
            Saved::Written { backup: Some(backup) } => self.say(format!(
                "Saved {}. The old contents are in {}.",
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
        self.failures.into_result(self.job).and(printed)
    }
}
