//! client-go's ExecCredential protocol: what the caller tells us, and what we answer.

use serde_json::{Value, json};

use crate::auth::token::Token;
use crate::system::Env;
use crate::system::clock::format_time;

pub const V1: &str = "client.authentication.k8s.io/v1";
pub const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
pub const V1ALPHA1: &str = "client.authentication.k8s.io/v1alpha1";

pub const INFO_VARIABLE: &str = "KUBERNETES_EXEC_INFO";
/// The extension of a cluster's entry that clients pass on as `spec.cluster.config`.
pub const EXTENSION: &str = "client.authentication.k8s.io/exec";

/// What `KUBERNETES_EXEC_INFO` says.
#[derive(Debug, PartialEq, Eq)]
pub struct ExecInfo {
    /// Whether the caller sent anything, and so will run us again at expiry.
    pub present: bool,
    pub api_version: &'static str,
    /// Whether a person can answer a prompt, if the caller says.
    pub interactive: Option<bool>,
    pub server: Option<String>,
    /// The cluster's [`EXTENSION`], or null.
    pub cluster_config: Value,
}

impl ExecInfo {
    /// Whatever is missing or malformed gets the default, as with the AWS CLI.
    pub fn read(env: &Env) -> Self {
        let info = env.get(INFO_VARIABLE).and_then(|text| serde_json::from_str(text).ok());
        let info: Value = info.unwrap_or_default();
        Self {
            present: info.is_object(),
            api_version: [V1, V1ALPHA1]
                .into_iter()
                .find(|version| info["apiVersion"] == *version)
                .unwrap_or(V1BETA1),
            interactive: info["spec"]["interactive"].as_bool(),
            server: info["spec"]["cluster"]["server"].as_str().map(str::to_owned),
            cluster_config: info["spec"]["cluster"]["config"].clone(),
        }
    }

    /// What a client would put in [`INFO_VARIABLE`] to pass on a cluster's [`EXTENSION`].
    pub fn passing_on(cluster_config: &Value) -> String {
        json!({"spec": {"cluster": {"config": cluster_config}}}).to_string()
    }

    pub fn credential(&self, token: &Token) -> Value {
        json!({
            "kind": "ExecCredential",
            "apiVersion": self.api_version,
            "spec": {},
            "status": { "expirationTimestamp": format_time(token.expires), "token": token.value.expose() },
        })
    }
}
