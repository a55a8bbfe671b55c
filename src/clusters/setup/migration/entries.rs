//! Takes over the kubeconfig entries that an earlier release wrote.

use std::collections::{BTreeMap, HashSet};

use super::runs::{Applied, ReleasedRuns};
use crate::clusters::alias::Alias;
use crate::clusters::eks::Cluster;
use crate::clusters::report::Report;
use crate::clusters::setup::existing::{Access, CONTEXT_KEYS};
use crate::clusters::setup::names::{NameParts, PLACEHOLDERS};
use crate::clusters::setup::record::{self, NAME, Record, Recorded};
use crate::clusters::setup::rules::{self, ClusterRules, RuleSubject};
use crate::clusters::setup::source::Source;
use crate::clusters::setup::{
    claims::Claims, context_plan::ContextPlan, context_writer::ContextWriter, existing::Owner, user,
};
use crate::clusters::tunnels::{TunnelChoice, TunnelPlanner};
use crate::kubeconfig::{Draft, entry_name};
use crate::system::address::host_of;

/// Gives each entry in `plans` its record. Returns the ARNs of the shared cluster entries that got
/// their own address back.
pub fn take_over(
    claims: &Claims<'_>,
    plans: &mut [ContextPlan],
    writer: &mut ContextWriter<'_, '_>,
    report: &mut Report,
) -> HashSet<String> {
    let no_source = Default::default();
    let writer_of = |plan: &ContextPlan| {
        let owner =
            claims.owners(&[], &plan.access.start_url).pop().map(|at| claims.sources[at].source);
        matches!(plan.access.user, Owner::EarlierRelease).then(|| owner.unwrap_or(&no_source))
    };
    let mut clusters = BTreeMap::new();
    for plan in plans.iter().filter(|it| it.is_described || claims.removes(&it.claim)) {
        let (_, runs) = clusters.entry(&plan.access.cluster_arn).or_insert((plan, None));
        *runs = runs.or(writer_of(plan).map(|source| &source.released));
    }
    let mut restored = HashSet::new();
    for (arn, (plan, runs)) in
        clusters.into_iter().filter(|(_, (plan, runs))| plan.is_described || runs.is_some())
    {
        if restore_shared_entry(&plan.cluster, runs, &mut writer.planner, writer.draft, report) {
            restored.insert(arn.clone());
        }
    }
    for plan in plans.iter_mut().filter(|it| it.is_described) {
        if let Some(source) = writer_of(plan) {
            let (user, context) =
                records_of(&plan.access, source, plan.name_parts(), &plan.subject(), writer.draft);
            plan.access.user = Owner::Setup(user);
            if let Some((name, record)) = context {
                (plan.access.context_name, plan.access.context) =
                    (Some(name), Owner::Setup(record));
            }
        }
    }
    restored
}

/// Moves a tunnel out of the cluster entry that is shared with the AWS CLI, and removes a team's
/// proxy from it. `runs` is given if `setup` wrote contexts for the cluster. Returns whether the
/// entry was rewritten with the cluster's own address.
fn restore_shared_entry(
    cluster: &Cluster,
    runs: Option<&ReleasedRuns>,
    planner: &mut TunnelPlanner<'_>,
    draft: &mut Draft<'_>,
    report: &mut Report,
) -> bool {
    let (arn, is_the_teams) =
        (&cluster.arn, |key: &str, value: &str| runs.is_some_and(|it| it.has_set(key, value)));
    let tunnel = planner
        .port_of(arn)
        .and_then(|port| planner.plan(arn, cluster, &TunnelChoice::Move(port)).ok()?);
    if let Some(tunnel) = &tunnel {
        tunnel.write(draft, report, None);
        let entry = entry_name::routed(entry_name::TUNNEL, None, arn);
        let mut values =
            record::fields(draft, "cluster", &entry, &["server", rules::TLS_SERVER_NAME]);
        if values
            .get(rules::TLS_SERVER_NAME)
            .is_some_and(|name| !is_the_teams(rules::TLS_SERVER_NAME, name))
        {
            values.insert(
                rules::TLS_SERVER_NAME.into(),
                host_of(cluster.endpoint.as_deref().unwrap_or_default()),
            );
        }
        Record::new(values).write_to(draft, "cluster", &entry);
        report.say(format!("Moved the tunnel to {} into the cluster entry {entry}.", cluster.name));
    }
    for (key, value) in
        record::fields(draft, "cluster", arn, &[rules::PROXY_URL, rules::TLS_SERVER_NAME])
    {
        if is_the_teams(&key, &value) {
            draft.set_field("cluster", arn, &key, None);
        }
    }
    let is_only_for_setup =
        planner.contexts_of(arn).iter().all(|it| user::parse_name(&it.user.name).is_some());
    if runs.is_some()
        && is_only_for_setup
        && draft.has_cluster(arn)
        && matches!(Recorded::of_entry(draft, "cluster", arn), Recorded::Nothing)
    {
        Record::new(record::fields(draft, "cluster", arn, &["server"]))
            .write_to(draft, "cluster", arn);
    }
    tunnel.is_some()
}

/// Returns the record that the kubeconfig user would have had, and the name and the record of its
/// context. `source` is the one that wrote them.
fn records_of(
    access: &Access,
    source: &Source,
    parts: NameParts<'_>,
    subject: &RuleSubject,
    draft: &Draft<'_>,
) -> (Record, Option<(String, Record)>) {
    const NOTHING: &[Applied] = &[Applied { alias: None, clusters: Vec::new() }];
    let applied = Some(&source.released.applied[..]).filter(|it| !it.is_empty()).unwrap_or(NOTHING);
    // A value that no run's rules explain is the user's, so the last run's is recorded instead.
    let last_written = |key: &str, present: Option<&String>| {
        let written: Vec<_> = applied
            .iter()
            .map(|it| ClusterRules::new(&it.clusters).get(subject, key).map(String::from))
            .collect();
        if written.contains(&present.cloned()) {
            present.cloned()
        } else {
            written.last().cloned().flatten()
        }
    };
    let name = access.user_name();
    let mut of_user = user::values(draft, &name);
    let tunnel = last_written(rules::TUNNEL, of_user.get(user::TUNNEL));
    // The other settings are the user's unless they are what the source wants, which a merge sees.
    of_user.retain(|key, _| {
        key.starts_with("--sso-") || key.starts_with("--cluster-") || key == user::REGION
    });
    record::set(&mut of_user, user::TUNNEL, tunnel.as_deref());
    let of_user = Record::new(of_user);

    let alias = |it: &Applied| {
        Alias::parse(it.alias.clone().filter(|it| !it.is_empty())?, PLACEHOLDERS).ok()
    };
    let names: Vec<_> =
        applied.iter().flat_map(|it| parts.names(alias(it).as_ref()).take(4)).collect();
    // The user may have pointed the context at another kubeconfig user.
    let is_for_the_cluster = |name: &&String| {
        draft
            .config
            .context(name)
            .is_some_and(|it| it.cluster.as_ref() == Some(&access.cluster_arn))
    };
    let Some(context) =
        access.context_name.as_ref().or(names.first().filter(is_for_the_cluster)).cloned()
    else {
        return (of_user, None);
    };
    let mut values = record::fields(draft, "context", &context, &CONTEXT_KEYS);
    let namespace = last_written(rules::NAMESPACE, values.get(rules::NAMESPACE));
    record::set(&mut values, rules::NAMESPACE, namespace.as_deref());
    values.insert("user".into(), name);
    if values.get("cluster").is_none_or(|it| entry_name::shared(it) != access.cluster_arn) {
        values.insert("cluster".into(), access.cluster_arn.clone());
    }
    record::set(
        &mut values,
        NAME,
        names.iter().find(|it| **it == context).or(names.first()).map(String::as_str),
    );
    (of_user, Some((context, Record::new(values))))
}
