//! The `doctor` checks. They test each step from a kubeconfig entry to the user's permissions in
//! the cluster, to find the one that fails.
//!
//! The checks refresh a sign-in as `get` would, and remove a cached session or token that AWS
//! rejects. They change no kubeconfig, and nothing in AWS or in the cluster.

mod access;
mod api;
mod cache;
mod clock;
mod cluster;
mod cluster_name;
mod credentials;
mod eks_lookup;
mod exec_entry;
mod manual_command;
mod permissions;
mod pod;
mod program;
pub mod report;
mod rewrite;
mod server;
pub mod stale_lock;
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

/// Runs every step after the `entry` step, which is [`check_entry`], and adds the findings to
/// `report`.
pub fn examine(caller: &Caller, target: &CheckedCluster<'_>, report: &mut Report) {
    let identity = caller.identity();
    let cache = caller.open_cache(identity.as_ref().ok());
    report.add(Check::Cache, cache::check(caller, &cache));
    let mut has_credentials = false;
    match &identity {
        Ok(identity) => {
            let chain = caller.sessions(identity, &cache);
            let confirmed = credentials::check(caller, &chain, target, report);
            if let Some(offset) = chain.context.aws().offset() {
                // Tokens are corrected for clock skew only if the credentials came from a call to
                // AWS, because the clock offset is measured in that call and stored with them.
                let has_aws_time = confirmed.as_ref().is_some_and(|it| {
                    it.session.offset != 0 || identity.is_cached(identity.last_step())
                });
                report.add(
                    Check::Clock,
                    clock::check(offset, has_aws_time && target.other_plugin().is_none()),
                );
            }
            if let Some(confirmed) = confirmed {
                has_credentials = true;
                examine_cluster(caller, &chain, &confirmed, target, report);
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

/// Checks only that AWS accepts the sign-in to `portal`. This is for an IAM Identity Center sign-in
/// with no role chosen, which leaves no credentials and no cluster to check.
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

/// Runs the steps that need working credentials: `token`, `cluster-name`, `cluster` and `access`.
fn examine_cluster(
    caller: &Caller,
    chain: &SessionChain<'_>,
    confirmed: &ConfirmedIdentity,
    target: &CheckedCluster<'_>,
    report: &mut Report,
) {
    let (identity, env) = (chain.context.identity, &caller.system().env);
    let principal = Principal::of(identity, &confirmed.caller);
    // These options are printed in suggested commands, so three are left out. The MFA command may
    // contain a secret, the CA bundle may come from an untrusted kubeconfig, and the region is
    // passed separately.
    let options = Options {
        profile: identity.profile.clone(),
        region: None,
        mfa_command: None,
        ca_bundle: None,
        ..caller.options().clone()
    };
    let arguments = [options.to_arguments(), caller.cache_options().to_arguments()].concat();
    let lookup = target.cluster.as_ref().map(|name| {
        EksLookup::new(chain, &confirmed.session, target, name, principal.account(), arguments)
    });
    if pod::is_running_in_pod(env) && identity.source.is_last_resort() {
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
    let Some(token) = token::check(chain, &confirmed.session, lookup.name, report) else {
        return;
    };

    // Ask the API server before the EKS API. If the server accepts the token, the cluster name is
    // right, whatever the EKS API lets this identity see.
    let tunnel_result = match target.tunnel.as_ref().zip(target.context) {
        Some((tunnel, context)) => tunnel::check(tunnel, context, env, report),
        None => Ok(()),
    };
    let answer = tunnel_result
        .map_or_else(ServerAnswer::None, |()| cluster::ask(chain.context.system, &lookup, &token));
    let name = cluster_name::check(&lookup, &answer);
    let region = cluster_name::check_region(confirmed.session.region(identity), target, &answer);
    let is_wrong_cluster = name.status == Status::Fault
        || region.as_ref().is_some_and(|it| it.status == Status::Fault);
    report.add(Check::Cluster, cluster::judge(&answer, &name, &lookup));
    [name].into_iter().chain(region).for_each(|finding| report.add(Check::ClusterName, finding));
    if is_wrong_cluster {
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
    if let ServerAnswer::Accepted(api, _) = answer {
        report.conclude(format!("The cluster {} accepts {}.", lookup.name, principal.title));
        // `--all` prints only a row for each context that works.
        if report.passes() && target.context.is_none_or(|it| it.is_named || !it.is_explicit) {
            permissions::describe(&api, target).iter().for_each(|it| report.add_to_conclusion(it));
        }
    }
}
