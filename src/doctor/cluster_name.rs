//! The `cluster-name` step: whether the token's cluster and region belong to the server's address.

use super::{Finding, Registry, Status, Target};
use crate::eks::Cluster;
use crate::error::Result;
use crate::plan::Plan;
use crate::sessions::Session;
use crate::token::host::{Partition, host_of};

pub fn check(registry: &Registry<'_>, is_accepted: bool) -> Finding {
    match &registry.target.cluster {
        Some(name) if is_accepted => Finding::ok(format!("the server takes tokens for {name}")),
        _ => look_up(registry).unwrap_or_else(|error| Finding {
            fix: error.advice(),
            ..Finding::skipped(format!("cannot look it up: {}", error.message()))
        }),
    }
}

fn look_up(registry: &Registry<'_>) -> Result<Finding> {
    let (eks, name) = registry.client()?;
    let region = registry.region.as_deref().unwrap_or_default();
    let named = registry.description()?;
    let missing = format!("this identity's account has no cluster {name} in {region}");
    let Some(host) = registry.target.server_name().map(host_of) else {
        if let Some(cluster) = named {
            return Ok(Finding::ok(format!("{} exists", cluster.arn)));
        }
        return Ok(match eks.suggestion(name) {
            Some(hint) => Finding::fault(missing).fix(hint),
            None => Finding::warning(missing).fix("Check the name and --region. For a cluster in another account, run doctor with a --context."),
        });
    };

    let has_address =
        |cluster: &Cluster| cluster.endpoint.as_deref().map(host_of).as_ref() == Some(&host);
    let verdict = |owner: &Cluster| match owner.signed_name() {
        right if right == name => {
            Finding::ok(format!("the server's address is that of {}", owner.arn))
        }
        right => Finding::fault(format!(
            "the token is signed for {name}, but the server's address is that of {right}"
        ))
        .fix(format!("Change the cluster's name in the entry's arguments to {right}.")),
    };
    if let Some(cluster) = named.filter(|cluster| has_address(cluster)) {
        return Ok(verdict(cluster));
    }
    let others = eks.cluster_names();
    let mut candidates =
        others.iter().flatten().filter_map(|other| eks.cluster(other).ok().flatten());
    if let Some(owner) = candidates.find(has_address) {
        return Ok(verdict(&owner));
    }
    Ok(match (registry.target.server_region(), named) {
        (None, _) => Finding::skipped("the server's address is not one that EKS gives"),
        (Some(_), Some(cluster)) => Finding::fault(format!("the server's address is not that of {}", cluster.arn)).fix(format!(
            "If the cluster was made anew, run: eks-token kubeconfig add --cluster-name {}\nIf you mean another account's, check the identity.",
            cluster.name
        )),
        (Some(_), None) => Finding::warning(format!("{missing}, and shows none with the server's address"))
            .fix("The cluster is gone, or in another account. Check that this is the profile or role that you meant."),
    })
}

/// A cluster takes tokens from any region of its partition, so another region may be harmless.
pub fn check_region(
    plan: &Plan,
    session: &Session,
    target: &Target<'_>,
    is_accepted: bool,
) -> Option<Finding> {
    let (server, signed) = (target.server_region()?, session.region(plan));
    let is_foreign = Partition::of(Some(&server)) != Partition::of(signed);
    if !is_foreign && signed.is_none_or(|signed| signed == server) {
        return None;
    }
    let status = if is_accepted { Status::Warning } else { Status::Fault };
    let message = format!(
        "the token's region is {}, but the server is in {server}",
        signed.unwrap_or("not set")
    );
    Some(
        Finding::new(status, message)
            .fix(format!("Put `--region {server}` in the entry's arguments.")),
    )
}
