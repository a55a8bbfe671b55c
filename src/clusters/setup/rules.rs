//! The rules in a team's file that apply settings, such as a namespace or a tunnel, to particular
//! clusters and roles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use crate::system::template::{self, Piece};

pub const NAMESPACE: &str = "namespace";
pub const PROXY_URL: &str = "proxy-url";
pub const TLS_SERVER_NAME: &str = "tls-server-name";
pub const TUNNEL: &str = "tunnel";
/// The value holds the ARN of each role of the chain, with spaces between them.
pub const ROLE_ARN: &str = "role-arn";
/// The keys that a rule can set.
pub const SETTINGS: [&str; 5] = [NAMESPACE, PROXY_URL, TLS_SERVER_NAME, TUNNEL, ROLE_ARN];
/// A cluster is reached through either a proxy or a tunnel, so a rule that sets one of these keys
/// cancels an earlier rule's value for the other.
pub const ROUTE_KEYS: [&str; 2] = [PROXY_URL, TUNNEL];
pub const ROLE_PLACEHOLDERS: [&str; 3] = ["account", "cluster", "region"];

/// One item of the `clusters` list in a team's file. This struct is part of the stored format of
/// `setup.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClusterRule {
    /// Comma-separated patterns that are matched against `ACCOUNT_NAME/CLUSTER@ROLE`.
    #[serde(rename = "match")]
    pub patterns: String,
    /// The values that the rule sets. Each key is one of [`SETTINGS`].
    #[serde(flatten)]
    pub settings: BTreeMap<String, String>,
}

/// What a rule may match: one cluster and role, under each spelling of the account.
pub struct RuleSubject {
    names: Vec<String>,
    role: String,
}

pub struct ClusterRules(Vec<(Vec<Pattern>, ClusterRule)>);

impl ClusterRule {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub fn is_limited_to_roles(&self) -> bool {
        Pattern::list(&self.patterns).any(|it| it.place_and_role().1.is_some())
    }
}

impl RuleSubject {
    pub fn new(account_spellings: &[String], cluster: &str, role: &str) -> Self {
        let names = account_spellings.iter().map(|account| format!("{account}/{cluster}@{role}"));
        Self { names: names.collect(), role: role.into() }
    }
}

impl ClusterRules {
    pub fn new(rules: &[ClusterRule]) -> Self {
        Self(
            rules
                .iter()
                .map(|rule| (Pattern::list_for_clusters(&rule.patterns).collect(), rule.clone()))
                .collect(),
        )
    }

    /// Returns the rule that decides `key`. A later rule overrides an earlier one.
    pub fn deciding(&self, subject: &RuleSubject, key: &str) -> Option<&ClusterRule> {
        let competing_keys = if ROUTE_KEYS.contains(&key) { &ROUTE_KEYS[..] } else { &[key] };
        let sets_it =
            |rule: &ClusterRule| competing_keys.iter().any(|it| rule.settings.contains_key(*it));
        let mut rules = self.0.iter().rev();
        rules
            .find(|(patterns, rule)| sets_it(rule) && Pattern::choose(patterns, &subject.names))
            .map(|(_, rule)| rule)
    }

    pub fn get(&self, subject: &RuleSubject, key: &str) -> Option<&str> {
        self.deciding(subject, key)?.get(key)
    }

    /// Whether a rule for `subject` names its account and its cluster with no wildcard.
    pub fn names_the_cluster(&self, subject: &RuleSubject) -> bool {
        self.matching_patterns(subject).any(|it| !it.place_and_role().0.contains('*'))
    }

    /// Whether a rule for `subject` names its role with no wildcard.
    pub fn names_the_role(&self, subject: &RuleSubject) -> bool {
        let mut roles = self.matching_patterns(subject).filter_map(|it| it.place_and_role().1);
        roles.any(|role| role.eq_ignore_ascii_case(&subject.role))
    }

    /// Returns the clusters that rules name in full in the account with these spellings.
    pub fn clusters_named_in(&self, account_spellings: &[String]) -> impl Iterator<Item = &str> {
        let patterns = self.0.iter().flat_map(|(patterns, _)| patterns).filter(|it| !it.excludes);
        patterns.filter_map(|pattern| {
            let (account, cluster) = pattern.place_and_role().0.rsplit_once('/')?;
            let is_this_account =
                account_spellings.iter().any(|it| it.to_lowercase() == account.to_lowercase());
            (is_this_account && !cluster.contains('*')).then_some(cluster)
        })
    }

    /// Returns the patterns of the rules that match none of `subjects`.
    pub fn unused(&self, subjects: &[RuleSubject]) -> impl Iterator<Item = &str> {
        let is_used =
            |patterns: &[Pattern]| subjects.iter().any(|it| Pattern::choose(patterns, &it.names));
        self.0.iter().filter(move |(it, _)| !is_used(it)).map(|(_, rule)| rule.patterns.as_str())
    }

    fn matching_patterns(&self, subject: &RuleSubject) -> impl Iterator<Item = &Pattern> {
        let rules = self.0.iter().filter(|(patterns, _)| Pattern::choose(patterns, &subject.names));
        rules
            .flat_map(|(patterns, _)| patterns)
            .filter(|it| !it.excludes && it.matches(&subject.names))
    }
}

/// Fills in the value of [`ROLE_ARN`]. `values` are in the order of [`ROLE_PLACEHOLDERS`], and any
/// other name in braces stays as it is.
pub fn fill_roles(chain: &str, values: [&str; 3]) -> String {
    let fill = |piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Placeholder(name) => match ROLE_PLACEHOLDERS.iter().position(|it| *it == name) {
            Some(at) => values[at].to_owned(),
            None => format!("{{{name}}}"),
        },
    };
    template::pieces(chain).map(fill).collect()
}
