//! Writes the `exec` section of a kubeconfig user, and preserves the fields and variables that were
//! added to it by hand.

use serde_json::{Map, Value, json};

use super::Exec;
use crate::auth::exec_credential::{V1, V1BETA1};
use crate::auth::identity::PINNED_VARIABLES;

const INSTALL_HINT: &str = "This context gets its token from eks-token, which is not on this program's PATH. \
    Install it, or write its full path here with: eks-token kubeconfig convert --absolute";

/// The map under the `user` key of a kubeconfig user.
type UserFields = Map<String, Value>;

/// An `exec` section that is to be written.
pub struct NewExec {
    pub command: String,
    pub args: Vec<String>,
    /// The environment variables that select the AWS identity.
    pub env: Vec<(String, String)>,
}

impl NewExec {
    pub fn write_to(&self, user: &mut UserFields) {
        let exec = user.entry("exec").or_insert(Value::Null);
        // Every client accepts v1beta1. It is also the version that eks-token prints for clients
        // that do not say which one they want.
        if exec["apiVersion"] != V1 {
            exec["apiVersion"] = V1BETA1.into();
        }
        exec["command"] = self.command.as_str().into();
        exec["args"] = self.args.as_slice().into();
        let Some(exec) = exec.as_object_mut() else { return };
        exec.entry("interactiveMode").or_insert("IfAvailable".into());
        exec.entry("installHint").or_insert(INSTALL_HINT.into());

        let old = exec.get("env").and_then(Value::as_array);
        let env = self.merged_env(old.map_or(&[], Vec::as_slice));
        if !env.is_empty() {
            exec.insert("env".into(), env.into());
        } else if old.is_some() {
            exec.shift_remove("env");
        }
    }

    /// Whether this section has the same arguments and identity variables as `old`, so that writing
    /// it over `old` would not change the AWS identity.
    pub fn has_identity_of(&self, old: &Exec) -> bool {
        old.args == self.args
            && old.env.iter().filter(|(name, _)| chooses_identity(name)).eq(&self.env)
    }

    /// Returns the names of the variables that selected the identity in `old` and that this section
    /// does not set. The profile variables are never included, because a profile is written as an
    /// argument.
    pub fn variables_lost_from<'a>(&self, old: &'a Exec) -> impl Iterator<Item = &'a String> {
        let names = old.env.iter().map(|(name, _)| name).filter(|name| is_pinned(name));
        names.filter(|name| self.env.iter().all(|(kept, _)| kept != *name))
    }

    fn merged_env(&self, old: &[Value]) -> Vec<Value> {
        let new: Vec<_> =
            self.env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let is_kept = |variable: &&Value| {
            new.contains(variable) || !variable["name"].as_str().is_some_and(chooses_identity)
        };
        let added = new.iter().filter(|variable| !old.contains(variable));
        old.iter().filter(is_kept).chain(added).cloned().collect()
    }
}

/// Replaces the arguments with the result of `change`. An argument that remains keeps its YAML
/// type, so an unquoted number is not turned into a string.
pub fn set_arguments(user: &mut UserFields, change: impl FnOnce(&[String]) -> Vec<String>) {
    let Some(Value::Array(args)) = user.get_mut("exec").and_then(|it| it.get_mut("args")) else {
        return;
    };
    let old = to_strings(args);
    let with_original_type = |word: String| {
        old.iter().position(|it| *it == word).map_or_else(|| word.into(), |at| args[at].clone())
    };
    *args = change(&old).into_iter().map(with_original_type).collect();
}

/// Returns `exec.args` from the fields of a kubeconfig user.
pub fn arguments_in(user: &Value) -> Vec<String> {
    to_strings(user["exec"]["args"].as_array().map_or(&[], Vec::as_slice))
}

/// Converts arguments to strings. Not all of them are strings already: a port that was written by
/// hand may be a number.
fn to_strings(arguments: &[Value]) -> Vec<String> {
    arguments
        .iter()
        .map(|word| word.as_str().map_or_else(|| word.to_string(), Into::into))
        .collect()
}

/// Whether a variable in an entry's `env` affects its AWS identity. Rewriting an entry drops the
/// old values of these variables, because they could contradict the new identity.
fn chooses_identity(name: &str) -> bool {
    ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"].contains(&name) || is_pinned(name)
}

fn is_pinned(name: &str) -> bool {
    PINNED_VARIABLES.iter().any(|group| group.contains(&name))
}
