//! Looks up the clusters that a search could not describe: those that a rule names in full where no
//! role may list them, and those that only a rule's `role-arn` may describe.

use std::collections::{BTreeMap, HashMap};

use super::names;
use super::portal::Role;
use super::request::SetupRequest;
use super::rules::{self, ClusterRules, RuleSubject};
use super::search::{AccountSearch, Searches, describe_each};
use crate::auth::aws::arn::Arn;
use crate::auth::identity::Options;
use crate::clusters::caller::EksCallers;
use crate::clusters::eks::Cluster;
use crate::clusters::parallel::Progress;
use crate::clusters::report::Report;
use crate::clusters::search::{SearchScope, search};
use crate::error::{Refusal, Result};

pub struct NamedLookup<'a> {
    pub request: &'a SetupRequest,
    pub rules: &'a ClusterRules,
    pub account_words: &'a HashMap<String, String>,
}

impl NamedLookup<'_> {
    /// Adds the clusters that it finds to `searches`.
    pub fn complete(&self, searches: &mut Searches, report: &mut Report) {
        let mut callers = EksCallers::default();
        for search in searches.values_mut() {
            let spellings =
                names::spellings(&search.account, &self.account_words[&search.account.id]);
            // Maps a cluster's name to the regions in which every role was denied.
            let mut denied = BTreeMap::<_, Vec<_>>::new();
            search
                .undescribed()
                .into_iter()
                .for_each(|(region, name)| denied.entry(name).or_default().push(region));
            let mut found = Vec::new();
            for name in self.rules.clusters_named_in(&spellings) {
                if !search.names.iter().any(|(_, listed)| listed.eq_ignore_ascii_case(name)) {
                    denied
                        .entry(name)
                        .or_insert_with(|| self.describe_by_name(search, name, &mut found, report));
                }
            }
            for (name, denied) in denied {
                let with_chain = |role| {
                    Some((
                        role,
                        self.rules.get(
                            &RuleSubject::new(&spellings, name, &Role::id(role).name),
                            rules::ROLE_ARN,
                        )?,
                    ))
                };
                let first = search.roles.iter().find_map(|it| with_chain(&it.role));
                if let Some((role, chain)) =
                    first.filter(|_| found.iter().all(|it: &Cluster| it.name != name))
                {
                    match self.describe_as_the_second_role(role, chain, name, &denied, &mut callers)
                    {
                        Ok(clusters) => found.extend(clusters),
                        Err(error) => report.fail_for(
                            "cannot look up",
                            format!("{name} of {}", role.account),
                            error,
                        ),
                    }
                }
            }
            search.clusters.extend(found);
        }
    }

    /// If no role may list the account's clusters, asks each region for the cluster `name`. Returns
    /// the regions in which that was denied too.
    fn describe_by_name(
        &self,
        search: &AccountSearch,
        name: &str,
        found: &mut Vec<Cluster>,
        report: &mut Report,
    ) -> Vec<&str> {
        let regions = self
            .request
            .regions
            .iter()
            .filter(|it| search.listed.is_empty() && !search.unavailable.contains(*it));
        let asked: Vec<_> = regions.clone().map(|region| (search, region.as_str(), name)).collect();
        let mut denied = Vec::new();
        for (region, answer) in regions.zip(describe_each(&asked)) {
            match answer {
                Ok(cluster) => found.extend(cluster),
                Err(error) if error.refusal() == Some(Refusal::Denied) => {
                    denied.push(region.as_str())
                }
                Err(error) => report.fail_for(
                    "cannot look up",
                    format!("{name} of {} in {region}", search.account),
                    error,
                ),
            }
        }
        denied
    }

    /// Assumes the roles of `chain`, but only if they may see more than the sign-in's role: where
    /// that was `denied`, or anywhere if they lead to another account.
    fn describe_as_the_second_role(
        &self,
        role: &Role,
        chain: &str,
        name: &str,
        denied: &[&str],
        callers: &mut EksCallers,
    ) -> Result<Vec<Cluster>> {
        let mut by_chain = BTreeMap::<_, Vec<_>>::new();
        for region in &self.request.regions {
            let chain = rules::fill_roles(chain, [&role.account.id, name, region]);
            let last = chain.rsplit(' ').next().and_then(Arn::parse);
            if denied.contains(&region.as_str())
                || last.is_some_and(|arn| arn.account != role.account.id)
            {
                by_chain.entry(chain).or_default().push(region.clone());
            }
        }
        let (mut scopes, mut failure) = (Vec::new(), None);
        for (chain, regions) in by_chain {
            let options = Options {
                sso_account_id: Some(role.account.id.clone()),
                sso_role_name: Some(role.name.clone()),
                role_arns: chain.split(' ').map(Into::into).collect(),
                forward_session_name: true,
                region: Some(self.request.portal.region.clone()),
                ..self.request.caller.options().clone()
            };
            match callers.get(&self.request.caller.with_options(options)) {
                Ok((caller, _)) => scopes.push(SearchScope {
                    regions,
                    ..SearchScope::in_region(caller, "", Some(name))
                }),
                Err(error) => failure = Some(error),
            }
        }
        let mut found = Vec::new();
        for mut findings in search(&scopes, Progress::Shown) {
            failure = findings.failed.pop().map(|it| it.error).or(failure);
            found.extend(findings.clusters());
        }
        // A role with `{region}` in its name need not exist in every region.
        failure.filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }
}
