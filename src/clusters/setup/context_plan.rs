//! Gathers what is known about each context that exists or that a source wants.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::claims::{Claim, Claims};
use super::existing::{self, ACCOUNT_NAME, Access, Owner};
use super::migration::sign_ins::ReleasedSignIns;
use super::names::{self, NameParts};
use super::portal::{Account, Role};
use super::record::NAME;
use super::rules::RuleSubject;
use super::user;
use crate::clusters::eks::Cluster;
use crate::clusters::phrases::count;
use crate::clusters::report::Report;
use crate::kubeconfig::{Draft, entry_name};
use crate::system::Env;

/// A context that this run writes or removes, with all that is known about it.
pub struct ContextPlan {
    pub access: Access,
    pub claim: Claim,
    pub role: Role,
    pub account_word: String,
    pub cluster: Cluster,
    /// Whether AWS has described the cluster in this run. Otherwise the entries did.
    pub is_described: bool,
    /// Whether the account has a cluster of the same name in another region.
    pub needs_region: bool,
}

impl ContextPlan {
    pub fn name_parts(&self) -> NameParts<'_> {
        let Self { role, cluster, account_word, needs_region, .. } = self;
        NameParts {
            account_id: &role.account.id,
            account: account_word,
            cluster: &cluster.name,
            region: &cluster.region,
            role: &role.name,
            needs_region: *needs_region,
        }
    }

    pub fn subject(&self) -> RuleSubject {
        RuleSubject::new(
            &names::spellings(&self.role.account, &self.account_word),
            &self.cluster.name,
            &self.role.name,
        )
    }

    /// Whether the context is wanted, and still has the name that `setup` gave it.
    pub fn has_our_name(&self) -> bool {
        self.is_described && self.claim.unwanted.is_none() && self.is_renamed() == Some(false)
    }

    /// Whether the context is wanted, and the user has renamed it.
    pub fn has_the_users_name(&self) -> bool {
        self.claim.unwanted.is_none() && self.is_renamed() == Some(true)
    }

    /// Whether the context's name differs from the recorded one, or `None` if it has no record.
    fn is_renamed(&self) -> Option<bool> {
        let Owner::Setup(record) = &self.access.context else { return None };
        Some(record.get(NAME) != self.access.context_name.as_deref())
    }
}

/// Judges every context that exists or is wanted. Returns a plan for each one that this run
/// knows something about, in the order in which they are named, and then the others.
pub fn for_all(
    claims: &Claims<'_>,
    draft: &Draft<'_>,
    env: &Env,
    report: &mut Report,
) -> (Vec<ContextPlan>, Vec<(Access, Claim)>) {
    let sources = claims.sources.iter().map(|it| it.source).collect();
    let mut sign_ins =
        ReleasedSignIns::new(sources, claims.surveys().map(|it| &it.request.portal).collect());
    let (mut all, warnings) = existing::read(draft, &mut sign_ins, env);
    warnings.iter().for_each(|warning| report.warn(warning));
    if sign_ins.others > 0 {
        report.warn(format!(
            "left {} with another sign-in to this portal. \
             To replace them, first run: eks-token setup --remove",
            count(sign_ins.others, "context")
        ));
    }
    for (role, arn) in claims.surveys().flat_map(|survey| survey.pairs.keys()) {
        all.entry(user::name(&role.name, arn))
            .or_insert_with(|| Access::new(role.clone(), arn.clone()));
    }
    let judge = |access: Access| {
        let claim = claims
            .judge(&access.sources, &access.start_url, |survey| survey.opinion_of_context(&access));
        (access, claim)
    };
    let judged: Vec<_> = all.into_values().map(judge).collect();
    let mut regions = HashMap::<_, BTreeSet<_>>::new();
    let namesakes = |access: &Access, claim: &Claim| {
        let arn = entry_name::arn(&access.cluster_arn)?;
        Some((
            (claim.sources.first().copied(), access.role.account.clone(), arn.name().to_owned()),
            arn.region.to_owned(),
        ))
    };
    for (key, region) in judged
        .iter()
        .filter(|(_, claim)| claim.unwanted.is_none())
        .filter_map(|(access, claim)| namesakes(access, claim))
    {
        regions.entry(key).or_default().insert(region);
    }

    // A cluster's contexts share their route, so all are rewritten when one of them loses a source.
    let has_lost_a_source = |(access, claim): &&(Access, Claim)| {
        !claim.sources.is_empty()
            && !access.sources.is_empty()
            && (claims.removes(claim) || claims.ids(&claim.sources) != access.sources)
    };
    let affected_clusters: HashSet<_> = judged
        .iter()
        .filter(has_lost_a_source)
        .map(|(access, _)| access.cluster_arn.clone())
        .collect();
    let (mut plans, mut untouched) = (Vec::new(), Vec::new());
    for (access, claim) in judged {
        let id = &access.role.account;
        let described = claims
            .surveys()
            .find_map(|it| it.clusters.get(&access.cluster_arn))
            .filter(|_| !claim.sources.is_empty());
        let is_affected = !access.sources.is_empty()
            && !claim.sources.is_empty()
            && affected_clusters.contains(&access.cluster_arn);
        if described.is_none() && claim.unwanted.is_none() && !is_affected {
            untouched.push((access, claim));
            continue;
        }
        let shown = claims
            .surveys()
            .find_map(|it| Some((it.accounts.get(id)?.name.clone(), it.account_words[id].clone())));
        let recorded =
            || access.facts.get(ACCOUNT_NAME).map(|name| (name.clone(), names::word(name)));
        let (name, account_word) = shown.or_else(recorded).unwrap_or_default();
        plans.push(ContextPlan {
            role: Role {
                account: Account { id: id.clone(), name },
                name: access.role.name.clone(),
            },
            account_word,
            cluster: described
                .cloned()
                .or_else(|| access.cluster_as_recorded(draft))
                .unwrap_or_default(),
            is_described: described.is_some(),
            needs_region: namesakes(&access, &claim)
                .and_then(|(key, _)| regions.get(&key))
                .is_some_and(|it| it.len() > 1),
            access,
            claim,
        });
    }
    plans.sort_by_cached_key(|ContextPlan { claim, role, cluster, .. }| {
        (
            claim.sources.first().copied(),
            role.account.id.clone(),
            cluster.name.clone(),
            cluster.region.clone(),
            role.name.clone(),
        )
    });
    (plans, untouched)
}
