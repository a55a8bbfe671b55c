//! Collects the messages of a kubeconfig edit. They are printed after the kubeconfig's lock is
//! released, so that a pager or a closed pipe can neither hold the lock nor stop the edit half-way.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::phrases::all_of;
use crate::error::{Error, Result};
use crate::kubeconfig::Saved;
use crate::system::Log;
use crate::system::text::printable;

#[derive(Default)]
pub struct Report {
    job: &'static str,
    dry_run: bool,
    lines: Vec<String>,
    /// The suggested next step, which is printed after all of `lines`.
    closing: Vec<String>,
    /// What a dry run prints on stdout.
    preview: String,
    warnings: Vec<String>,
    failures: Vec<FailedPart>,
    /// Maps a failed action and its cause to an index in `failures`, so that identical failures are
    /// merged.
    failure_index: HashMap<(&'static str, String), usize>,
}

struct FailedPart {
    error: Error,
    /// The start of the message, such as "cannot sync". `names` completes the sentence.
    cannot: &'static str,
    names: Vec<String>,
}

impl Report {
    /// `job` completes the sentence "could not …", which introduces a list of several failures.
    pub fn new(job: &'static str, dry_run: bool) -> Self {
        Self { job, dry_run, ..Self::default() }
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Adds a line of output. The line is escaped, because the names in it come from files and from
    /// AWS.
    pub fn say(&mut self, line: impl AsRef<str>) {
        self.lines.push(printable(line.as_ref()).into_owned());
    }

    pub fn say_all(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.say(line));
    }

    /// Ends the output with a `command` for the user to run next, introduced by `lead`.
    pub fn close_with(&mut self, lead: &str, command: &str) {
        self.closing = vec![String::new(), lead.into(), format!("  {command}")];
    }

    pub fn warn(&mut self, warning: impl AsRef<str>) {
        self.warnings.push(printable(warning.as_ref()).into_owned());
    }

    /// Records that one part of the job failed. The rest of the job continues.
    pub fn fail(&mut self, error: Error) {
        self.failures.push(FailedPart { error, cannot: "", names: Vec::new() });
    }

    /// Like [`Self::fail`], for a cause that may affect many items. Failures with the same `cannot`
    /// prefix and the same cause are reported once, with the names of all the items.
    pub fn fail_for(&mut self, cannot: &'static str, name: String, error: Error) {
        // The program's output is part of the key, because two runs of one credential helper may
        // have failed for different reasons.
        let cause = format!("{} {:?}", error.cause, error.program_output());
        let index = *self.failure_index.entry((cannot, cause)).or_insert_with(|| {
            self.failures.push(FailedPart { error, cannot, names: Vec::new() });
            self.failures.len() - 1
        });
        self.failures[index].names.push(name);
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Records the outcome of saving a file: the preview in a dry run, or else where the backup is.
    pub fn saved(&mut self, path: &Path, saved: Saved) {
        match saved {
            Saved::Preview(text) => self.preview += &text,
            Saved::Written { backup: Some(backup) } => self.say(format!(
                "Saved {}. The old contents are in {}.",
                path.display(),
                backup.display()
            )),
            Saved::Written { backup: None } | Saved::Unchanged => {}
        }
    }

    /// Prints the output and the warnings, and returns the recorded failures as one error. In a dry
    /// run, only the preview goes to stdout, and the other lines go to stderr.
    pub fn finish(mut self, log: &Log, stdout: fn(&str) -> Result<()>) -> Result<()> {
        let closing = std::mem::take(&mut self.closing);
        self.say_all(closing);
        let printed = if self.dry_run {
            self.lines.iter().for_each(|line| log.tell(format_args!("(dry run) {line}")));
            stdout(&self.preview)
        } else {
            stdout(&self.lines.iter().flat_map(|line| [line, "\n"]).collect::<String>())
        };
        self.warnings.iter().for_each(|warning| log.warn(format_args!("{warning}")));
        let errors = self.failures.into_iter().map(FailedPart::into_error);
        Error::combine(self.job, errors.collect()).and(printed)
    }
}

impl FailedPart {
    fn into_error(self) -> Error {
        if self.names.is_empty() {
            return self.error;
        }
        let mut seen = HashSet::new();
        let names = all_of(self.names.iter().filter(|name| seen.insert(*name)));
        self.error.context(format_args!("{} {names}", self.cannot))
    }
}
