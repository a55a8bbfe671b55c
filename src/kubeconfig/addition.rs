//! Describes a context that is to be added to a kubeconfig, with its cluster and its user.

use ring::digest::{SHA256, digest};

use super::Address;
use super::exec::{Arguments, NewExec};

pub struct Addition {
    /// The cluster's ARN, which is also the name of the cluster entry that gets `address`.
    pub cluster_arn: String,
    /// The cluster entry that the context names. It is `cluster_arn` unless there is a tunnel.
    pub cluster_entry: String,
    pub address: Address,
    pub context: String,
    /// The context's namespace. With `None`, an existing context keeps its namespace.
    pub namespace: Option<String>,
    pub user: UserName,
    pub exec: NewExec,
    /// The arguments in `exec` that select the AWS identity.
    pub identity: Vec<String>,
}

/// How to name the kubeconfig user of a new context.
pub enum UserName {
    /// Use [`Addition::identity_name`], so that each AWS identity has its own kubeconfig user.
    PerIdentity,
    /// Use the cluster's ARN, as the AWS CLI does. The fallback is `PerIdentity`, if a kubeconfig
    /// user of that name holds its own credentials or if overwriting it would change another
    /// context's identity.
    ClusterArn,
    Given(String),
}

impl Addition {
    /// Returns a name that is unique to the identity and the cluster. It is `dev@ARN` for the
    /// profile `dev` alone, and `+environment@ARN` if nothing selects an identity. Any other option
    /// or variable adds a hash, as in `dev-Role-1f2e3d4c@ARN`.
    pub fn identity_name(&self) -> String {
        let [profile, role] = Arguments(&self.identity).values(["profile", "role-arn"]);
        let variables = self.exec.env.iter().map(|(name, value)| format!("{name}={value}"));
        let words: Vec<_> = self.identity.iter().cloned().chain(variables).collect();
        let label = match (profile, words.len()) {
            (Some(profile), 2) => profile.to_owned(),
            (None, 0) => "+environment".to_owned(),
            (profile, _) => {
                let role = role.and_then(|arn| arn.rsplit('/').next());
                let hash = hex::encode(&digest(&SHA256, words.join("\0").as_bytes()).as_ref()[..4]);
                [profile, role, Some(&hash)].into_iter().flatten().collect::<Vec<_>>().join("-")
            }
        };
        format!("{label}@{}", self.cluster_arn)
    }
}
