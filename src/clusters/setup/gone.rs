//! Finds the roles and clusters that an earlier run wrote entries for and that AWS no longer has.
//!
//! A list from AWS can be incomplete, so being absent from one is not enough. Each missing role and
//! cluster is confirmed with a request that names it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::portal::{Account, PortalClient, RoleId};
use super::search::{Searches, describe_each};
use crate::auth::aws::arn::Arn;
use crate::clusters::parallel::Progress;
use crate::error::Refusal;

/// Returns the roles in `known` that the portal no longer issues credentials for. `listed` holds
/// the role names of each account whose roles were listed. An account that the portal still shows,
/// but that was filtered out, costs no call.
pub fn roles(
    portal: &PortalClient,
    known: BTreeSet<RoleId>,
    accounts: &[Account],
    listed: &HashMap<String, Vec<String>>,
) -> HashSet<RoleId> {
    let shown: HashSet<_> = accounts.iter().map(|account| &account.id).collect();
    let is_missing = |role: &RoleId| match listed.get(&role.account) {
        Some(names) => !names.contains(&role.name),
        None => !shown.contains(&role.account),
    };
    let missing: Vec<_> = known.into_iter().filter(is_missing).collect();
    let answers =
        portal.credentials(&missing, Progress::Shown).into_iter().map(|it| it.err()?.refusal());
    let refused = missing
        .into_iter()
        .zip(answers)
        .filter(|(_, it)| matches!(it, Some(Refusal::Denied | Refusal::NotFound)));
    refused.map(|(role, _)| role).collect()
}

/// Returns the ARNs in `known` whose clusters have been deleted. A cluster is asked about only if
/// its account was searched in its region, which is one of `regions`, and did not show it.
pub fn clusters(known: BTreeSet<&str>, searches: &Searches, regions: &[String]) -> HashSet<String> {
    let (arns, missing): (Vec<_>, Vec<_>) = known
        .into_iter()
        .filter_map(|text| {
            let arn = Arn::parse(text)?;
            let search = searches.get(arn.account)?;
            let is_missing = regions.iter().any(|region| region == arn.region)
                && !search.unavailable.contains(arn.region)
                && !search.names.contains(&(arn.region.into(), arn.name().into()))
                && !search.has_described(arn.region, arn.name());
            is_missing.then(|| (text, (search, arn.region, arn.name())))
        })
        .unzip();
    // The roles that ask are in the cluster's own account, so "not found" is final. The caller
    // checks for an endpoint override before it removes anything.
    let answers = arns.into_iter().zip(describe_each(&missing));
    answers.filter(|(_, answer)| matches!(answer, Ok(None))).map(|(arn, _)| arn.into()).collect()
}
