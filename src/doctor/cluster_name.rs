//! The `cluster-name` step: whether the token's cluster and region belong to the server's address.

use super::{CheckedCluster, Finding, Registry, ServerAnswer, Status, rewrite};
use crate::auth::token::host::Partition;
use crate::clusters::eks::Cluster;
use crate::clusters::{Progress, search};
use crate::error::Result;
use crate::system::address::host_of;

pub fn check(registry: &Registry<'_>, answer: &ServerAnswer) -> Finding {
    if let ServerAnswer::Accepted(..) = answer {
        return Finding::ok(format!("The server accepts tokens for {}.", registry.name));
    }
    look_up(registry, answer).unwrap_or_else(|error| {
        let finding =
            Finding::skipped(format!("EKS could not be asked about it: {}.", error.message()));
        match error.advice() {
            Some(_) => finding.advised(error.advice()),
            None if registry.target.context.is_none() => finding
                .fix("Pass --context instead, so that doctor takes the address from a kubeconfig."),
            None => finding,
        }
    })
}

fn look_up(registry: &Registry<'_>, answer: &ServerAnswer) -> Result<Finding> {
    let (eks, named) = (registry.client()?, registry.description()?);
    let Some(host) = registry.target.server_name().map(host_of) else {
        return Ok(match named {
            Some(cluster) => Finding::ok(format!("{} exists.", cluster.arn)),
            None => match eks.suggestion(registry.name) {
                Some(hint) => Finding::fault(registry.absence()).fix(hint),
                None => Finding::warning(registry.absence())
                    .fix("Check the name and --region. For a cluster in another account, pass --context instead.")
                    .symptom(),
            },
        });
    };

    let has_address = |it: &Cluster| it.endpoint.as_deref().map(host_of).as_ref() == Some(&host);
    if let Some(cluster) = named.filter(|cluster| has_address(cluster)) {
        return Ok(of_owner(cluster, registry));
    }
    let findings = search(registry.scope.as_slice(), Progress::Hidden);
    if let Some(owner) = findings.into_iter().flat_map(|it| it.clusters()).find(has_address) {
        return Ok(of_owner(&owner, registry));
    }
    let is_named_by_arn = registry.target.context.is_some_and(|it| it.account().is_some());
    Ok(match (named, answer) {
        _ if registry.target.server_region().is_none() => Finding::skipped(
            "The server's address is not one that EKS gives, so it cannot be compared.",
        ),
        // A server that answers exists, so it must be in another account than the one we can see.
        (Some(_), ServerAnswer::Refused) => Finding::fault(format!(
            "The server refuses you, and is not the cluster {} of your account, {}.",
            registry.name, registry.account
        ))
        .fix(
            "It is probably another account's. Check that the entry has the right profile or role.",
        ),
        (None, ServerAnswer::Refused) => Finding::warning(registry.absence()).symptom(),
        (Some(_), _) => recreated(registry, is_named_by_arn),
        (None, ServerAnswer::Unreachable(_)) => deleted(registry, is_named_by_arn),
        (None, _) => Finding::warning(registry.absence())
            .fix("It has been deleted, or it is in another account."),
    })
}

/// `owner` is the cluster that has the server's address.
fn of_owner(owner: &Cluster, registry: &Registry<'_>) -> Finding {
    let (signed, right) = (registry.name, owner.signed_name());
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
    .fix(format!("Change the cluster's name to {right} in {}.", arguments(registry.target)))
}

fn recreated(registry: &Registry<'_>, is_certain: bool) -> Finding {
    let how = if is_certain { "has been" } else { "seems to have been" };
    let fault = Finding::fault(format!(
        "The cluster {} {how} deleted and created again. The kubeconfig still has its old address.",
        registry.name
    ));
    let endpoint = registry.description().ok().flatten().and_then(|it| it.endpoint.as_deref());
    let by_hand = match endpoint {
        Some(endpoint) => format!(
            "Give its entry the new address, {endpoint}, and the new certificate authority."
        ),
        None => "It has no new address yet. Try again when it is ACTIVE.".into(),
    };
    rewrite::offer(fault, registry, &by_hand)
}

fn deleted(registry: &Registry<'_>, is_certain: bool) -> Finding {
    let (name, absence) = (registry.name, registry.absence());
    match registry.target.context {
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

/// A cluster accepts tokens from any region of its partition, so another region is mostly harmless.
pub fn check_region(
    signed: Option<&str>,
    target: &CheckedCluster<'_>,
    answer: &ServerAnswer,
) -> Option<Finding> {
    let server = target.server_region()?;
    let is_foreign = Partition::of(Some(&server)) != Partition::of(signed);
    if !is_foreign && signed.is_none_or(|signed| signed == server) {
        return None;
    }
    let is_fatal = is_foreign && !matches!(answer, ServerAnswer::Accepted(..));
    let signed = signed.unwrap_or("no region");
    let message = format!("The token is signed for {signed}, but the cluster is in {server}.");
    Some(
        Finding::new(if is_fatal { Status::Fault } else { Status::Warning }, message)
            .fix(format!("Put `--region {server}` in {}.", arguments(target))),
    )
}

fn arguments(target: &CheckedCluster<'_>) -> String {
    match target.context {
        Some(context) => format!("the `args` of the user at {}", context.selection.user.origin),
        None => "the arguments".into(),
    }
}
