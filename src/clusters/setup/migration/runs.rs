//! The history of runs that earlier releases kept in `setup.json`.

use serde::{Deserialize, Serialize};

use crate::clusters::setup::rules::ClusterRule;

/// What a release without records stored in `setup.json` about its runs. Nothing is added to it any more.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReleasedRuns {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) applied: Vec<Applied>,
    /// The source's start URL before this run.
    #[serde(skip)]
    pub start_url: String,
}

/// The alias and the cluster rules that one run applied.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Applied {
    pub alias: Option<String>,
    pub clusters: Vec<ClusterRule>,
}

impl ReleasedRuns {
    pub fn last_rules(&self) -> &[ClusterRule] {
        self.applied.last().map_or(&[], |last| &last.clusters)
    }

    pub(super) fn has_set(&self, key: &str, value: &str) -> bool {
        self.applied.iter().flat_map(|it| &it.clusters).any(|rule| rule.get(key) == Some(value))
    }
}
