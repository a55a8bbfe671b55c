//! Walks the chain from a kubeconfig entry to the cluster's permissions, and finds the link that is broken.
//!
//! Nothing is changed on the way, except that cache entries which proved dead are dropped.

mod access;
mod api;
mod cache;
mod clock;
mod cluster;
mod cluster_name;
mod entry;
mod identity;
mod kuberc;
mod pod;
mod registry;
mod report;
mod target;
mod token;
mod trust;

use crate::cache::{Cache, Mode};
use crate::credentials::sts::CallerIdentity;
use crate::credentials::{Broker, Session};
use crate::mint::{Caller, LastFailure};
use crate::plan::Plan;
use cluster::Answer;
pub use entry::check as check_entry;
use registry::Registry;
use report::Status;
pub use report::{Finding, Report, Step};
pub use target::Target;

/// Credentials that STS has just vouched for.
struct Proven {
    session: Session,
    identity: CallerIdentity,
}

pub fn examine(mut caller: Caller, target: &Target<'_>, report: &mut Report) {
    caller.cache.mode = match caller.cache.mode {
        Mode::Normal | Mode::ReadOnly => Mode::ReadOnly,
        Mode::Refresh | Mode::Off => Mode::Off,
    };
    caller.interaction.may_spend = false;
    caller.interaction.may_run_helper = target.trusts_helper();
    let Caller { system, options, .. } = &caller;

    let cache = Cache::open(system, &caller.cache, true);
    let last_failure = LastFailure::read(&Cache::open_unsealed(system, &caller.cache));
    cache::check(&caller, &cache, last_failure.as_ref(), report);

    let plan = match Plan::resolve(options, &system.env) {
        Ok(plan) => plan,
        Err(error) => return identity::report_failure(error, &system.env, report),
    };
    let broker = caller.broker(&plan, &cache);
    let proven = identity::check(&caller, &broker, target, last_failure.as_ref(), report);
    report.add(Step::Clock, clock::check(broker.aws.offset(), proven.as_ref(), target));
    if let Some(proven) = proven {
        examine_cluster(&broker, &proven, target, report);
    }
}

fn examine_cluster(broker: &Broker<'_>, proven: &Proven, target: &Target<'_>, report: &mut Report) {
    let registry = Registry::new(broker, &proven.session, target);
    if pod::has_only_the_nodes_role(broker.plan, &broker.system.env) {
        report.add(Step::Identity, pod::finding(&broker.system.env, Some(&registry)));
    }
    let Some(name) = &target.cluster else {
        return report.add(
            Step::Token,
            Finding::skipped("no cluster is named").fix("Pass --cluster-name NAME."),
        );
    };
    let Some(token) = token::check(broker, &proven.session, name, report) else { return };

    // The cluster comes first: if it takes the token, the name is right, whatever EKS lets us see.
    let answer = cluster::check(broker.system, &registry, &token, report);
    let is_accepted = matches!(answer, Answer::Accepted(..));
    let name_finding = cluster_name::check(&registry, is_accepted);
    let is_misnamed = name_finding.status == Status::Fault;
    report.add(Step::ClusterName, name_finding);
    if let Some(finding) =
        cluster_name::check_region(broker.plan, &proven.session, target, is_accepted)
    {
        report.add(Step::ClusterName, finding);
    }
    if !is_misnamed {
        let principal = access::Principal::of(broker.plan, &proven.identity);
        report.add(Step::Access, access::check(&answer, &registry, &principal));
    }
}
