//! client-go's ExecCredential protocol: reads the request that a Kubernetes client passes in
//! `KUBERNETES_EXEC_INFO`, and builds the ExecCredential to print in reply.

use serde_json::{Value, json};

use crate::auth::token::Token;
use crate::system::Env;
use crate::system::clock::format_time;

pub const V1: &str = "client.authentication.k8s.io/v1";
pub const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
pub const V1ALPHA1: &str = "client.authentication.k8s.io/v1alpha1";

pub const INFO_VARIABLE: &str = "KUBERNETES_EXEC_INFO";
/// The name of the kubeconfig cluster extension that clients pass to the plugin as
/// `spec.cluster.config`.
pub const EXTENSION: &str = "client.authentication.k8s.io/exec";

/// The contents of `KUBERNETES_EXEC_INFO`.
#[derive(Debug, PartialEq, Eq)]
pub struct ExecInfo {
    /// Whether the client set the variable to a JSON object. Such a client implements the protocol,
    /// and will run eks-token again when the token expires.
    pub present: bool,
    pub api_version: &'static str,
    /// Whether the user can answer a prompt, or `None` if the client does not say.
    pub interactive: Option<bool>,
    pub server: Option<String>,
    /// The value of the cluster's [`EXTENSION`], or JSON null if the client passed none.
    pub cluster_config: Value,
}

impl ExecInfo {
    /// Reads the variable. As in the AWS CLI, a missing or malformed field gets its default value.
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

    /// Builds the value of [`INFO_VARIABLE`] with which a client would pass `cluster_config` as the
    /// cluster's [`EXTENSION`].
    pub fn with_cluster_config(cluster_config: &Value) -> String {
        json!({"spec": {"cluster": {"config": cluster_config}}}).to_string()
    }

    /// The ExecCredential for `token`, in the API version that the client asked for.
    pub fn credential(&self, token: &Token) -> Value {
        json!({
            "kind": "ExecCredential",
            "apiVersion": self.api_version,
            "spec": {},
            "status": { "expirationTimestamp": format_time(token.expires), "token": token.value.expose() },
        })
    }
}
