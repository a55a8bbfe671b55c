//! Implements `kubeconfig add`: finds the clusters that the chosen profiles or identity options can
//! see, and adds a context for each.

mod identity;
mod search;

use std::collections::{BTreeSet, HashMap};

pub use identity::warn_of_environment_keys;
pub use search::{FoundCluster, find_one};

use super::alias::Alias;
use super::entry_template::EntryTemplate;
use super::regions::Regions;
use super::report::Report;
use super::tunnels::{self, TunnelChange, TunnelPlanner};
use crate::auth::caller::Caller;
use crate::auth::identity::SUGGESTED_REUSE;
use crate::clusters::entry_template::EntrySettings;
use crate::clusters::tunnels::TunnelChoice;
use crate::error::{Error, Result};
use crate::kubeconfig::{Added, Addition, Draft, Effect, Kubeconfig, REUSE_HELPER};

pub const PLACEHOLDERS: [&str; 4] = ["profile", "cluster", "region", "account"];

/// The validated arguments of `kubeconfig add`.
pub struct AddRequest {
    pub caller: Caller,
    /// The profiles to search with. The list is never empty, and `None` means the default identity.
    pub profiles: Vec<Option<String>>,
    pub regions: Regions,
    /// The name of the cluster to add, or `None` to add every cluster.
    pub name: Option<String>,
    pub alias: Option<Alias<4>>,
    pub settings: EntrySettings,
    pub tunnel: TunnelChoice,
    pub template: EntryTemplate,
}

impl AddRequest {
    pub fn search(&self, report: &mut Report) -> Result<Vec<FoundCluster>> {
        let Self { caller, profiles, regions, name, .. } = self;
        let found = match name.as_deref() {
            Some(name) if !regions.are_several() => vec![find_one(caller, caller.options(), name)?],
            only => search::find_many(caller, profiles, regions, only, report),
        };
        if !found.is_empty() {
            warn_of_environment_keys(caller.options(), caller.system());
        }
        Ok(found)
    }

    /// Returns the programs of the credential helpers for which reuse can be offered. Only a new
    /// kubeconfig user counts, so that adding a cluster again does not ask again.
    pub fn helpers_to_reuse(
        &self,
        found: &[FoundCluster],
        config: &Kubeconfig,
    ) -> BTreeSet<String> {
        let for_a_new_user = |found: &FoundCluster| {
            let helper = found.helper_to_reuse.clone()?;
            let addition = self.template.addition(&found.cluster, &found.identity, &self.settings);
            config.user(&addition.identity_name()).is_none().then_some(helper)
        };
        found.iter().filter_map(for_a_new_user).collect()
    }

    /// Adds a context for each cluster in `found`. Returns the names of the new contexts as
    /// candidates for the current context, or an empty list if this has already set the current
    /// context. `may_reuse_helpers` says whether the user has agreed to `--reuse-helper`.
    pub fn write(
        &self,
        found: &[FoundCluster],
        may_reuse_helpers: bool,
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) -> Vec<String> {
        let (mut taken, mut written) = (HashMap::new(), Vec::new());
        let (mut planner, mut unreachable) = (TunnelPlanner::new(draft.config), None);
        for found @ FoundCluster { cluster, .. } in found {
            let add = |mut addition| {
                if found.helper_to_reuse.is_some() {
                    set_helper_reuse(&mut addition, may_reuse_helpers, draft.config);
                }
                let tunnel = planner.plan(&cluster.arn, cluster, &self.tunnel)?;
                let added = add_context(addition, tunnel.as_ref(), draft, report)?;
                let entry =
                    draft.fields("context", &added.context)["cluster"].as_str().unwrap_or_default();
                if cluster.is_private() {
                    report.say("  The cluster has only a private endpoint.");
                    if !draft.has_proxy_or_tunnel(entry, cluster.endpoint.as_deref()) {
                        unreachable.get_or_insert(added.context.clone());
                    }
                }
                Ok(added)
            };
            match self.addition(found, &mut taken).and_then(add) {
                Ok(added) => written.push(added),
                Err(error) => report.fail(error),
            }
        }
        report.say_all(unreachable.iter().flat_map(|context| tunnels::how_to_reach(context)));
        // If the user named a cluster and one context was written, they want to use that context.
        if let (Some(_), [only]) = (&self.name, &written[..]) {
            draft.set_current_context(&only.context);
            return Vec::new();
        }
        written.into_iter().filter(|it| it.effect == Effect::New).map(|it| it.context).collect()
    }

    /// Builds the entries for one cluster. `taken` maps each context name that this run has
    /// assigned to its kubeconfig user, so that one new context does not overwrite another.
    fn addition(
        &self,
        found: &FoundCluster,
        taken: &mut HashMap<String, String>,
    ) -> Result<Addition> {
        let FoundCluster { cluster, identity, .. } = found;
        let mut addition = self.template.addition(cluster, identity, &self.settings);
        let (user, profile) = (addition.identity_name(), identity.options.profile.as_deref());
        addition.context = match &self.alias {
            Some(alias) => alias.fill([
                profile.unwrap_or("default"),
                &cluster.name,
                &cluster.region,
                cluster.account(),
            ]),
            None if taken.contains_key(&cluster.arn) => user.clone(),
            None => cluster.arn.clone(),
        };
        let holder = taken.entry(addition.context.clone()).or_insert_with(|| user.clone());
        if *holder == user {
            return Ok(addition);
        }
        Err(Error::other(format!(
            "left out {user}: --alias has given the name {} to {holder}",
            addition.context
        ))
        .remedy("Tell them apart with {profile}, {cluster}, {region} or {account}."))
    }
}

/// Keeps the `--reuse-helper` of the kubeconfig user that `addition` rewrites. A new user gets that
/// option if the user `has_agreed`.
fn set_helper_reuse(addition: &mut Addition, has_agreed: bool, config: &Kubeconfig) {
    let span = match config.user(&addition.identity_name()) {
        Some(old) => old.exec.as_ref().and_then(|exec| exec.arguments().values([REUSE_HELPER])[0]),
        None => has_agreed.then_some(SUGGESTED_REUSE),
    };
    let option = span.map(|span| [format!("--{REUSE_HELPER}"), span.into()]);
    addition.exec.args.extend(option.into_iter().flatten());
}

/// Writes one context, replacing any context of the same name, and reports what changed.
pub fn add_context(
    mut addition: Addition,
    tunnel: Option<&TunnelChange<'_>>,
    draft: &mut Draft<'_>,
    report: &mut Report,
) -> Result<Added> {
    let rerouted = draft.config.cluster(&addition.cluster_arn);
    let rerouted = rerouted.filter(|entry| addition.address.is_rerouted_by(entry));
    if let Some(entry) = rerouted {
        addition.address = addition.address.corrections_for(entry);
    }
    tunnel.iter().for_each(|tunnel| tunnel.add_to_addition(&mut addition, draft, report));
    let mut added = draft.add(&addition)?;
    if tunnel.is_some_and(|tunnel| tunnel.write(draft, report, Some(&added.context)))
        && added.effect == Effect::Unchanged
    {
        added.effect = Effect::Updated;
    }
    let (context, path) = (&added.context, draft.config.files[added.file].path.display());
    // The "Added" and "Updated" lines match the AWS CLI's output, because scripts parse the path
    // from them.
    report.say(match added.effect {
        Effect::New => format!("Added new context {context} to {path}"),
        Effect::Updated => format!("Updated context {context} in {path}"),
        Effect::Unchanged => format!("Context {context} in {path} is up to date."),
    });
    if let Some(tunnel) = tunnel {
        report.say_all(tunnel.describe(&addition.exec.args));
    } else if let Some(entry) = rerouted {
        report
            .say(format!("  It still reaches the cluster through the server at {}.", entry.origin));
    }
    added.notes.iter().for_each(|note| report.warn(format!("context {context}: {note}")));
    Ok(added)
}
