//! Chooses the identities and regions that `kubeconfig add` searches, and decides which failed
//! calls it reports as errors.

use std::collections::BTreeSet;

use super::identity::{explain, pinned};
use crate::auth::caller::Caller;
use crate::auth::identity::{Identity, Options, Source};
use crate::auth::token::host::Partition;
use crate::auth::token::regions;
use crate::clusters::caller::EksCallers;
use crate::clusters::eks::{Cluster, Eks};
use crate::clusters::entry_template::PinnedIdentity;
use crate::clusters::parallel::Progress;
use crate::clusters::phrases::{all_of, skipped};
use crate::clusters::regions::Regions;
use crate::clusters::report::Report;
use crate::clusters::search::{Findings, SearchFailure, SearchScope, Skip, search};
use crate::error::{Error, Kind, Result};
use crate::system::Env;

const CANNOT_SEARCH: &str = "cannot look for clusters with";

pub struct FoundCluster {
    pub cluster: Cluster,
    pub identity: PinnedIdentity,
    /// The program of the identity's credential helper, if the user has not decided about its reuse.
    pub helper_to_reuse: Option<String>,
}

/// The identity that entries get for the clusters found in one search scope.
struct ScopeIdentity {
    pinned: PinnedIdentity,
    source: Source,
}

impl ScopeIdentity {
    fn with_cluster(&self, cluster: Cluster) -> FoundCluster {
        let helper = self.source.traits().program.filter(|helper| helper.is_reuse_undecided());
        let helper_to_reuse = helper.map(|helper| helper.words[0].clone());
        FoundCluster { cluster, identity: self.pinned.clone(), helper_to_reuse }
    }
}

/// Looks up the cluster `name` in the identity's own region. `caller` makes the EKS call, and
/// `identity` holds the options that the new entry will have.
pub fn find_one(caller: &Caller, identity: &Options, name: &str) -> Result<FoundCluster> {
    let (scope, identity) = scope(&mut EksCallers::default(), caller, identity, Some(name))?;
    let findings = search(std::slice::from_ref(&scope), Progress::Hidden).remove(0);
    let findings = or_before_last_role(findings, &scope, caller);
    let cluster = findings.into_single().map_err(|error| {
        explain(error, &identity.source).context(format_args!("cannot look up {name}"))
    })?;
    let cluster = cluster.ok_or_else(|| no_such_cluster(&scope, name))?;
    match cluster.why_unusable() {
        Some(why) => Err(Error::other(why).remedy(cluster.advice_if_unusable())),
        None => Ok(identity.with_cluster(cluster)),
    }
}

/// Searches several profiles or regions, and records any failures in `report`. A profile of `None`
/// means the default identity.
pub fn find_many(
    caller: &Caller,
    profiles: &[Option<String>],
    regions: &Regions,
    only: Option<&str>,
    report: &mut Report,
) -> Vec<FoundCluster> {
    let (mut callers, mut scopes, mut identities) = (EksCallers::default(), Vec::new(), Vec::new());
    for profile in profiles {
        let title =
            profile.as_ref().map_or("the default identity".into(), |it| format!("profile {it}"));
        let mut fail = |error| report.fail_for(CANNOT_SEARCH, title.clone(), error);
        let options = Options { profile: profile.clone(), ..caller.options().clone() };
        let groups = groups(regions, &options, &caller.system().env).map_err(&mut fail);
        for (credentials_region, regions) in groups.unwrap_or_default() {
            let caller =
                caller.with_options(Options { region: credentials_region, ..options.clone() });
            match scope(&mut callers, &caller, caller.options(), only) {
                Ok((own, identity)) => {
                    scopes.push(if regions.is_empty() {
                        own
                    } else {
                        SearchScope { regions, ..own }
                    });
                    identities.push((title.clone(), identity, caller));
                }
                Err(error) => fail(error),
            }
        }
    }

    let (mut found, mut closed) = (Vec::new(), Vec::new());
    for ((findings, scope), (title, identity, caller)) in
        search(&scopes, Progress::Shown).into_iter().zip(&scopes).zip(identities)
    {
        let findings = or_before_last_role(findings, scope, &caller);
        closed.extend(report_failures(&findings, regions, &title, &identity.source, report));
        for why in findings.unready.iter().filter_map(Cluster::why_unusable) {
            report.warn(format!("{why}, so it was skipped"));
        }
        found.extend(findings.found.into_iter().map(|cluster| identity.with_cluster(cluster)));
    }
    for (kinds, why) in [
        (&[Skip::RegionNotEnabled][..], "are not enabled"),
        (&[Skip::RegionClosed, Skip::MayNotLook], "a policy closes"),
        (&[Skip::RegionSilent], Skip::NOT_CHECKED),
    ] {
        let of_kind = closed.iter().filter(|(skip, _)| kinds.contains(skip));
        report.say_all(skipped(&of_kind.map(|(_, region)| region).collect(), "region", why));
    }

    let searched: BTreeSet<_> = scopes.iter().flat_map(|scope| &scope.regions).collect();
    let place = if let Regions::All = regions { "any region".into() } else { all_of(&searched) };
    match only {
        _ if !found.is_empty() || report.has_failed() => {}
        Some(name) => report.fail(
            Error::new(Kind::Refused, format!("found no cluster {name} to add in {place}"))
                .remedy("Check the name and --profile."),
        ),
        None => report.say(format!("Found no cluster to add in {place}.")),
    }
    if matches!(regions, Regions::Unnamed) && !searched.is_empty() {
        report.say(format!("Looked only in {place}. To look in every region, pass --region all."));
    }
    found
}

/// Returns `findings`, unless they lack a permission that the identity before the last role has.
fn or_before_last_role(findings: Findings, scope: &SearchScope, caller: &Caller) -> Findings {
    let earlier =
        findings.lacks_permission().then(|| scope.caller.before_last_role(caller)).flatten();
    let again =
        |caller| search(&[SearchScope { caller, ..scope.clone() }], Progress::Hidden).remove(0);
    earlier
        .map(again)
        .filter(|it| it.could_look && it.found.len() >= findings.found.len())
        .unwrap_or(findings)
}

/// Obtains `caller`'s credentials, and builds a search scope for the identity's own region.
fn scope(
    callers: &mut EksCallers,
    caller: &Caller,
    identity: &Options,
    only: Option<&str>,
) -> Result<(SearchScope, ScopeIdentity)> {
    let no_region =
        || Error::config("no region is set, and EKS needs one").remedy("Pass --region NAME.");
    let env = &caller.system().env;
    let resolved = Identity::resolve(identity, env)?;
    if resolved.region.is_none() && !matches!(resolved.source, Source::Instance(_)) {
        return Err(no_region());
    }
    let (eks_caller, region) = callers.get(caller)?;
    Ok((
        SearchScope::in_region(eks_caller, &region.ok_or_else(no_region)?, only),
        ScopeIdentity { pinned: pinned(identity, &resolved, env)?, source: resolved.source },
    ))
}

/// Splits the regions into groups that can share one set of credentials. Each pair holds the region
/// to obtain the credentials in (`None` for the identity's own), and the regions to search (empty
/// for only the identity's own).
fn groups(
    regions: &Regions,
    options: &Options,
    env: &Env,
) -> Result<Vec<(Option<String>, Vec<String>)>> {
    let identity_in = |region| Identity::resolve(&Options { region, ..options.clone() }, env);
    match regions {
        Regions::Unnamed => Ok(vec![(None, Vec::new())]),
        Regions::All => {
            let resolved = identity_in(None)?;
            let signed_in_at = if let Source::Sso(sso) = &resolved.source {
                Some(&*sso.portal.region)
            } else {
                None
            };
            let all = regions::all_in_partition_of(
                resolved.region.as_deref().or(signed_in_at),
                resolved.settings.fips,
            );
            // If the identity has no region, pick one so that a regional STS endpoint is used.
            // Credentials from the global endpoint do not work in opt-in regions.
            let credentials_region =
                all.first().filter(|_| resolved.region.is_none()).map(|&first| first.into());
            Ok(vec![(credentials_region, all.into_iter().map(Into::into).collect())])
        }
        Regions::Named(names) => {
            let mut names: Vec<_> = names.iter().collect();
            names.sort_by_key(|name| regions::needs_opt_in(name));
            let mut groups: Vec<(_, (_, Vec<_>))> = Vec::new();
            for name in names {
                let Identity { region, settings, .. } = identity_in(Some(name.clone()))?;
                let kind = (Partition::of(region.as_deref()), settings);
                match groups.iter_mut().find(|(other, _)| *other == kind) {
                    Some((_, (_, members))) => members.extend(region),
                    None => groups.push((kind, (Some(name.clone()), region.into_iter().collect()))),
                }
            }
            Ok(groups.into_iter().map(|(_, group)| group).collect())
        }
    }
}

/// Reports the failed calls of one identity, and returns the regions that were skipped instead.
/// With `--region all`, some regions are expected to be disabled or denied, so those are errors
/// only if the identity was refused everywhere.
fn report_failures(
    findings: &Findings,
    regions: &Regions,
    title: &str,
    source: &Source,
    report: &mut Report,
) -> Vec<(Skip, String)> {
    let is_all_regions = matches!(regions, Regions::All);
    let failures = findings.skipped.iter().map(|(skip, failure)| (Some(*skip), failure));
    let failures = failures.chain(findings.failed.iter().map(|failure| (None, failure)));
    let mut answered = failures.clone().filter(|(skip, _)| *skip != Some(Skip::RegionSilent));
    let is_refused = answered.all(|(_, failure)| failure.error.refusal().is_some());
    if is_all_regions && is_refused && !findings.could_look {
        if let Some((_, failure)) = failures.min_by_key(|(skip, _)| {
            matches!(skip, Some(Skip::RegionNotEnabled | Skip::RegionSilent))
        }) {
            report.fail_for(CANNOT_SEARCH, title.into(), explain(failure.error.clone(), source));
        }
        return Vec::new();
    }
    let mut closed = Vec::new();
    for (skip, SearchFailure { region, cluster, error }) in failures {
        let error = match skip {
            Some(skip) if is_all_regions && skip != Skip::MayNotDescribe => {
                closed.push((skip, region.clone()));
                continue;
            }
            Some(Skip::RegionNotEnabled) => {
                error.clone().remedy("Check that the account has enabled this region.")
            }
            _ => explain(error.clone(), source),
        };
        match cluster {
            Some(name) => report.fail_for("cannot look up", format!("{name} in {region}"), error),
            None => report.fail_for(CANNOT_SEARCH, format!("{title} in {region}"), error),
        }
    }
    closed
}

fn no_such_cluster(SearchScope { caller, regions, .. }: &SearchScope, name: &str) -> Error {
    let region = &regions[0];
    let hint = Eks::new(&caller.aws, region, &caller.keys).suggestion(name);
    let hint = hint.unwrap_or_else(|| "Check the name and --profile.".into());
    Error::new(Kind::Refused, format!("this identity's account has no cluster {name} in {region}"))
        .remedy(format!(
            "{hint}\nTo look in every region, use `eks-token kubeconfig add` with --region all."
        ))
}
