//! Checks whether kubectl accepts an `exec` section and can read what its plugin prints.

use super::Exec;
use crate::auth::arguments::{Output, TokenRequest};
use crate::auth::exec_credential::{V1, V1ALPHA1, V1BETA1};

/// A reason why kubectl would not use an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Unacceptable<'a> {
    /// The `apiVersion` is v1alpha1, which kubectl has refused since 1.24. Changing it to v1beta1
    /// is enough to fix the entry.
    OutdatedApiVersion,
    /// The `apiVersion` is unknown (`Some`) or missing (`None`).
    ApiVersion(Option<&'a str>),
    /// The `interactiveMode` is unknown (`Some`), or is missing (`None`) although the `apiVersion`
    /// is v1, which requires it.
    InteractiveMode(Option<&'a str>),
    /// The arguments ask for something other than an ExecCredential.
    Output,
    /// An argument or an `env` value on this line is a YAML number or boolean instead of a string.
    /// kubectl then cannot load the kubeconfig at all.
    NotText { line: usize },
    /// An item of `env` has no name.
    UnnamedVariable,
}

impl Exec {
    /// Returns every reason why kubectl would not use this entry. `request` is the entry's parsed
    /// arguments; without it, the output format is not checked.
    pub fn why_unacceptable(&self, request: Option<&TokenRequest>) -> Vec<Unacceptable<'_>> {
        let version = self.api_version.as_deref();
        let version_problem = match version {
            Some(V1 | V1BETA1) => None,
            Some(V1ALPHA1) => Some(Unacceptable::OutdatedApiVersion),
            other => Some(Unacceptable::ApiVersion(other)),
        };
        let mode_problem = match self.interactive_mode.as_deref() {
            Some("Never" | "IfAvailable" | "Always") => None,
            None if version != Some(V1) => None,
            other => Some(Unacceptable::InteractiveMode(other)),
        };
        let has_other_output =
            request.is_some_and(|it| it.output != Output::Json || it.query.is_some());
        let not_text = self.non_string_line.map(|line| Unacceptable::NotText { line });
        let unnamed = self
            .env
            .iter()
            .any(|(name, _)| name.is_empty())
            .then_some(Unacceptable::UnnamedVariable);
        [
            version_problem,
            mode_problem,
            has_other_output.then_some(Unacceptable::Output),
            not_text,
            unnamed,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
