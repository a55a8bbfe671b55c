//! The parts of a job that failed while the rest went on.

use super::phrases::all_of;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Failures(Vec<Failure>);

struct Failure {
    error: Error,
    /// What could not be done, such as "cannot sync", and the names that complete the sentence.
    spoiled: Option<(&'static str, Vec<String>)>,
}

impl Failures {
    pub fn add(&mut self, error: Error) {
        self.0.push(Failure { error, spoiled: None });
    }

    /// Names are told together if their cause is the same, such as one sign-in that has ended.
    pub fn add_for(&mut self, cannot: &'static str, name: String, error: Error) {
        let cause = error.cause.to_string();
        let alike = self.0.iter_mut().find_map(|Failure { error, spoiled }| {
            let (words, names) = spoiled.as_mut()?;
            (*words == cannot && error.cause.to_string() == cause).then_some(names)
        });
        match alike {
            Some(names) if names.contains(&name) => {}
            Some(names) => names.push(name),
            None => self.0.push(Failure { error, spoiled: Some((cannot, vec![name])) }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `job` is what they kept us from.
    pub fn into_result(self, job: &str) -> Result<()> {
        let with_names = |Failure { error, spoiled }| match spoiled {
            Some((cannot, names)) => error.context(format_args!("{cannot} {}", all_of(names))),
            None => error,
        };
        Error::of_all(job, self.0.into_iter().map(with_names).collect())
    }
}
