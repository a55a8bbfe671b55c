//! Names the new contexts, and brings the names of the others up to date.

use std::collections::{HashMap, HashSet};

use super::claims::{Claim, Claims};
use super::context_plan::ContextPlan;
use super::existing::Access;
use super::names::{NameParts, TakenNames};
use super::summary::Difference;
use crate::clusters::alias::Alias;
use crate::clusters::report::Report;
use crate::error::Error;
use crate::kubeconfig::Draft;

/// Names the new contexts, and renames others if that is allowed. Returns each plan's name and
/// whether it was given now, or `None` if the context cannot be written.
pub fn choose(
    claims: &Claims<'_>,
    plans: &[ContextPlan],
    untouched: &[(Access, Claim)],
    draft: &mut Draft<'_>,
    difference: &mut Difference,
    report: &mut Report,
) -> Vec<Option<(String, bool)>> {
    let ours = plans.iter().map(|it| &it.access).chain(untouched.iter().map(|(access, _)| access));
    let portals: HashMap<_, _> = ours
        .filter_map(|it| Some((it.context_name.as_deref()?, &*it.start_url)))
        .filter(|(_, url)| !url.is_empty())
        .collect();
    let assign = |may_rename: bool, free: &HashSet<&str>| -> Vec<_> {
        let renamed: HashSet<_> = plans
            .iter()
            .filter(|it| may_rename && it.has_our_name() && !has_its_alias(claims, it))
            .filter_map(|it| it.access.context_name.as_deref())
            .collect();
        let mut taken = TakenNames::default();
        for name in draft.config.visible_contexts().map(|it| it.name.as_str()) {
            if !draft.has_removed(name) && !renamed.contains(name) && !free.contains(name) {
                taken.insert(name, portals.get(name).copied());
            }
        }
        let name = |plan: &ContextPlan| {
            let start_url = &claims.sources[*plan.claim.sources.first()?].source.start_url;
            match plan.access.context_name.as_deref() {
                _ if plan.cluster.endpoint.is_none() => None,
                Some(name) if !renamed.contains(name) => {
                    // The usual name of a context that the user has renamed must not pass to
                    // another cluster, which it would not mean on anyone else's machine.
                    if plan.has_the_users_name() && alias(claims, plan).is_none() {
                        taken.take(candidates(claims, plan).take(2), start_url);
                    }
                    Some(name.to_owned())
                }
                // An existing context must keep some name, even if an alias gives it none.
                Some(name) => taken.take(
                    candidates(claims, plan)
                        .chain([name.into()])
                        .chain(plan.name_parts().names(None)),
                    start_url,
                ),
                None => taken.take(candidates(claims, plan), start_url),
            }
        };
        plans.iter().map(name).collect()
    };
    let names = assign(claims.may_rename, &HashSet::new());
    let ideal = match claims.may_rename || claims.removal.is_some() {
        true => names.clone(),
        false => {
            assign(true, &difference.unwanted.values().flatten().map(String::as_str).collect())
        }
    };

    let mut renames = Vec::new();
    for ((plan, name), ideal) in plans.iter().zip(&names).zip(ideal) {
        match (&plan.access.context_name, name, ideal) {
            (Some(old), Some(new), _) if old != new => renames.push((old.clone(), new.clone())),
            (_, Some(name), Some(ideal)) if *name != ideal => {
                difference.outdated_names.push((name.clone(), ideal))
            }
            (None, None, _) => report.fail(name_is_taken(claims, plan)),
            (Some(old), Some(_), _)
                if claims.may_rename && plan.has_our_name() && alias(claims, plan).is_some() =>
            {
                let taken = candidates(claims, plan).next().filter(|wanted| wanted != old);
                taken.iter().for_each(|taken| {
                    report.warn(format!(
                        "{old} keeps its name, because another context has the name {taken}"
                    ))
                });
            }
            _ => {}
        }
    }
    // Two contexts may swap their names, so each one first gets a name that nobody can have.
    renames.iter().for_each(|(old, new)| draft.rename_context(old, &format!("\0{new}")));
    renames.iter().for_each(|(_, new)| draft.rename_context(&format!("\0{new}"), new));
    difference.renamed = renames;
    let with_novelty = |(plan, name): (&ContextPlan, Option<String>)| {
        name.map(|name| (name.clone(), plan.access.context_name != Some(name)))
    };
    plans.iter().zip(names).map(with_novelty).collect()
}

/// The first source that wants a context names it, so that a later source renames nothing.
fn alias<'c>(claims: &'c Claims<'_>, plan: &ContextPlan) -> Option<&'c Alias<5>> {
    claims.sources[*plan.claim.sources.first()?].alias.as_ref()
}

/// Whether the context has the name that its source's alias gives it. An alias may give several
/// contexts one name, and a script that uses the name must not come to act as another role.
fn has_its_alias(claims: &Claims<'_>, plan: &ContextPlan) -> bool {
    alias(claims, plan).is_some() && candidates(claims, plan).next() == plan.access.context_name
}

/// Returns the names that the context may have, with the usual one first.
pub fn candidates(claims: &Claims<'_>, plan: &ContextPlan) -> impl Iterator<Item = String> + use<> {
    plan.name_parts().names(alias(claims, plan))
}

fn name_is_taken(claims: &Claims<'_>, plan: &ContextPlan) -> Error {
    let NameParts { account, cluster, role, .. } = plan.name_parts();
    let name = candidates(claims, plan).next().unwrap_or_default();
    Error::other(format!(
        "left out {cluster} in {account} as {role}: another context has the name {name}"
    ))
    .remedy(format!(
        "Tell them apart in --alias, with {}.",
        alias(claims, plan).map(Alias::choices).unwrap_or_default()
    ))
}
