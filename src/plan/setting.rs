//! A configured value together with where it came from, so that an error can point there.

use std::fmt;

use super::ini::Place;
use crate::error::{Error, Kind};
use crate::system::Env;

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

impl<'a> Setting<'a> {
    pub fn flag(name: &'static str, value: Option<impl Into<String>>) -> Option<Self> {
        value.map(|value| Self { value: value.into(), origin: Origin::Flag(name) })
    }

    /// The first of `names` that is set.
    pub fn variable(env: &Env, names: &[&'a str]) -> Option<Self> {
        env.first(names)
            .map(|(name, value)| Self { value: value.into(), origin: Origin::Variable(name) })
    }

    /// An error that begins with the origin. It never quotes the value unless `problem` does.
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        let kind = if matches!(self.origin, Origin::Flag(_)) { Kind::Usage } else { Kind::Config };
        Error::new(kind, format!("{} {problem}", self.origin))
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
