//! Makes a kubeconfig match what the sources want: removes, renames, updates and adds contexts.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::claims::Claims;
use super::context_plan::{self, ContextPlan};
use super::context_writer::{ContextWriter, Target};
use super::existing::{ACCOUNT_NAME, ENDPOINT, ONLY_BY_NAME, Owner};
use super::opinion::Reason;
use super::record::{self, Values};
use super::summary::{Difference, WrittenContext};
use super::wanted::{Route, Wish};
use super::{context_names, migration, user};
use crate::clusters::report::Report;
use crate::clusters::tunnels;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Draft, entry_name};
use crate::system::Env;

pub struct Convergence<'a> {
    pub claims: &'a Claims<'a>,
    pub own: &'a OwnCommand,
    pub typed_keys: Vec<&'static str>,
    pub env: &'a Env,
}

impl Convergence<'_> {
    /// Edits `draft`, and returns what has changed.
    pub fn apply(&self, draft: &mut Draft<'_>, report: &mut Report) -> Difference {
        let mut difference = Difference::default();
        let (mut plans, untouched) = context_plan::for_all(self.claims, draft, self.env, report);
        let mut writer = ContextWriter::new(draft, self.typed_keys.clone());
        let restored = migration::entries::take_over(self.claims, &mut plans, &mut writer, report);
        let entry_of = |plan: &ContextPlan| {
            Some(
                writer.draft.fields("context", plan.access.context_name.as_deref()?)["cluster"]
                    .as_str()?
                    .to_owned(),
            )
        };
        let earlier_clusters: BTreeSet<_> = plans
            .iter()
            .flat_map(|it| entry_of(it).into_iter().chain([it.access.cluster_arn.clone()]))
            .collect();
        let users_routes = self.users_routes(&plans, &writer);

        // Removal comes first, because it may free a name for a new context.
        let removed_users = self.remove_unwanted(&mut plans, writer.draft, &mut difference);
        let names = context_names::choose(
            self.claims,
            &plans,
            &untouched,
            writer.draft,
            &mut difference,
            report,
        );
        let mut sources_by_cluster = HashMap::<_, BTreeSet<_>>::new();
        for (access, claim) in plans
            .iter()
            .map(|it| (&it.access, &it.claim))
            .chain(untouched.iter().map(|(access, claim)| (access, claim)))
        {
            sources_by_cluster
                .entry(&access.cluster_arn)
                .or_default()
                .extend(claim.sources.iter().copied());
            let arn = entry_name::arn(&access.cluster_arn).filter(|_| claim.unwanted.is_none());
            difference.wanted_clusters.extend(
                arn.map(|arn| {
                    (access.role.account.clone(), (arn.name().into(), arn.region.into()))
                }),
            );
        }
        let mut shared_entries = HashSet::new();
        for (plan, (name, is_newly_named)) in
            plans.iter().zip(names).filter_map(|(plan, name)| Some((plan, name?)))
        {
            let ContextPlan { access, claim, role, cluster, .. } = plan;
            let sources_of_cluster =
                Vec::from_iter(sources_by_cluster[&cluster.arn].iter().copied());
            if shared_entries.insert(&cluster.arn) {
                let is_up_to_date = restored.contains(&cluster.arn) || !plan.is_described;
                writer.write_shared_entry(
                    cluster,
                    is_up_to_date,
                    self.claims.ids(&sources_of_cluster),
                    report,
                );
            }
            let wish = Wish {
                role,
                cluster,
                subject: &plan.subject(),
                sources: &claim.sources,
                sources_of_cluster: &sources_of_cluster,
            };
            let wanted = wish.wanted(self.claims, self.own);
            wanted.conflicts.iter().for_each(|it| {
                difference.conflicts.entry(it.clone()).or_default().push(name.clone())
            });
            // A tunnel from `kubeconfig add` serves a new context only if the team has no route.
            let users_route = users_routes
                .get(&cluster.arn)
                .filter(|(_, overrides)| *overrides || wanted.route.entry == cluster.arn);
            let target = Target {
                access,
                cluster,
                name: &name,
                is_newly_named,
                sources: self.claims.ids(&claim.sources),
                sources_of_cluster: self.claims.ids(&sources_of_cluster),
                facts: self.facts(plan),
                users_route: users_route.map(|(route, _)| route),
            };
            let (changes, new_tunnel) = writer.write(&target, wanted, report);
            let entry =
                writer.draft.fields("context", &name)["cluster"].as_str().unwrap_or_default();
            difference.written.push(WrittenContext {
                is_new: access.context_name.is_none(),
                is_wanted: claim.unwanted.is_none() && plan.is_described,
                is_direct: !writer.draft.has_proxy_or_tunnel(entry, cluster.endpoint.as_deref()),
                usual_name: context_names::candidates(self.claims, plan).next().unwrap_or_default(),
                place: format!("{}/{}", plan.account_word, cluster.name),
                new_tunnel: new_tunnel.and_then(|options| tunnels::command_line(&options, cluster)),
                sources: claim.sources.clone(),
                role: role.clone(),
                cluster: cluster.clone(),
                name,
                changes,
            });
        }
        writer.remove_unused(&removed_users, &earlier_clusters);
        difference
    }

    /// Returns the route that the user has set up for each cluster, and whether it overrides the
    /// team's. It does if the user changed one of `setup`'s own contexts.
    fn users_routes(
        &self,
        plans: &[ContextPlan],
        writer: &ContextWriter<'_, '_>,
    ) -> HashMap<String, (Route, bool)> {
        let mut routes = HashMap::new();
        for ContextPlan { access, .. } in plans {
            let (arn, draft) = (&access.cluster_arn, &writer.draft);
            let entry = entry_name::routed(entry_name::TUNNEL, None, arn);
            // Another file in KUBECONFIG may be untrusted, so no command is copied from there.
            let is_in_our_file = |name: &str| {
                draft.config.user(name).is_some_and(|it| it.origin.file == draft.home())
            };
            match writer.users_route(access).filter(|_| is_in_our_file(&access.user_name())) {
                Some(route) if [arn, &entry].contains(&&route.entry) => {
                    drop(routes.insert(arn.clone(), (route, true)))
                }
                _ if routes.contains_key(arn) => {}
                _ => {
                    let contexts = [entry.clone(), arn.clone()]
                        .map(|name| writer.planner.contexts_of(&name))
                        .into_iter()
                        .flatten();
                    let mut others = contexts.map(|it| it.user).filter(|it| {
                        user::parse_name(&it.name).is_none() && is_in_our_file(&it.name)
                    });
                    let tunnel = others.find_map(|it| {
                        it.tunnel().filter(|it| Some(it.port) == draft.local_port_of(&entry))
                    });
                    routes.extend(tunnel.map(|it| {
                        (
                            arn.clone(),
                            (Route { entry, tunnel: Some(it.line.as_str().into()) }, false),
                        )
                    }));
                }
            }
        }
        routes
    }

    /// Removes the contexts that no source wants, or notes that they are kept. Returns the names of
    /// the kubeconfig users to remove once nothing refers to them.
    fn remove_unwanted(
        &self,
        plans: &mut Vec<ContextPlan>,
        draft: &mut Draft<'_>,
        difference: &mut Difference,
    ) -> Vec<String> {
        let (mut contexts, mut users) = (Vec::new(), Vec::new());
        for ContextPlan { access, claim, .. } in plans.iter() {
            let Some(reason) = claim.unwanted else { continue };
            match &access.context_name {
                Some(name) if access.is_removable(draft) => {
                    difference.unwanted.entry(reason).or_default().push(name.clone());
                    contexts
                        .extend(draft.config.context(name).filter(|_| self.claims.removes(claim)));
                }
                Some(name) if reason == Reason::Removed => _ = difference.left.insert(name.clone()),
                _ => {}
            }
            if self.claims.removes(claim) && !matches!(access.user, Owner::User) {
                difference
                    .aws_config_files
                    .extend(user::values(draft, &access.user_name()).remove(user::AWS_CONFIG_FILE));
                users.push(access.user_name());
            }
        }
        draft.remove_only_contexts(&contexts);
        // A context that is only kept is still brought up to date, if AWS knows its cluster.
        plans.retain(|it| {
            it.claim.unwanted.is_none()
                || !self.claims.removes(&it.claim)
                    && it.is_described
                    && it.access.context_name.is_some()
        });
        users
    }

    fn facts(&self, ContextPlan { access, role, cluster, .. }: &ContextPlan) -> Values {
        let pair = (access.role.clone(), access.cluster_arn.clone());
        let is_listed = self.claims.surveys().filter_map(|it| it.pairs.get(&pair).copied()).max();
        let is_only_by_name =
            is_listed.map_or(access.facts.contains_key(ONLY_BY_NAME), |is_listed| !is_listed);
        record::values([
            (ACCOUNT_NAME, Some(&*role.account.name)),
            (ENDPOINT, cluster.endpoint.as_deref()),
            (ONLY_BY_NAME, is_only_by_name.then_some(user::ON)),
        ])
    }
}
