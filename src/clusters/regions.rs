//! Parses `--region` for the commands that can search several regions.

use std::collections::BTreeSet;

use crate::auth::identity::non_blank;

pub enum Regions {
    /// No region was specified.
    Unnamed,
    Named(Vec<String>),
    All,
}

impl Regions {
    pub fn parse(values: &[String]) -> Self {
        let names = values.iter().flat_map(|list| list.split(','));
        let names: BTreeSet<_> =
            names.filter_map(|name| non_blank(Some(name.to_lowercase()))).collect();
        match names.len() {
            0 => Self::Unnamed,
            _ if names.contains("all") => Self::All,
            _ => Self::Named(names.into_iter().collect()),
        }
    }

    /// Returns the region if exactly one was named.
    pub fn single(&self) -> Option<String> {
        match self {
            Self::Named(names) if names.len() == 1 => names.first().cloned(),
            _ => None,
        }
    }

    pub fn are_several(&self) -> bool {
        !matches!(self, Self::Unnamed) && self.single().is_none()
    }
}
