//! What one run has done to a context.

use super::portal::Role;
use crate::clusters::eks::Cluster;
use crate::kubeconfig::Effect;

pub struct WrittenContext<'a> {
    pub context: String,
    /// Set if it has been renamed.
    pub old_name: Option<String>,
    pub effect: Effect,
    pub role: &'a Role,
    pub cluster: &'a Cluster,
    /// Those by which a rule may match the cluster. The last has its account as contexts name it.
    pub names: Vec<String>,
    /// The command of its tunnel, if this run has written or changed that.
    pub new_tunnel: Option<String>,
}
