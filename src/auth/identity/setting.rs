//! A configured value together with the option, variable or line that it came from, so that an
//! error message can name that place.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::system::{Env, text};

#[derive(Clone)]
pub struct Setting<'a> {
    pub value: String,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Flag(&'static str),
    Variable(&'a str),
    File { key: &'a str, place: Place<'a> },
}

/// A line in a file. The line number is computed only when it is displayed.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub path: &'a Path,
    /// The file's text up to this place.
    pub before: &'a str,
}

/// A duration that keeps its original text, so that it is written back the way the user wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub seconds: i32,
    written: String,
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl<'a> Setting<'a> {
    pub fn flag(name: &'static str, value: Option<impl Into<String>>) -> Option<Self> {
        value.map(|value| Self { value: value.into(), origin: Origin::Flag(name) })
    }

    /// Returns the first of the environment variables `names` that is set.
    pub fn variable(env: &Env, names: &[&'a str]) -> Option<Self> {
        env.first(names)
            .map(|(name, value)| Self { value: value.into(), origin: Origin::Variable(name) })
    }

    /// Parses a duration such as `12h`, `90m` or a number of seconds. `allowed` is in seconds.
    pub fn span(self, allowed: RangeInclusive<i32>, remedy: &str) -> Result<Span> {
        let with_units = || humantime::parse_duration(&self.value).ok()?.as_secs().try_into().ok();
        let seconds = self.value.parse().ok().or_else(with_units);
        match seconds.filter(|seconds| allowed.contains(seconds)) {
            Some(seconds) => Ok(Span { seconds, written: self.value }),
            None => Err(self
                .error(format_args!(
                    "is {:.40?}, which is not a duration in the allowed range",
                    self.value
                ))
                .remedy(remedy)),
        }
    }

    /// Builds an error whose message begins with the setting's origin. The value appears in the
    /// message only if `problem` includes it.
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        self.origin.error(problem)
    }
}

impl Origin<'_> {
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        let message = format!("{self} {problem}");
        match self {
            Self::Flag(_) => Error::usage(message),
            Self::Variable(_) | Self::File { .. } => Error::config(message),
        }
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(name) => f.write_str(name),
            Self::Variable(name) => f.write_str(name),
            Self::File { key, place } => write!(f, "{place}: {key}"),
        }
    }
}

impl Place<'_> {
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        Error::config(format!("{self}: {problem}"))
    }

    /// Builds the error for a line that is not valid UTF-8.
    pub fn garbled(&self) -> Error {
        self.error("this line holds a character that is not valid UTF-8").remedy(text::SAVE_AS_UTF8)
    }

    pub fn line(&self) -> usize {
        1 + self.before.matches(['\n', '\r']).count() - self.before.matches("\r\n").count()
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.line())
    }
}
