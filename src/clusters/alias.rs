//! The `--alias` option: a template for context names, with placeholders such as `{cluster}`.

use super::phrases::one_of;
use crate::error::{Error, Result};
use crate::system::template::{self, Piece};

/// A name template that has been checked against the `N` placeholders that its command supports.
pub struct Alias<const N: usize> {
    template: String,
    placeholders: [&'static str; N],
}

impl<const N: usize> Alias<N> {
    pub fn parse(template: String, placeholders: [&'static str; N]) -> Result<Self> {
        let alias = Self { template, placeholders };
        // Context names rarely contain braces, so an unknown `{…}` is probably a mistyped
        // placeholder.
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

    /// Builds a name. `values` must be in the same order as the placeholders passed to
    /// [`Self::parse`].
    pub fn fill(&self, values: [&str; N]) -> String {
        let value_of = |name| Some(values[self.placeholders.iter().position(|it| *it == name)?]);
        let fill = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Placeholder(name) => value_of(name).unwrap_or_default(),
        };
        template::pieces(&self.template).map(fill).collect()
    }

    /// Lists the supported placeholders, as in "{a}, {b} or {c}", for use in error advice.
    pub fn choices(&self) -> String {
        one_of(self.placeholders.map(|name| format!("{{{name}}}")))
    }
}
