//! The names of cluster entries that lead to a cluster by another route than its own address.
//!
//! The entry that is named by the cluster's ARN is shared with the AWS CLI, which replaces it whole.
//! A tunnel or a team's proxy therefore gets an entry of its own, such as `tunnel@ARN`.

use crate::auth::aws::arn::Arn;

pub const TUNNEL: &str = "tunnel";
pub const PROXY: &str = "proxy";
/// The kind of an entry that differs from the shared one only in its `tls-server-name`.
pub const TLS: &str = "tls";

/// Returns the name of the entry of this `kind` beside the entry `shared`. With a `role`, the entry
/// is for that Identity Center role alone.
pub fn routed(kind: &str, role: Option<&str>, shared: &str) -> String {
    match role {
        Some(role) => format!("{kind}/{role}@{shared}"),
        None => format!("{kind}@{shared}"),
    }
}

/// Returns the name of the shared entry that `name` stands beside, or else `name` itself.
pub fn shared(name: &str) -> &str {
    match name.split_once(['@', '/']) {
        Some((TUNNEL | PROXY | TLS, rest)) if name.ends_with(&format!("@{rest}")) => rest,
        // A role's name may hold an `@`, but an ARN cannot.
        Some((TUNNEL | PROXY | TLS, rest)) => rest.rsplit_once('@').map_or(name, |(_, arn)| arn),
        _ => name,
    }
}

/// Returns the cluster's ARN, if the entry `name` or its shared entry is named by it.
pub fn arn(name: &str) -> Option<Arn<'_>> {
    Arn::of_cluster(shared(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_routed_name_leads_back_to_the_shared_one() {
        let arn = "arn:aws:eks:eu-west-1:111122223333:cluster/prod";
        for (role, name) in [(None, arn), (Some("a@b"), arn), (None, "me@prod.eksctl.io")] {
            assert_eq!([shared(&routed(TUNNEL, role, name)), shared(name)], [name; 2]);
        }
        assert_eq!(shared("tunnel/prod"), "tunnel/prod");
    }
}
