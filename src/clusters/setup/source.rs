//! A source of wanted entries: a team's file, or a start URL with its options.

use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::migration::runs::ReleasedRuns;
use super::rules::ClusterRule;
use super::team_file::TeamFile;
use crate::auth::identity::is_same_portal;

/// This struct is part of the stored format of `setup.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Source {
    pub start_url: String,
    pub sso_region: Option<String>,
    /// The name of the sign-in that the source's entries use.
    pub session: Option<String>,
    /// The choices that were typed as options.
    pub options: Choices,
    /// The team's file as it was last applied. Another source's run reads the rules from here.
    pub file: Option<TeamFile>,
    pub answers: Answers,
    /// The variables that name the AWS config and credentials files, for the `env` of each entry.
    pub aws_files: Vec<(String, String)>,
    #[serde(flatten)]
    pub released: ReleasedRuns,
}

/// What the user answered at a prompt.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Answers {
    pub role_name: Vec<String>,
    pub write_profiles: Option<bool>,
}

impl Source {
    /// The name under which records refer to this source: the file's path, or else the start URL.
    pub fn id(&self) -> &str {
        self.options.from.as_ref().unwrap_or(&self.start_url)
    }

    pub fn has_id(&self, id: &str) -> bool {
        match &self.options.from {
            Some(file) => file == id,
            None => is_same_portal(&self.start_url, id),
        }
    }

    /// Returns the choices in force. Options win over the team's file, which wins over an answer.
    pub fn choices(&self) -> Choices {
        let Answers { role_name, write_profiles } = self.answers.clone();
        let of_file = self.file.as_ref().map(|file| file.choices.clone()).unwrap_or_default();
        self.options.clone().or(of_file).or(Choices {
            role_name,
            write_profiles,
            ..Choices::default()
        })
    }

    pub fn rules(&self) -> &[ClusterRule] {
        self.file.as_ref().map_or_else(|| self.released.last_rules(), |file| &file.rules)
    }
}

/// Puts `source` in the place of its earlier self, or else at the end. The order decides which
/// source wins, so running a source again does not change it.
pub fn insert(sources: &mut Vec<Source>, source: Source) {
    match sources.iter_mut().find(|it| it.has_id(source.id())) {
        Some(earlier) => *earlier = source,
        None => sources.push(source),
    }
}
