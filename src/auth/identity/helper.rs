//! A credential helper: a `credential_process`, or the command of `--web-identity command:LINE`.

use super::digest::{Digest, DigestBuilder};
use super::job;
use super::setting::Setting;
use crate::error::Result;
use crate::system::{Env, shell};

/// The environment variable that lists the helpers for which our ancestor eks-token processes are
/// waiting.
pub const RUNNING_VARIABLE: &str = "EKS_TOKEN_RUNNING_HELPERS";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// The program and its arguments; never empty. The arguments may hold secrets, so only the
    /// program is ever shown.
    pub words: Vec<String>,
    /// A digest of the command line, the working folder, the `AWS_*` variables and the CI job's
    /// secret. The helper's output is reused only while this digest stays the same.
    pub key: Digest,
    /// The number of seconds for which the helper's output may be reused (`--reuse-helper`). If
    /// `None`, the helper runs on every call.
    pub reuse: Option<i64>,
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
        let folder = std::env::current_dir().unwrap_or_default();
        let mut key = Digest::builder("run of a helper");
        key.add_list(&words).add_list(variables.as_flattened());
        key.add(folder.as_os_str().as_encoded_bytes());
        if let Some(secret) = job::secret(env) {
            key.add(secret.expose());
        }
        Ok(Self { key: key.finish(), words, reuse: None })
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
