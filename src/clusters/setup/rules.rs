//! A team's settings for particular clusters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;

/// The keys that a rule can set.
pub const SETTINGS: [&str; 4] = ["namespace", "proxy-url", "tls-server-name", TUNNEL];
pub const TUNNEL: &str = "tunnel";
/// A cluster can be reached in only one of these ways, so each takes the other's place.
pub const WAYS_IN: [&str; 2] = ["proxy-url", TUNNEL];

/// One item of `clusters` in a team's file. This is a part of the stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClusterRule {
    /// Patterns for `ACCOUNT_NAME/CLUSTER`.
    #[serde(rename = "match")]
    pub patterns: String,
    /// By the keys of [`SETTINGS`].
    #[serde(flatten)]
    pub settings: BTreeMap<String, String>,
}

pub struct ClusterRules<'a>(Vec<(Vec<Pattern>, &'a ClusterRule)>);

impl<'a> ClusterRules<'a> {
    pub fn new(rules: &'a [ClusterRule]) -> Self {
        Self(rules.iter().map(|rule| (Pattern::list(&rule.patterns).collect(), rule)).collect())
    }

    /// The value of `key` for the cluster that goes by `names`. A later rule wins.
    pub fn get(&self, names: &[String], key: &str) -> Option<&'a str> {
        let rivals = if WAYS_IN.contains(&key) { &WAYS_IN[..] } else { &[key] };
        let mut matching = self.0.iter().rev().filter(|(it, _)| Pattern::choose(it, names));
        let (_, rule) =
            matching.find(|(_, rule)| rivals.iter().any(|it| rule.settings.contains_key(*it)))?;
        rule.settings.get(key).map(String::as_str)
    }

    /// The patterns of the rules that fit none of `clusters`.
    pub fn unused(&self, clusters: &[Vec<String>]) -> impl Iterator<Item = &str> {
        let is_used =
            |patterns: &[Pattern]| clusters.iter().any(|it| Pattern::choose(patterns, it));
        self.0.iter().filter(move |(it, _)| !is_used(it)).map(|(_, rule)| rule.patterns.as_str())
    }
}
