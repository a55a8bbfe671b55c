//! Writes a user's `exec` section, and keeps whatever else a person has put in it.

use serde_json::{Map, Value, json};

use super::Exec;
use crate::auth::exec_credential::{V1, V1BETA1};
use crate::auth::identity::PINNED_VARIABLES;

const INSTALL_HINT: &str = "This context gets its token from eks-token, which is not on this program's PATH. \
    Install it, or write its full path here with: eks-token kubeconfig convert --absolute";

/// The fields of a user.
type UserFields = Map<String, Value>;

pub struct NewExec {
    pub command: String,
    pub args: Vec<String>,
    /// The variables that decide who the caller becomes.
    pub env: Vec<(String, String)>,
}

impl NewExec {
    pub fn write_to(&self, user: &mut UserFields) {
        let exec = user.entry("exec").or_insert(Value::Null);
        // Every client takes v1beta1, and it is what we answer those that do not name a version.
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

    /// Whether writing this over `old` would leave the user the same identity.
    pub fn has_identity_of(&self, old: &Exec) -> bool {
        old.args == self.args
            && old.env.iter().filter(|(name, _)| chooses_identity(name)).eq(&self.env)
    }

    /// The variables that chose the identity of `old`, and for which this has no replacement. A
    /// profile is never among them, since that goes into the arguments.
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

pub fn set_command(user: &mut UserFields, command: &str) {
    user.entry("exec").or_insert(Value::Null)["command"] = command.into();
}

/// Replaces the arguments with what `change` makes of them. One that stays keeps its YAML type.
pub fn set_arguments(user: &mut UserFields, change: impl FnOnce(&[String]) -> Vec<String>) {
    let Some(Value::Array(slot)) = user.get_mut("exec").and_then(|it| it.get_mut("args")) else {
        return;
    };
    let old = words(slot);
    let as_it_was = |word: String| {
        old.iter().position(|it| *it == word).map_or_else(|| word.into(), |at| slot[at].clone())
    };
    *slot = change(&old).into_iter().map(as_it_was).collect();
}

/// The arguments among the fields of a user.
pub fn arguments_in(user: &Value) -> Vec<String> {
    words(user["exec"]["args"].as_array().map_or(&[], Vec::as_slice))
}

/// A port that was written by hand may be a number.
fn words(arguments: &[Value]) -> Vec<String> {
    arguments
        .iter()
        .map(|word| word.as_str().map_or_else(|| word.to_string(), Into::into))
        .collect()
}

/// Whether a variable in an entry's `env` has a say in its identity. An entry that is written anew
/// keeps none of these from before, since they could contradict its new identity.
fn chooses_identity(name: &str) -> bool {
    ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"].contains(&name) || is_pinned(name)
}

fn is_pinned(name: &str) -> bool {
    PINNED_VARIABLES.iter().any(|group| group.contains(&name))
}
