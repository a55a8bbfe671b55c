//! `--alias`: a context's name, with placeholders.

use super::phrases::one_of;
use crate::error::{Error, Result};
use crate::system::template::{self, Piece};

pub struct Alias<const N: usize> {
    template: String,
    placeholders: [&'static str; N],
}

impl<const N: usize> Alias<N> {
    pub fn parse(template: String, placeholders: [&'static str; N]) -> Result<Self> {
        let alias = Self { template, placeholders };
        // A name has no use for other braces, so they are most likely a mistyped placeholder.
        let unknown = alias.template.split_inclusive('}').find(|part| {
            part.contains('{')
                && part.ends_with('}')
                && !template::placeholders(part).any(|name| placeholders.contains(&name))
        });
        match unknown.and_then(|part| Some(&part[part.rfind('{')?..])) {
            Some(name) => {
                Err(Error::usage(format!("--alias holds {name}, which means nothing here"))
                    .remedy(format!("Use {}.", alias.choices())))
            }
            None => Ok(alias),
        }
    }

    /// `values` go with the placeholders, in their order.
    pub fn fill(&self, values: [&str; N]) -> String {
        let value_of = |name| Some(values[self.placeholders.iter().position(|it| *it == name)?]);
        let fill = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Placeholder(name) => value_of(name).unwrap_or_default(),
        };
        template::pieces(&self.template).map(fill).collect()
    }

    /// The placeholders, for advice.
    pub fn choices(&self) -> String {
        one_of(self.placeholders.map(|name| format!("{{{name}}}")))
    }
}
