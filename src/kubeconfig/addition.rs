//! One context to be written, with its cluster and its user.

use ring::digest::{SHA256, digest};

use super::Address;
use super::exec::{Arguments, NewExec};

pub struct Addition {
    /// Also the name of the cluster entry.
    pub cluster_arn: String,
    pub address: Address,
    pub context: String,
    /// `None` keeps the one that the context has.
    pub namespace: Option<String>,
    pub user: UserName,
    pub exec: NewExec,
    /// Those of its arguments that decide who the caller becomes.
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
