//! The `cluster-name` step: whether the cluster name and region that the token is signed for match
//! the cluster at the server's address.

use super::{CheckedCluster, EksLookup, Finding, ServerAnswer, Status, rewrite};
use crate::auth::token::host::Partition;
use crate::clusters::eks::Cluster;
use crate::clusters::{Progress, search};
use crate::error::Result;
use crate::system::address::host_of;

pub fn check(lookup: &EksLookup<'_>, answer: &ServerAnswer) -> Finding {
    if let ServerAnswer::Accepted(..) = answer {
        return Finding::ok(format!("The server accepts tokens for {}.", lookup.name));
    }
    look_up(lookup, answer).unwrap_or_else(|error| {
        let finding =
            Finding::skipped(format!("EKS could not be asked about it: {}.", error.message()));
        match error.advice() {
            Some(_) => finding.advised(error.advice()),
            None if lookup.target.context.is_none() => finding
                .fix("Pass --context instead, so that doctor takes the address from a kubeconfig."),
            None => finding,
        }
    })
}

/// Asks the EKS API which cluster has the server's address, and compares that with the name in the
/// token.
fn look_up(lookup: &EksLookup<'_>, answer: &ServerAnswer) -> Result<Finding> {
    let (eks, named) = (lookup.client()?, lookup.description()?);
    let Some(host) = lookup.target.server_name().map(host_of) else {
        return Ok(match named {
            Some(cluster) => Finding::ok(format!("{} exists.", cluster.arn)),
            None => match eks.suggestion(lookup.name) {
                Some(hint) => Finding::fault(lookup.not_found_message()).fix(hint),
                None => Finding::warning(lookup.not_found_message())
                    .fix("Check the name and --region. For a cluster in another account, pass --context instead.")
                    .symptom(),
            },
        });
    };

    let has_address = |it: &Cluster| it.endpoint.as_deref().map(host_of).as_ref() == Some(&host);
    if let Some(cluster) = named.filter(|cluster| has_address(cluster)) {
        return Ok(compare_with_owner(cluster, lookup));
    }
    let findings = search(lookup.scope.as_slice(), Progress::Hidden);
    if let Some(owner) = findings.into_iter().flat_map(|it| it.clusters()).find(has_address) {
        return Ok(compare_with_owner(&owner, lookup));
    }
    // No cluster in the region has the server's address. If this is known to be the cluster's own
    // account, the cluster was deleted, and any cluster of the same name here has replaced it.
    let is_certain = lookup.absence_proves_deletion();
    Ok(match (named, answer) {
        _ if lookup.target.server_region().is_none() => Finding::skipped(
            "The server's address is not one that EKS gives, so it cannot be compared.",
        ),
        // The server answered, so its cluster exists. It must be in another account than the
        // identity's.
        (Some(_), ServerAnswer::Refused) => Finding::fault(format!(
            "The server refuses you, and is not the cluster {} of your account, {}.",
            lookup.name, lookup.account
        ))
        .fix(
            "It is probably another account's. Check that the entry has the right profile or role.",
        ),
        (None, ServerAnswer::Refused) => Finding::warning(lookup.not_found_message()).symptom(),
        (Some(_), _) => recreated(lookup, is_certain),
        (None, ServerAnswer::Unreachable(_)) => deleted(lookup, is_certain),
        (None, _) => Finding::warning(lookup.not_found_message())
            .fix("It has been deleted, or it is in another account."),
    })
}

/// Checks the token's cluster name against `owner`, the cluster that has the server's address.
fn compare_with_owner(owner: &Cluster, lookup: &EksLookup<'_>) -> Finding {
    let (signed, right) = (lookup.name, owner.signed_name());
    if owner.status == "DELETING" {
        return Finding::fault(format!("The cluster {} is being deleted.", owner.name))
            .fix("Use another context.");
    }
    if signed == right {
        return Finding::ok(format!("The server's address is that of {}.", owner.arn));
    }
    Finding::fault(format!(
        "The token is signed for {signed}, but the server is the cluster {right}."
    ))
    .fix(format!("Change the cluster's name to {right} in {}.", place_of_arguments(lookup.target)))
}

fn recreated(lookup: &EksLookup<'_>, is_certain: bool) -> Finding {
    let how = if is_certain { "has been" } else { "seems to have been" };
    let fault = Finding::fault(format!(
        "The cluster {} {how} deleted and created again. The kubeconfig still has its old address.",
        lookup.name
    ));
    let endpoint = lookup.description().ok().flatten().and_then(|it| it.endpoint.as_deref());
    let manual_fix = match endpoint {
        Some(endpoint) => format!(
            "Give its entry the new address, {endpoint}, and the new certificate authority."
        ),
        None => "It has no new address yet. Try again when it is ACTIVE.".into(),
    };
    rewrite::offer(fault, lookup, &manual_fix)
}

fn deleted(lookup: &EksLookup<'_>, is_certain: bool) -> Finding {
    let (name, absence) = (lookup.name, lookup.not_found_message());
    match lookup.target.context {
        Some(context) if is_certain => {
            Finding::fault(format!("The cluster {name} no longer exists. {absence}"))
                .fix("Remove its context:")
                .paste(context.command(&["kubeconfig", "sync", "--prune"]))
        }
        context => {
            let fault = Finding::fault(format!(
                "The cluster {name} seems to be gone. Its server does not answer. {absence}"
            ))
            .fix("Unless it is in another account, remove its context:");
            context.into_iter().fold(fault, |fault, context| {
                let name = &context.selection.context.name;
                fault.paste(context.command_of("kubectl", &["config", "delete-context", name]))
            })
        }
    }
}

/// Returns a finding if the token is signed for another region than the cluster's. Within one
/// partition that is only a warning, because a cluster accepts tokens from any region of its
/// partition.
pub fn check_region(
    signed: Option<&str>,
    target: &CheckedCluster<'_>,
    answer: &ServerAnswer,
) -> Option<Finding> {
    let server = target.server_region()?;
    let is_other_partition = Partition::of(Some(&server)) != Partition::of(signed);
    if !is_other_partition && signed.is_none_or(|signed| signed == server) {
        return None;
    }
    let is_fatal = is_other_partition && !matches!(answer, ServerAnswer::Accepted(..));
    let signed = signed.unwrap_or("no region");
    let message = format!("The token is signed for {signed}, but the cluster is in {server}.");
    Some(
        Finding::new(if is_fatal { Status::Fault } else { Status::Warning }, message)
            .fix(format!("Put `--region {server}` in {}.", place_of_arguments(target))),
    )
}

/// Returns a phrase that tells the user where to change the arguments.
fn place_of_arguments(target: &CheckedCluster<'_>) -> String {
    match target.context {
        Some(context) => format!("the `args` of the user at {}", context.selection.user.origin),
        None => "the arguments".into(),
    }
}
