//! `--alias`: a context's name, with placeholders.

use super::lookup::Found;
use crate::error::{Error, Result};

const PLACEHOLDERS: [&str; 4] = ["profile", "cluster", "region", "account"];

pub struct Alias(String);

impl Alias {
    pub fn parse(template: String) -> Result<Self> {
        let mut names =
            template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        match names.find(|name| !PLACEHOLDERS.contains(name)) {
            Some(name) => {
                Err(Error::usage(format!("--alias holds {{{name}}}, which means nothing"))
                    .remedy("Use {profile}, {cluster}, {region} or {account}."))
            }
            None => Ok(Self(template)),
        }
    }

    /// One pass, so that a value which looks like a placeholder stays as it is.
    pub fn name_for(&self, found: &Found) -> String {
        let mut pieces = self.0.split('{');
        let mut name = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            name.extend(match piece.split_once('}') {
                Some(("profile", rest)) => {
                    [found.identity.profile.as_deref().unwrap_or("default"), rest]
                }
                Some(("cluster", rest)) => [&found.cluster.name, rest],
                Some(("region", rest)) => [&found.region, rest],
                Some(("account", rest)) => [found.cluster.account(), rest],
                _ => ["{", piece],
            });
        }
        name
    }
}
