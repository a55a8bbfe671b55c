//! From the access portal's accounts to each role's clusters, with an account of what was skipped.

use std::collections::BTreeSet;

use crate::commands::kubeconfig::Report;
use crate::commands::kubeconfig::phrases::{all_of, skipped};
use crate::discovery::{self, Account, Miss, Portal, Role, Seeker, Sighting, Survey};
use crate::error::{Error, Refusal, Result};
use crate::system::text;

const CANNOT_USE: &str = "cannot get credentials for";

/// The accounts that `wanted` names by ID or by name; all of them, if it is empty.
pub fn chosen_accounts<'a>(accounts: &'a [Account], wanted: &[String]) -> Result<Vec<&'a Account>> {
    let is_named = |account: &Account, wanted: &str| {
        // The console shows an ID as 1111-2222-3333.
        account.id == wanted.replace('-', "")
            || account.name.trim().to_lowercase() == wanted.to_lowercase()
    };
    if let Some(unknown) =
        wanted.iter().find(|it| !accounts.iter().any(|account| is_named(account, it)))
    {
        let hint = text::suggestion(unknown, accounts.iter().map(|account| &*account.name));
        return Err(Error::config(format!("the access portal shows you no account {unknown:?}"))
            .remedy(
                hint.unwrap_or_else(|| format!("It shows {}.", all_of(accounts.iter().map(title)))),
            ));
    }
    let is_chosen =
        |account: &&Account| wanted.is_empty() || wanted.iter().any(|it| is_named(account, it));
    Ok(accounts.iter().filter(is_chosen).collect())
}

/// The roles in `accounts` that `wanted` names; all of them, if it is empty.
pub fn chosen_roles<'a>(
    portal: &Portal,
    accounts: &[&'a Account],
    wanted: &[String],
    report: &mut Report,
) -> Result<Vec<Role<'a>>> {
    let mut roles = Vec::new();
    for (account, listed) in accounts.iter().zip(portal.roles(accounts)) {
        match listed {
            Ok(listed) => roles.extend(listed),
            Err(error) => report.fail_for("cannot list your roles in", title(account), error),
        }
    }
    let is_named = |role: &Role<'_>, wanted: &String| role.name.eq_ignore_ascii_case(wanted);
    let unknown = wanted.iter().find(|it| !roles.iter().any(|role| is_named(role, it)));
    if let Some(unknown) = unknown.filter(|_| !report.has_failed()) {
        let names: BTreeSet<_> = roles.iter().map(|role| &*role.name).collect();
        let hint = text::suggestion(unknown, names.iter().copied());
        return Err(Error::config(format!("the access portal shows you no role {unknown:?}"))
            .remedy(hint.unwrap_or_else(|| format!("It shows {}.", all_of(names)))));
    }
    roles.retain(|role| wanted.is_empty() || wanted.iter().any(|it| is_named(role, it)));
    Ok(roles)
}

pub struct Findings<'a> {
    /// Each with its role as the seeker's index into `roles`.
    pub usable: Vec<Sighting>,
    pub roles: Vec<&'a Role<'a>>,
    /// A line for each kind of place that had nothing to add, which is no failure.
    pub skipped: Vec<String>,
}

pub fn find_clusters<'a>(
    portal: &Portal,
    all_roles: &'a [Role<'a>],
    regions: &[String],
    report: &mut Report,
) -> Findings<'a> {
    let (mut roles, mut seekers) = (Vec::new(), Vec::new());
    for (role, access) in all_roles.iter().zip(portal.access(all_roles)) {
        match access {
            Ok(access) => {
                roles.push(role);
                seekers.push(Seeker { access, account: Some(role.account.id.clone()), regions: regions.to_vec() });
            }
            Err(error) if error.refusal() == Some(Refusal::Denied) => report.fail_for(CANNOT_USE, role_title(role),
                error.remedy("The role is assigned to you, but cannot be used. Ask an administrator to provision it again."),
            ),
            Err(error) => report.fail_for(CANNOT_USE, role_title(role), error),
        }
    }
    let Survey { found, missed } = discovery::survey(&seekers, None);

    let mut misses_of = vec![Vec::new(); roles.len()];
    missed.iter().for_each(|miss| misses_of[miss.seeker].push(miss));
    let mut skipped = Skipped::default();
    let (mut looked_in, mut not_empty) = (BTreeSet::new(), BTreeSet::new());
    not_empty.extend(found.iter().map(|sighting| &roles[sighting.seeker].account.id));
    for (role, misses) in roles.iter().zip(misses_of) {
        let unlisted = misses.iter().filter(|miss| miss.cluster.is_none()).count();
        let may_list = unlisted < regions.len();
        if may_list {
            looked_in.insert((&role.account.id, title(role.account)));
        }
        for miss in misses {
            let is_expected = skipped.note(miss, role, may_list);
            if !is_expected {
                let (cannot, name) = match &miss.cluster {
                    Some(cluster) => {
                        ("cannot look up", format!("{cluster} of {}", title(role.account)))
                    }
                    None => ("cannot list the clusters of", title(role.account)),
                };
                report.fail_for(cannot, format!("{name} in {}", miss.region), miss.error.clone());
            }
            if !is_expected || miss.cluster.is_some() {
                not_empty.insert(&role.account.id);
            }
        }
    }
    skipped.empty_accounts.extend(
        looked_in.into_iter().filter(|(id, _)| !not_empty.contains(id)).map(|(_, title)| title),
    );

    let (usable, unready): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|it| it.cluster.why_unusable().is_none());
    skipped
        .unready_clusters
        .extend(unready.iter().map(|it| format!("{} ({})", it.cluster.name, it.cluster.status)));
    Findings { usable, roles, skipped: skipped.lines() }
}

#[derive(Default)]
struct Skipped {
    disabled_regions: BTreeSet<String>,
    closed_regions: BTreeSet<String>,
    roles: BTreeSet<String>,
    empty_accounts: BTreeSet<String>,
    unreadable_clusters: BTreeSet<String>,
    unready_clusters: BTreeSet<String>,
}

impl Skipped {
    /// Gives whether such a miss is to be expected. `may_list` says that the role could list clusters somewhere.
    fn note(&mut self, miss: &Miss, role: &Role<'_>, may_list: bool) -> bool {
        match &miss.cluster {
            None if miss.region_is_not_enabled() => {
                self.disabled_regions.insert(miss.region.clone())
            }
            _ if !miss.is_denied() => return false,
            None if may_list => self.closed_regions.insert(miss.region.clone()),
            None => self.roles.insert(role_title(role)),
            Some(cluster) => {
                self.unreadable_clusters.insert(format!("{cluster} in {}", title(role.account)))
            }
        };
        true
    }

    fn lines(self) -> Vec<String> {
        let kinds = [
            (self.disabled_regions, "region", "are not enabled in one or more accounts"),
            (self.closed_regions, "region", "a policy closes to one or more roles"),
            (self.roles, "role", "may not list clusters"),
            (self.empty_accounts, "account", "are without a cluster"),
            (self.unreadable_clusters, "cluster", "no role may describe"),
            (self.unready_clusters, "cluster", "are not ready for use"),
        ];
        kinds.iter().filter_map(|(names, noun, why)| skipped(names, noun, why)).collect()
    }
}

pub fn title(account: &Account) -> String {
    format!("{} ({})", text::printable(&account.name), account.id)
}

fn role_title(role: &Role<'_>) -> String {
    format!("{} in {}", text::printable(&role.name), title(role.account))
}
