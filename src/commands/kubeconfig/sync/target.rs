//! Which EKS cluster a kubeconfig's cluster entry stands for.

use crate::commands::kubeconfig::phrases::all_of;
use crate::identity::Identity;
use crate::kubeconfig::{Cluster, Invocation, Reading, Selection};
use crate::system::{Env, shell};
use crate::token::host::{is_region, region_of_server};

pub struct Target<'a> {
    pub entry: &'a Cluster,
    /// The contexts that use the entry. Any of their identities may ask EKS about it.
    pub contexts: Vec<Selection<'a>>,
    pub name: Option<String>,
    pub region: Option<String>,
    /// Known only if the entry is named by the cluster's ARN.
    pub account: Option<String>,
}

impl<'a> Target<'a> {
    /// The entries of these contexts that are for EKS, and the number of contexts that are not.
    pub fn all(selections: Vec<Selection<'a>>, env: &Env) -> (Vec<Self>, usize) {
        let (mut targets, mut unrelated) = (Vec::<Self>::new(), 0);
        for selection in selections {
            match targets.iter_mut().find(|target| std::ptr::eq(target.entry, selection.cluster)) {
                Some(target) => target.contexts.push(selection),
                None => match Self::of(selection, env) {
                    Some(target) => targets.push(target),
                    None => unrelated += 1,
                },
            }
        }
        (targets, unrelated)
    }

    fn of(selection: Selection<'a>, env: &Env) -> Option<Self> {
        let entry = selection.cluster;
        let invocation = Some(selection.read(env)).filter(Reading::is_for_eks)?.direct();
        // Of a copy that someone has named `…/prod-tunnel`, EKS would say that it does not exist.
        let is_signed_for = |[name, ..]: &[&str; 3]| {
            let signed_for = invocation.as_ref().map(|it| it.get.cluster.as_str());
            signed_for.is_none_or(|other| other == *name || is_outpost_id(other))
        };
        let [name, region, account] = match parts_of_arn(&entry.name).filter(is_signed_for) {
            Some(parts) => parts.map(|part| Some(part.to_owned())),
            None => {
                let hosts = entry.server.iter().chain(&entry.tls_server_name);
                let region = hosts.into_iter().find_map(|address| region_of_server(address));
                let region_of =
                    |it: &Invocation| Identity::resolve(&it.get.options, &it.env).ok()?.region;
                let region = region.or_else(|| region_of(invocation.as_ref()?));
                [invocation.map(|it| it.get.cluster), region, None]
            }
        };
        Some(Self { entry, contexts: vec![selection], name, region, account })
    }

    /// Its contexts' names, for a message.
    pub fn names(&self) -> String {
        all_of(self.contexts.iter().map(|selection| &selection.context.name))
    }

    /// The command that would write its entries afresh, but for the identity.
    pub fn add_command(&self) -> String {
        let name = self.name.as_deref().unwrap_or("NAME");
        let region = self.region.as_deref().unwrap_or("REGION");
        let words = [
            "eks-token",
            "kubeconfig",
            "add",
            "--cluster-name",
            name,
            "--region",
            region,
            "--profile",
            "PROFILE",
        ];
        shell::command_line(&[], &words.map(String::from))
    }
}

/// The name, the region and the account in a cluster's ARN.
fn parts_of_arn(arn: &str) -> Option<[&str; 3]> {
    let ["arn", _, "eks", region, account, resource] = arn.split(':').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    is_region(region).then_some([resource.strip_prefix("cluster/")?, region, account])
}

/// A local cluster on Outposts takes tokens for a UUID.
fn is_outpost_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
