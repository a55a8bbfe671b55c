//! A credential helper: a `credential_process`, or the command of `--web-identity command:LINE`.

use std::path::{Path, is_separator};

use super::digest::{Digest, DigestBuilder};
use super::job;
use super::setting::Setting;
use crate::error::Result;
use crate::system::{Env, shell};

/// The environment variable that lists the helpers for which our ancestor eks-token processes are
/// waiting.
pub const RUNNING_VARIABLE: &str = "EKS_TOKEN_RUNNING_HELPERS";

/// The value of `--reuse-helper` that we offer and advise.
pub const SUGGESTED_REUSE: &str = "15m";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// The program and its arguments; never empty. The arguments may hold secrets, so only the
    /// program is ever shown.
    pub words: Vec<String>,
    /// A digest of the command line, the `AWS_*` variables, the CI job's secret and, if the command
    /// line has a relative path, the working folder. The helper's output is reused only while this
    /// digest stays the same.
    pub key: Digest,
    /// The seconds for which the helper's output may be reused (`--reuse-helper`), or `None` if the
    /// user has not said. Zero means that the user has declined.
    pub(super) reuse: Option<i64>,
}

impl Helper {
    pub(super) fn parse(line: &Setting<'_>, env: &Env) -> Result<Self> {
        let words = shell::split(&line.value).filter(|words| !words.is_empty());
        let words = words
            .ok_or_else(|| line.error("has a quote that is never closed").remedy("Close it."))?;
        let mut variables: Vec<_> = env
            .iter()
            .map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()])
            .filter(|[name, _]| name.get(..4).is_some_and(|it| it.eq_ignore_ascii_case(b"AWS_")))
            .collect();
        variables.sort_unstable();
        let folder = words.iter().any(|word| is_relative_path(word)).then(std::env::current_dir);
        let folder = folder.and_then(std::io::Result::ok).unwrap_or_default();
        let mut key = Digest::builder("run of a helper");
        key.add_list(&words).add_list(variables.as_flattened());
        key.add(folder.as_os_str().as_encoded_bytes());
        if let Some(secret) = job::secret(env) {
            key.add(secret.expose());
        }
        Ok(Self { key: key.finish(), words, reuse: None })
    }

    /// The seconds for which the helper's output may be reused, or `None` if it runs on every call.
    pub fn reuse(&self) -> Option<i64> {
        self.reuse.filter(|&seconds| seconds > 0)
    }

    /// Whether the user has neither allowed nor declined the reuse of the helper's output.
    pub fn is_reuse_undecided(&self) -> bool {
        self.reuse.is_none()
    }

    /// Adds the helper to a cache key. Once the `principal` that it returned is known, the way it
    /// was run does not matter, and nothing is added.
    pub(super) fn add_to(&self, key: &mut DigestBuilder, principal: Option<Digest>) {
        let Self { words: _, key: invocation, reuse: _ } = self;
        if principal.is_none() {
            key.add(invocation.to_string());
        }
    }

    /// A digest of the command line alone, which is the same in any folder and environment.
    pub fn command_key(&self) -> Digest {
        Digest::builder("helper").add_list(&self.words).finish()
    }
}

/// Whether `word`, or the value in `--option=value`, is a path relative to the working folder.
///
/// Only the disk can tell `bin/creds` from a profile called `prod/admin`. A plain name counts only
/// if it is a file, because projects often have a folder with a profile's name, such as `dev`.
fn is_relative_path(word: &str) -> bool {
    [word, word.split_once('=').map_or("", |(_, value)| value)].into_iter().any(|text| {
        let path = Path::new(text);
        let looks_like_a_path = text.starts_with('.') || text.contains(is_separator);
        path.is_relative() && if looks_like_a_path { path.exists() } else { path.is_file() }
    })
}
