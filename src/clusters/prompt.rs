//! Interactive prompts on the user's terminal.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::system::terminal::{self, Terminal};
use crate::system::text::{self, printable};

const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Prompt(Terminal);

impl Prompt {
    /// Returns `None` if there is no terminal or stderr is redirected, since nobody may be there to
    /// answer.
    pub fn open() -> Option<Self> {
        Terminal::open().ok().filter(|_| terminal::stderr_is_terminal()).map(Self)
    }

    /// Prompts until `check` accepts the answer. Returns `None` if the user cancels or does not
    /// answer in time.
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

    /// Asks a question whose answer is yes or no. Only a typed yes counts as yes.
    pub fn confirm(&self, label: &str, question: &str) -> bool {
        let parse = |answer: &str| match &*answer.to_lowercase() {
            "y" | "yes" => Ok(true),
            "n" | "no" | "" => Ok(false),
            _ => Err(Error::usage("that is neither yes nor no").remedy("Type y or n.")),
        };
        self.ask(&format!("{label} [y/N]"), question, parse).unwrap_or(false)
    }

    fn say(&self, text: &str) {
        text.lines().for_each(|line| self.0.say(&format!("{}\n", printable(line))));
    }
}

/// Formats `items` as a numbered list, one on each line. [`pick`] accepts these numbers.
pub fn numbered(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line =
        |(item, number): (_, u32)| format!("{number:4}  {}\n", printable(AsRef::as_ref(&item)));
    items.into_iter().zip(1..).map(line).collect()
}

/// Returns the name that `answer` selects, either by its number in the list or by the name itself.
pub fn pick<'a>(answer: &str, names: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let by_number = || names.get(answer.parse::<usize>().ok()?.checked_sub(1)?);
    let by_name = || names.iter().find(|name| name.as_ref().eq_ignore_ascii_case(answer));
    by_number().or_else(by_name).map(AsRef::as_ref)
}
