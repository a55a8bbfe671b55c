//! Whether kubectl accepts an `exec` section, and can read what its plugin prints.

use super::Exec;
use crate::auth::arguments::{Output, TokenRequest};
use crate::auth::exec_credential::{V1, V1ALPHA1, V1BETA1};

/// A reason why kubectl would not use an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Unacceptable<'a> {
    /// kubectl has refused v1alpha1 since 1.24. An entry needs no other change to become v1beta1.
    OutdatedApiVersion,
    /// With the value, if there is one.
    ApiVersion(Option<&'a str>),
    /// The same. Only v1 requires a value.
    InteractiveMode(Option<&'a str>),
    /// The arguments ask for something other than an ExecCredential.
    Output,
    /// An argument or a variable's value on this line is a number or a boolean, and not a string.
    /// kubectl then cannot load the kubeconfig at all.
    NotText { line: usize },
    /// An item of `env` has no name.
    UnnamedVariable,
}

impl Exec {
    /// `request` is what the entry's own command is asked for, if that is known.
    pub fn why_unacceptable(&self, request: Option<&TokenRequest>) -> Vec<Unacceptable<'_>> {
        let version = self.api_version.as_deref();
        let of_version = match version {
            Some(V1 | V1BETA1) => None,
            Some(V1ALPHA1) => Some(Unacceptable::OutdatedApiVersion),
            other => Some(Unacceptable::ApiVersion(other)),
        };
        let of_mode = match self.interactive_mode.as_deref() {
            Some("Never" | "IfAvailable" | "Always") => None,
            None if version != Some(V1) => None,
            other => Some(Unacceptable::InteractiveMode(other)),
        };
        let has_other_output =
            request.is_some_and(|it| it.output != Output::Json || it.query.is_some());
        let not_text = self.line_of_a_number_or_boolean.map(|line| Unacceptable::NotText { line });
        let unnamed = self
            .env
            .iter()
            .any(|(name, _)| name.is_empty())
            .then_some(Unacceptable::UnnamedVariable);
        [of_version, of_mode, has_other_output.then_some(Unacceptable::Output), not_text, unnamed]
            .into_iter()
            .flatten()
            .collect()
    }
}
