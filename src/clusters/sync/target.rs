//! Works out which EKS cluster a kubeconfig's cluster entry refers to.

use std::collections::HashMap;

use crate::auth::aws::arn::Arn;
use crate::auth::identity::Identity;
use crate::auth::token::host::{is_region, region_of_server};
use crate::clusters::phrases::all_of;
use crate::kubeconfig::{Cluster, Invocation, Selection, entry_name};
use crate::system::{Env, shell};

/// A cluster entry to sync, with as much as is known about its EKS cluster.
pub struct SyncTarget<'a> {
    pub entry: &'a Cluster,
    /// The contexts that use the entry. The identity of any of them may be used to look up the
    /// cluster.
    pub contexts: Vec<Selection<'a>>,
    pub name: Option<String>,
    pub region: Option<String>,
    /// The cluster's account, which is known only if the entry is named after the cluster's ARN.
    pub account: Option<&'a str>,
}

impl<'a> SyncTarget<'a> {
    /// Groups the contexts by cluster entry. Returns a target for each EKS cluster entry, and the
    /// number of contexts that are not for EKS.
    pub fn all(selections: impl Iterator<Item = Selection<'a>>, env: &Env) -> (Vec<Self>, usize) {
        let (mut groups, mut group_indexes) = (Vec::<Vec<_>>::new(), HashMap::new());
        for selection in selections {
            let index = *group_indexes.entry(&selection.cluster.name).or_insert(groups.len());
            groups.resize_with(group_indexes.len(), Vec::new);
            groups[index].push(selection);
        }
        let contexts: usize = groups.iter().map(Vec::len).sum();
        let targets: Vec<_> = groups.into_iter().filter_map(|it| Self::of(it, env)).collect();
        let for_eks: usize = targets.iter().map(|target| target.contexts.len()).sum();
        (targets, contexts - for_eks)
    }

    /// Builds the target for `contexts`, which must share one cluster entry. Returns `None` if none
    /// of them is for EKS.
    fn of(mut contexts: Vec<Selection<'a>>, env: &Env) -> Option<Self> {
        let mut invocations = Vec::new();
        contexts.retain(|selection| {
            let reading = selection.read(env);
            reading.is_for_eks().then(|| invocations.extend(reading.direct())).is_some()
        });
        let entry = contexts.first()?.cluster;
        // The entry's name is trusted as an ARN only if the tokens are signed for that cluster.
        // Someone may have copied the entry as `…/prod-tunnel`, and EKS would report that no such
        // cluster exists.
        let is_signed_for = |arn: &Arn<'_>| {
            let mut signed_for = invocations.iter().map(|it| &it.get.cluster);
            is_region(arn.region)
                && signed_for.all(|name| name == arn.name() || is_outpost_id(name))
        };
        if let Some(arn) = entry_name::arn(&entry.name).filter(is_signed_for) {
            let (name, region) = (Some(arn.name().into()), Some(arn.region.into()));
            return Some(Self { entry, contexts, name, region, account: Some(arn.account) });
        }
        let region_of = |it: &Invocation| Identity::resolve(&it.get.options, &it.env).ok()?.region;
        let mut hosts = entry.server.iter().chain(&entry.tls_server_name);
        let region = hosts.find_map(|address| region_of_server(address));
        let region = region.or_else(|| region_of(invocations.first()?));
        let name = invocations.first().map(|it| it.get.cluster.clone());
        Some(Self { entry, contexts, name, region, account: None })
    }

    /// Lists the names of the target's contexts, for use in a message.
    pub fn names(&self) -> String {
        all_of(self.contexts.iter().map(|selection| &selection.context.name))
    }

    /// Returns a `kubeconfig add` command that would recreate the target's entries. The profile is
    /// a placeholder for the user to fill in.
    pub fn add_command(&self) -> String {
        let name = self.name.as_deref().unwrap_or("NAME");
        let region = self.region.as_deref().unwrap_or("REGION");
        let options = ["--cluster-name", name, "--region", region, "--profile", "PROFILE"];
        shell::command_line(&[], &[&["eks-token", "kubeconfig", "add"][..], &options].concat())
    }
}

/// Whether `text` has the shape of a UUID. Tokens for a local cluster on Outposts are signed for a
/// UUID instead of the cluster's name.
fn is_outpost_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
