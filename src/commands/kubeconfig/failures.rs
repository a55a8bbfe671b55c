//! The parts of a job that failed while the rest went on.

use super::phrases::all_of;
use crate::error::{Error, Kind, Result};

/// Each distinct failure, with the names of the parts that it spoiled.
#[derive(Default)]
pub struct Failures(Vec<(Error, Vec<String>)>);

impl Failures {
    /// Parts are told together if their cause is the same, such as one sign-in that has ended.
    pub fn add(&mut self, part: Option<String>, error: Error) {
        let Some(part) = part else { return self.0.push((error, Vec::new())) };
        let cause = error.cause.to_string();
        let mut shared = self.0.iter_mut().filter(|(_, parts)| !parts.is_empty());
        match shared.find(|(other, _)| other.cause.to_string() == cause) {
            Some((_, parts)) if parts.contains(&part) => {}
            Some((_, parts)) => parts.push(part),
            None => self.0.push((error, vec![part])),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One error for all, with their exit code if they agree on one.
    pub fn into_result(self) -> Result<()> {
        let with_parts = |(error, parts): (Error, Vec<String>)| match parts.is_empty() {
            true => error,
            false => error.context(format_args!("left out {}", all_of(parts))),
        };
        let mut errors: Vec<_> = self.0.into_iter().map(with_parts).collect();
        let [first, _, ..] = &errors[..] else { return errors.pop().map_or(Ok(()), Err) };
        let agree = errors.iter().all(|error| error.kind() == first.kind());
        let kind = if agree { first.kind() } else { Kind::Other };
        let list: Vec<_> = errors.iter().map(|error| format!("- {error}")).collect();
        Err(Error::new(kind, format!("{} parts failed", list.len())).remedy(list.join("\n")))
    }
}
