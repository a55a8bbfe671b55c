//! Implements `kubeconfig sync`: updates cluster entries to match what EKS reports, and with
//! `--prune` removes the contexts of deleted clusters.

mod ask;
mod target;

use ask::ClusterState;
use target::SyncTarget;

use super::phrases::{all_of, count_are};
use super::report::Report;
use super::tunnels::{self, TunnelChange, TunnelPlanner};
use crate::clusters::eks::Cluster;
use crate::clusters::tunnels::TunnelChoice;
use crate::error::{Advice, Error, Result};
use crate::kubeconfig::{Address, Draft, Kubeconfig};
use crate::system::{System, shell};

pub struct SyncRequest {
    /// The only context to sync, or `None` to sync all contexts.
    pub context: Option<String>,
    pub prune: bool,
    pub tunnel: TunnelChoice,
}

/// What EKS reported for each cluster entry. The kubeconfig is not locked while EKS is queried, so
/// it may have changed by the time the plan is written.
pub struct SyncPlan<'a> {
    request: &'a SyncRequest,
    targets: Vec<(SyncTarget<'a>, ClusterState)>,
    /// The number of contexts that are not for EKS.
    unrelated: usize,
}

/// The reason why an entry is left unchanged, and optional advice for the user.
struct SkipReason(String, Option<String>);

impl<'a> SyncPlan<'a> {
    pub fn ask_eks(
        config: &'a Kubeconfig,
        request: &'a SyncRequest,
        system: &System,
    ) -> Result<Self> {
        config.require_a_file()?;
        let chosen = match request.context.as_deref() {
            Some(name) => vec![config.select(Some(name))?],
            None => config.selections().collect(),
        };
        let (targets, unrelated) = SyncTarget::all(chosen.into_iter(), &system.env);
        if let (Some(name), []) = (&request.context, &targets[..]) {
            return Err(Error::other(format!("the context {name} is not for EKS"))
                .remedy("Name another, or leave out --context to sync all that are."));
        }
        if let (TunnelChoice::Set(..), Some(name)) = (&request.tunnel, &request.context)
            && !tunnels::can_open_a_tunnel(targets[0].contexts[0].user)
        {
            let convert = ["eks-token", "kubeconfig", "convert", "--context", name];
            return Err(Error::config(format!(
                "the context {name} does not run eks-token directly, so it cannot open a tunnel"
            ))
            .remedy(Advice::command("First run:", shell::command_line(&[], &convert))));
        }
        let states = ask::ask_about(&targets, system);
        Ok(Self { request, targets: targets.into_iter().zip(states).collect(), unrelated })
    }

    pub fn write(&self, draft: &mut Draft<'_>, report: &mut Report) {
        let (config, mut gone, mut up_to_date) = (draft.config, Vec::new(), 0);
        let mut planner = TunnelPlanner::new(config);
        for (target, state) in &self.targets {
            let names = target.contexts.iter().map(|selection| &selection.context.name);
            let entry = config.cluster(&target.entry.name);
            match state {
                _ if entry.is_none_or(|entry| entry.server != target.entry.server) => {
                    let why = "its cluster entry was changed while EKS was being asked";
                    self.leave(
                        target,
                        SkipReason(why.into(), Some("Run this command again.".into())),
                        report,
                    );
                }
                ClusterState::Exists(cluster) => match corrections(target, cluster) {
                    // A tunnel that is kept is brought up to date with its own entry.
                    Ok(changes)
                        if self.request.tunnel == TunnelChoice::Keep
                            && planner.port_of(&target.entry.name).is_none() =>
                    {
                        if !update(target, &changes, None, draft, report) {
                            up_to_date += names.len();
                        }
                    }
                    Ok(changes) => {
                        match planner.plan(&target.entry.name, cluster, &self.request.tunnel) {
                            Ok(tunnel)
                                if update(target, &changes, tunnel.as_ref(), draft, report) => {}
                            Ok(_) => up_to_date += names.len(),
                            Err(error) => report.fail(error),
                        }
                    }
                    Err(reason) => self.leave(target, reason, report),
                },
                ClusterState::Gone if self.request.prune => {
                    let present = names.filter_map(|name| config.context(name));
                    for context in
                        present.filter(|it| it.cluster.as_ref() == Some(&target.entry.name))
                    {
                        let name = &context.name;
                        report
                            .say(format!("Removed {name}, because its cluster no longer exists."));
                        gone.push(context);
                    }
                }
                ClusterState::Gone => report.say(format!(
                    "Kept {}, though the cluster no longer exists. To remove it, pass --prune.",
                    target.names()
                )),
                ClusterState::Unknown { why, advice } => {
                    self.leave(target, SkipReason(why.clone(), advice.clone()), report)
                }
                ClusterState::Failed(error) => names
                    .for_each(|name| report.fail_for("cannot sync", name.clone(), error.clone())),
            }
        }
        draft.remove_contexts(&gone);
        if up_to_date > 0 {
            report.say(format!("{} up to date.", count_are(up_to_date, "context", "")));
        }
        if self.unrelated > 0 {
            report.say(format!(
                "Left {} not for EKS.",
                count_are(self.unrelated, "context", " that")
            ));
        }
        if config.selections().next().is_none() {
            report.say("There is no context to sync.");
        }
    }

    /// Reports that `target` was left unchanged. That is an error only if the user named the
    /// context.
    fn leave(
        &self,
        target: &SyncTarget<'_>,
        SkipReason(why, advice): SkipReason,
        report: &mut Report,
    ) {
        if self.request.context.is_some() {
            let error = Error::other(format!("cannot sync {}: {why}", target.names()));
            return report.fail(advice.into_iter().fold(error, Error::remedy));
        }
        report.say(format!("Left {} unchanged: {why}.", target.names()));
        report.say_all(advice.map(|advice| format!("  {advice}")));
    }
}

/// Applies the address and tunnel changes to `target`. Returns whether anything changed.
fn update(
    target: &SyncTarget<'_>,
    changes: &Address,
    tunnel: Option<&TunnelChange<'_>>,
    draft: &mut Draft<'_>,
    report: &mut Report,
) -> bool {
    draft.set_address(&target.entry.name, changes);
    let tunnel = tunnel.filter(|tunnel| tunnel.write(draft, report, None));
    let parts: Vec<_> = changes.parts().into_iter().chain(tunnel.map(|_| "tunnel")).collect();
    if !parts.is_empty() {
        let names = tunnel.map_or_else(|| target.names(), TunnelChange::context_names);
        report.say(format!("Updated the {} of {names}.", all_of(&parts)));
        let arguments = target.contexts[0].user.exec.as_ref().map_or(&[][..], |exec| &exec.args);
        report.say_all(tunnel.and_then(|tunnel| tunnel.describe(arguments)));
    }
    !parts.is_empty()
}

/// Returns the fields of the cluster entry that must change, or the reason to leave the entry
/// alone.
fn corrections(
    target: &SyncTarget<'_>,
    cluster: &Cluster,
) -> std::result::Result<Address, SkipReason> {
    let address = cluster.address();
    if let Some(why) = cluster.why_unusable() {
        return Err(SkipReason(why, None));
    }
    if address.is_behind_gateway(target.entry) {
        return Err(SkipReason("it reaches the cluster through another server".into(), None));
    }
    // Without an ARN, the cluster that was found could be a different one that has the same name in
    // another account.
    if target.account.is_none() && !address.is_host_of(target.entry) {
        return Err(SkipReason(
            format!(
                "{} has another address, and the entry does not name it by its ARN",
                cluster.arn
            ),
            Some(format!("If it is the same cluster, run: {}", target.add_command())),
        ));
    }
    Ok(address.corrections_for(target.entry))
}
