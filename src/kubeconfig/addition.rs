//! One context to be written, with its cluster and its user.

use ring::digest::{SHA256, digest};
use serde_json::{Map, Value, json};

use super::address::Address;
use crate::exec::{V1, V1BETA1};
use crate::identity::PINNED_VARIABLES;

const INSTALL_HINT: &str = "This context gets its token from eks-token, which is not on this program's PATH. \
    Install it, or write its full path here with: eks-token kubeconfig convert --absolute";
/// Whether a variable in an entry's `env` has a say in its identity. An entry that is written anew
/// keeps none of these from before, since they could contradict its new identity.
pub(super) fn chooses_identity(name: &str) -> bool {
    ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"].contains(&name)
        || PINNED_VARIABLES.iter().any(|group| group.contains(&name))
}

pub struct Addition {
    /// Also the name of the cluster entry.
    pub cluster_arn: String,
    pub address: Address,
    pub context: String,
    /// `None` keeps the one that the context has.
    pub namespace: Option<String>,
    pub user: UserName,
    pub command: String,
    pub args: Vec<String>,
    /// The variables that decide who the caller becomes.
    pub env: Vec<(String, String)>,
    /// Those of `args` that decide who the caller becomes.
    pub identity: Vec<String>,
}

pub enum UserName {
    PerIdentity,
    /// The cluster's ARN, as the AWS CLI has it, unless that would change who another context is.
    ClusterArn,
    Given(String),
}

impl Addition {
    /// `dev@ARN` for a profile alone; with any other option or variable, `dev-Role-1f2e3d4c@ARN`.
    pub fn identity_name(&self) -> String {
        let last = |flag: &str| {
            self.identity.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1].as_str())
        };
        let variables = self.env.iter().map(|(name, value)| format!("{name}={value}"));
        let words: Vec<_> = self.identity.iter().cloned().chain(variables).collect();
        let label = match (last("--profile"), words.len()) {
            (Some(profile), 2) => profile.to_owned(),
            (None, 0) => "+environment".to_owned(),
            (profile, _) => {
                let role = last("--role-arn").and_then(|arn| arn.rsplit('/').next());
                let hash = hex::encode(&digest(&SHA256, words.join("\0").as_bytes()).as_ref()[..4]);
                [profile, role, Some(&hash)].into_iter().flatten().collect::<Vec<_>>().join("-")
            }
        };
        format!("{label}@{}", self.cluster_arn)
    }

    pub(super) fn write_exec(&self, exec: &mut Map<String, Value>) {
        // Every client takes v1beta1, and it is what we answer those that do not name a version.
        if exec.get("apiVersion").is_none_or(|version| version != V1) {
            exec.insert("apiVersion".into(), V1BETA1.into());
        }
        exec.insert("command".into(), self.command.as_str().into());
        exec.insert("args".into(), self.args.as_slice().into());
        exec.entry("interactiveMode").or_insert("IfAvailable".into());
        exec.entry("installHint").or_insert(INSTALL_HINT.into());
        let old = exec.get("env").and_then(Value::as_array);
        let pinned: Vec<_> =
            self.env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        let is_kept = |variable: &&Value| {
            pinned.contains(variable) || !variable["name"].as_str().is_some_and(chooses_identity)
        };
        let mut env: Vec<_> = old.into_iter().flatten().filter(is_kept).cloned().collect();
        env.extend(pinned.iter().filter(|it| old.is_none_or(|old| !old.contains(it))).cloned());
        if !env.is_empty() {
            exec.insert("env".into(), env.into());
        } else if old.is_some() {
            exec.shift_remove("env");
        }
    }
}
