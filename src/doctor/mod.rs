//! Checks each step from a kubeconfig entry to the permissions in the cluster, to find the one that fails.
//!
//! A sign-in is refreshed as `get` would refresh it, and a cached session or token is removed once it
//! has proved dead. No kubeconfig is changed, and nothing in AWS or in the cluster.

mod access;
mod api;
mod cache;
mod clock;
mod cluster;
mod cluster_name;
mod credentials;
mod eks_lookup;
mod exec_entry;
mod pod;
mod program;
pub mod report;
mod rewrite;
mod server;
pub mod stale_lock;
mod stand_in;
mod target;
mod token;
mod trust;
mod tunnel;

use crate::auth::caller::Caller;
use crate::auth::identity::{Options, Portal};
use crate::auth::sessions::SessionChain;
use crate::auth::sources::Principal;
use cluster::ServerAnswer;
use credentials::ConfirmedIdentity;
use eks_lookup::EksLookup;
pub use exec_entry::{check as check_entry, check_other as check_other_entry};
use report::{Check, Finding, Report, Status, sentence};
pub use target::{CheckedCluster, CheckedContext};

/// Runs every step after `entry`.
pub fn examine(caller: &Caller, target: &CheckedCluster<'_>, report: &mut Report) {
    let identity = caller.identity();
    let cache = caller.open_cache(identity.as_ref().ok());
    report.add(Check::Cache, cache::check(caller, &cache));
    let mut has_credentials = false;
    match &identity {
        Ok(identity) => {
            let sessions = caller.sessions(identity, &cache);
            let proven = credentials::check(caller, &sessions, target, report);
            if let Some(offset) = sessions.context.aws().offset() {
                // Only credentials that came from a call to AWS carry its time with them.
                let has_aws_time = proven.as_ref().is_some_and(|it| {
                    it.session.offset != 0 || identity.is_cached(identity.last_step())
                });
                report.add(
                    Check::Clock,
                    clock::check(offset, has_aws_time && target.peer().is_none()),
                );
            }
            if let Some(proven) = proven {
                has_credentials = true;
                examine_cluster(caller, &sessions, &proven, target, report);
            }
        }
        Err(error) => credentials::report_failure(error.clone(), caller, target, report),
    }
    if let Some(finding) =
        cache::last_failure(caller, identity.as_ref().ok(), has_credentials, target)
    {
        report.add(Check::Cache, finding);
    }
}

/// For a sign-in with no role, which leaves no credentials and no cluster to check.
pub fn examine_sign_in(caller: &Caller, portal: &Portal, report: &mut Report) {
    match caller.portal_access(portal, None) {
        Ok(_) => {
            let accepted = format!("AWS accepts your sign-in to {}.", portal.name());
            report.add(Check::Identity, Finding::ok(&accepted));
            report.conclude(format!("{accepted} No cluster was checked, as none is named."));
        }
        Err(error) => report.add(Check::Identity, error.into()),
    }
}

fn examine_cluster(
    caller: &Caller,
    sessions: &SessionChain<'_>,
    proven: &ConfirmedIdentity,
    target: &CheckedCluster<'_>,
    report: &mut Report,
) {
    let (identity, env) = (sessions.context.identity, &caller.system().env);
    let principal = Principal::of(identity, &proven.caller);
    // An MFA command may hold a secret, a CA bundle may be a stranger's, and the region is given separately.
    let options = Options {
        profile: identity.profile.clone(),
        region: None,
        mfa_command: None,
        ca_bundle: None,
        ..caller.options().clone()
    };
    let arguments = [options.to_arguments(), caller.cache_options().to_arguments()].concat();
    let lookup = target.cluster.as_ref().map(|name| {
        EksLookup::new(sessions, &proven.session, target, name, principal.account(), arguments)
    });
    if pod::is_in_one(env) && identity.source.is_last_resort() {
        report.add(Check::Identity, pod::finding(env, true, lookup.as_ref()));
    }
    let Some(lookup) = lookup else {
        report.add(
            Check::Token,
            Finding::skipped("No cluster is named.").fix("Pass --cluster-name or --context."),
        );
        return report.conclude(format!(
            "AWS accepts the credentials of {}. No cluster was checked, as none is named.",
            principal.title
        ));
    };
    let Some(token) = token::check(sessions, &proven.session, lookup.name, report) else {
        return;
    };

    // The server is asked first. If it accepts the token, the name is right, whatever EKS lets us see.
    let way = match target.tunnel.as_ref().zip(target.context) {
        Some((tunnel, context)) => tunnel::check(tunnel, context, env, report),
        None => Ok(()),
    };
    let answer = way.map_or_else(ServerAnswer::None, |()| {
        cluster::ask(sessions.context.system, &lookup, &token)
    });
    let name = cluster_name::check(&lookup, &answer);
    let region = cluster_name::check_region(proven.session.region(identity), target, &answer);
    let is_another_clusters = name.status == Status::Fault
        || region.as_ref().is_some_and(|it| it.status == Status::Fault);
    report.add(Check::Cluster, cluster::judge(&answer, &name, &lookup));
    [name].into_iter().chain(region).for_each(|finding| report.add(Check::ClusterName, finding));
    if is_another_clusters {
        return;
    }

    let mut access = access::check(&answer, &lookup, &principal);
    if let Some(size) = token::check_size(&token, &answer, &access) {
        access.is_symptom |= size.status == Status::Fault;
        report.add(Check::Token, size);
    }
    report.add(Check::Access, access);
    if let Some(warning) = cluster::check_next_authority(&answer, &lookup) {
        report.add(Check::Cluster, warning);
    }
    if let ServerAnswer::Accepted(..) = answer {
        report.conclude(format!("The cluster {} accepts {}.", lookup.name, principal.title));
    }
}
