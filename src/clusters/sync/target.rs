//! Which EKS cluster a kubeconfig's cluster entry stands for.

use std::collections::HashMap;

use crate::auth::aws::arn::Arn;
use crate::auth::identity::Identity;
use crate::auth::token::host::{is_region, region_of_server};
use crate::clusters::phrases::all_of;
use crate::kubeconfig::{Cluster, Invocation, Selection};
use crate::system::{Env, shell};

pub struct SyncTarget<'a> {
    pub entry: &'a Cluster,
    /// The contexts that use the entry. Any of their identities may ask EKS about it.
    pub contexts: Vec<Selection<'a>>,
    pub name: Option<String>,
    pub region: Option<String>,
    /// Known only if the entry is named by the cluster's ARN.
    pub account: Option<&'a str>,
}

impl<'a> SyncTarget<'a> {
    /// The entries of these contexts that are for EKS, and the number of contexts that are not.
    pub fn all(selections: impl Iterator<Item = Selection<'a>>, env: &Env) -> (Vec<Self>, usize) {
        let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
        for selection in selections {
            let at = *places.entry(&selection.cluster.name).or_insert(groups.len());
            groups.resize_with(places.len(), Vec::new);
            groups[at].push(selection);
        }
        let contexts: usize = groups.iter().map(Vec::len).sum();
        let targets: Vec<_> = groups.into_iter().filter_map(|it| Self::of(it, env)).collect();
        let for_eks: usize = targets.iter().map(|target| target.contexts.len()).sum();
        (targets, contexts - for_eks)
    }

    /// `contexts` share one cluster entry.
    fn of(mut contexts: Vec<Selection<'a>>, env: &Env) -> Option<Self> {
        let mut invocations = Vec::new();
        contexts.retain(|selection| {
            let reading = selection.read(env);
            reading.is_for_eks().then(|| invocations.extend(reading.direct())).is_some()
        });
        let entry = contexts.first()?.cluster;
        // Of a copy that someone has named `…/prod-tunnel`, EKS would say that it does not exist.
        let is_signed_for = |arn: &Arn<'_>| {
            let mut signed_for = invocations.iter().map(|it| &it.get.cluster);
            is_region(arn.region)
                && signed_for.all(|name| name == arn.name() || is_outpost_id(name))
        };
        if let Some(arn) = Arn::of_cluster(&entry.name).filter(is_signed_for) {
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

    /// Its contexts' names, for a message.
    pub fn names(&self) -> String {
        all_of(self.contexts.iter().map(|selection| &selection.context.name))
    }

    /// The command that would write its entries afresh, but for the identity.
    pub fn add_command(&self) -> String {
        let name = self.name.as_deref().unwrap_or("NAME");
        let region = self.region.as_deref().unwrap_or("REGION");
        let options = ["--cluster-name", name, "--region", region, "--profile", "PROFILE"];
        shell::command_line(&[], &[&["eks-token", "kubeconfig", "add"][..], &options].concat())
    }
}

/// A local cluster on Outposts takes tokens for a UUID.
fn is_outpost_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
