//! Questions for the person at the terminal.

use std::time::Duration;

use crate::error::Result;
use crate::system::terminal::{self, Terminal};
use crate::system::text::{self, printable};

const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Prompt(Terminal);

impl Prompt {
    /// `None` if nobody is watching.
    pub fn open() -> Option<Self> {
        Terminal::open().ok().filter(|_| terminal::stderr_is_terminal()).map(Self)
    }

    /// Asks until the answer passes `check`. `None` if the person gives up.
    pub fn ask<T>(
        &self,
        label: &str,
        question: &str,
        check: impl Fn(&str) -> Result<T>,
    ) -> Option<T> {
        self.say(question);
        loop {
            match check(text::trim(&self.0.ask(&format!("{label}: "), TIMEOUT, || true)?)) {
                Ok(answer) => return Some(answer),
                Err(error) => self.say(&error.advice().unwrap_or_default().to_string()),
            }
        }
    }

    fn say(&self, text: &str) {
        text.lines().for_each(|line| self.0.say(&format!("{}\n", printable(line))));
    }
}

/// A line for each item, with the number by which [`pick`] knows it.
pub fn numbered(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line =
        |(item, number): (_, u32)| format!("{number:4}  {}\n", printable(AsRef::as_ref(&item)));
    items.into_iter().zip(1..).map(line).collect()
}

/// The one of `names` that `answer` gives, by itself or by its number.
pub fn pick<'a>(answer: &str, names: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let by_number = || names.get(answer.parse::<usize>().ok()?.checked_sub(1)?);
    let by_name = || names.iter().find(|name| name.as_ref().eq_ignore_ascii_case(answer));
    by_number().or_else(by_name).map(AsRef::as_ref)
}
