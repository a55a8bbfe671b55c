//! `--alias`: a context's name, with placeholders.

use super::phrases::one_of;
use crate::error::{Error, Result};

pub struct Alias<const N: usize> {
    template: String,
    placeholders: [&'static str; N],
}

impl<const N: usize> Alias<N> {
    pub fn parse(template: String, placeholders: [&'static str; N]) -> Result<Self> {
        let alias = Self { template, placeholders };
        let mut names =
            alias.template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        match names.find(|name| !placeholders.contains(name)) {
            Some(name) => {
                Err(Error::usage(format!("--alias holds {{{name}}}, which means nothing here"))
                    .remedy(format!("Use {}.", alias.choices())))
            }
            None => Ok(alias),
        }
    }

    /// `values` go with the placeholders, in their order. One pass, so that a value which looks
    /// like a placeholder stays as it is.
    pub fn fill(&self, values: [&str; N]) -> String {
        let value_of = |name| Some(values[self.placeholders.iter().position(|it| *it == name)?]);
        let mut pieces = self.template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known =
                piece.split_once('}').and_then(|(name, rest)| Some([value_of(name)?, rest]));
            filled.extend(known.unwrap_or(["{", piece]));
        }
        filled
    }

    /// The placeholders, for advice.
    pub fn choices(&self) -> String {
        one_of(self.placeholders.map(|name| format!("{{{name}}}")))
    }
}
