//! What an edit has to say. It is collected first and printed after the kubeconfig's lock is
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
    /// What to do next. It follows all other lines.
    closing: Vec<String>,
    /// What a dry run prints on stdout.
    preview: String,
    warnings: Vec<String>,
    failures: Vec<FailedPart>,
    /// The place in `failures` of each pair of `cannot` and a cause.
    alike: HashMap<(&'static str, String), usize>,
}

struct FailedPart {
    error: Error,
    /// What could not be done, such as "cannot sync", and the names that complete the sentence.
    cannot: &'static str,
    names: Vec<String>,
}

impl Report {
    /// `job` completes "could not …".
    pub fn new(job: &'static str, dry_run: bool) -> Self {
        Self { job, dry_run, ..Self::default() }
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// One line of the result. Names in it come from files and from AWS, so it is escaped.
    pub fn say(&mut self, line: impl AsRef<str>) {
        self.lines.push(printable(line.as_ref()).into_owned());
    }

    pub fn say_all(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        lines.into_iter().for_each(|line| self.say(line));
    }

    pub fn close_with(&mut self, lead: &str, command: &str) {
        self.closing = vec![String::new(), lead.into(), format!("  {command}")];
    }

    pub fn warn(&mut self, warning: impl AsRef<str>) {
        self.warnings.push(printable(warning.as_ref()).into_owned());
    }

    /// Notes that a part of the job failed, while the rest goes on.
    pub fn fail(&mut self, error: Error) {
        self.failures.push(FailedPart { error, cannot: "", names: Vec::new() });
    }

    /// The same, where one cause may spoil many parts. It is then told once, with all their names.
    pub fn fail_for(&mut self, cannot: &'static str, name: String, error: Error) {
        // Two runs of one program may have failed for different reasons.
        let cause = format!("{} {:?}", error.cause, error.program_output());
        let at = *self.alike.entry((cannot, cause)).or_insert_with(|| {
            self.failures.push(FailedPart { error, cannot, names: Vec::new() });
            self.failures.len() - 1
        });
        self.failures[at].names.push(name);
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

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

    /// Prints everything. In a dry run, stdout gets the preview alone.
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
        Error::of_all(self.job, errors.collect()).and(printed)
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
