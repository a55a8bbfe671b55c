//! A program that the user has named, and for how long they trust it to give one identity.

use super::digest::{Digest, DigestBuilder};
use super::job;
use super::setting::Setting;
use crate::error::Result;
use crate::system::{Env, shell};

/// Lists the helpers that the eks-token processes above this one are waiting for.
pub const RUNNING_VARIABLE: &str = "EKS_TOKEN_RUNNING_HELPERS";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// Never empty. The arguments may hold secrets, so only the program is ever shown.
    pub words: Vec<String>,
    /// A digest of the words, the working folder, the `AWS_` variables and the job, to which a reuse is bound.
    pub key: Digest,
    /// The seconds for which one answer may be reused. Without it, the helper runs on every call.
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

    /// Once it has given an `answer`, how it was run no longer matters.
    pub(super) fn add_to(&self, key: &mut DigestBuilder, answer: Option<Digest>) {
        let Self { words: _, key: run, reuse: _ } = self;
        if answer.is_none() {
            key.add(run.to_string());
        }
    }

    /// Names the command line, wherever it runs.
    pub fn command_key(&self) -> Digest {
        Digest::builder("helper").add_list(&self.words).finish()
    }
}
