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
use crate::mint::{Caller, LastFailure};
use crate::sessions::{Session, Sessions};
use crate::sources::Purpose;
use crate::sources::sts::CallerIdentity;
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
    caller.interaction.purpose = Purpose::Diagnosis;
    if caller.cache.mode == Mode::Refresh {
        caller.cache.mode = Mode::Off;
    }
    let system = &caller.system;

    let cache = caller.open_cache();
    let last_failure = LastFailure::read(&Cache::open_unsealed(system, &caller.cache));
    cache::check(&caller, &cache, last_failure.as_ref(), report);

    let plan = match caller.plan() {
        Ok(plan) => plan,
        Err(error) => return identity::report_failure(error, &system.env, report),
    };
    let sessions = caller.sessions(&plan, &cache);
    let proven = identity::check(&caller, &sessions, target, last_failure.as_ref(), report);
    report.add(Step::Clock, clock::check(sessions.aws().offset(), proven.as_ref(), target));
    if let Some(proven) = proven {
        examine_cluster(&sessions, &proven, target, report);
    }
}

fn examine_cluster(
    sessions: &Sessions<'_>,
    proven: &Proven,
    target: &Target<'_>,
    report: &mut Report,
) {
    let registry = Registry::new(sessions, &proven.session, target);
    if pod::has_only_the_nodes_role(sessions.plan, &sessions.system.env) {
        report.add(Step::Identity, pod::finding(&sessions.system.env, Some(&registry)));
    }
    let Some(name) = &target.cluster else {
        return report.add(
            Step::Token,
            Finding::skipped("no cluster is named").fix("Pass --cluster-name NAME."),
        );
    };
    let Some(token) = token::check(sessions, &proven.session, name, report) else { return };

    // The cluster comes first: if it takes the token, the name is right, whatever EKS lets us see.
    let answer = cluster::check(sessions.system, &registry, &token, report);
    let is_accepted = matches!(answer, Answer::Accepted(..));
    let name_finding = cluster_name::check(&registry, is_accepted);
    let is_misnamed = name_finding.status == Status::Fault;
    report.add(Step::ClusterName, name_finding);
    if let Some(finding) =
        cluster_name::check_region(sessions.plan, &proven.session, target, is_accepted)
    {
        report.add(Step::ClusterName, finding);
    }
    if !is_misnamed {
        let principal = access::Principal::of(sessions.plan, &proven.identity);
        report.add(Step::Access, access::check(&answer, &registry, &principal));
    }
}
