//! The record of what one `setup` run did to a context.

use super::portal::Role;
use crate::clusters::eks::Cluster;
use crate::kubeconfig::Effect;

pub struct WrittenContext<'a> {
    pub context: String,
    /// The context's previous name, if this run renamed it.
    pub old_name: Option<String>,
    pub effect: Effect,
    pub role: &'a Role,
    pub cluster: &'a Cluster,
    /// The `ACCOUNT/CLUSTER` names that a rule may match. The last one spells the account as
    /// context names do.
    pub names: Vec<String>,
    /// The context's tunnel command, if this run added or changed it.
    pub new_tunnel: Option<String>,
}
