//! The rules in a team's file that apply settings, such as a namespace or a tunnel, to particular
//! clusters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;

/// The keys that a rule can set.
pub const SETTINGS: [&str; 4] = ["namespace", "proxy-url", "tls-server-name", TUNNEL];
pub const TUNNEL: &str = "tunnel";
/// A cluster is reached through either a proxy or a tunnel, so a rule that sets one of these keys
/// cancels an earlier rule's value for the other.
pub const ROUTE_KEYS: [&str; 2] = ["proxy-url", TUNNEL];

/// One item of the `clusters` list in a team's file. This struct is part of the stored format of
/// `setup.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClusterRule {
    /// Comma-separated patterns that are matched against `ACCOUNT_NAME/CLUSTER`.
    #[serde(rename = "match")]
    pub patterns: String,
    /// The values that the rule sets. Each key is one of [`SETTINGS`].
    #[serde(flatten)]
    pub settings: BTreeMap<String, String>,
}

pub struct ClusterRules<'a>(Vec<(Vec<Pattern>, &'a ClusterRule)>);

impl<'a> ClusterRules<'a> {
    pub fn new(rules: &'a [ClusterRule]) -> Self {
        Self(rules.iter().map(|rule| (Pattern::list(&rule.patterns).collect(), rule)).collect())
    }

    /// Returns the value that the rules set for `key` on the cluster with these `names`. A later
    /// rule overrides an earlier one.
    pub fn get(&self, names: &[String], key: &str) -> Option<&'a str> {
        let competing_keys = if ROUTE_KEYS.contains(&key) { &ROUTE_KEYS[..] } else { &[key] };
        let mut matching = self.0.iter().rev().filter(|(it, _)| Pattern::choose(it, names));
        let (_, rule) = matching
            .find(|(_, rule)| competing_keys.iter().any(|it| rule.settings.contains_key(*it)))?;
        rule.settings.get(key).map(String::as_str)
    }

    /// Returns the patterns of the rules that match none of `clusters`. Each cluster is given as
    /// the list of its names.
    pub fn unused(&self, clusters: &[Vec<String>]) -> impl Iterator<Item = &str> {
        let is_used =
            |patterns: &[Pattern]| clusters.iter().any(|it| Pattern::choose(patterns, it));
        self.0.iter().filter(move |(it, _)| !is_used(it)).map(|(_, rule)| rule.patterns.as_str())
    }
}
