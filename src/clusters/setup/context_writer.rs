//! Writes the entries of one context: changes each value that is still `setup`'s, and renews the
//! records.

use std::collections::{BTreeSet, HashMap};

use super::existing::{Access, CONTEXT_KEYS, Owner};
use super::record::{self, Change, NAME, Record, Recorded, Values};
use super::rules::{PROXY_URL, TLS_SERVER_NAME};
use super::user;
use super::wanted::{Route, Wanted};
use crate::clusters::eks::Cluster;
use crate::clusters::report::Report;
use crate::clusters::tunnels::{self, TunnelPlanner};
use crate::kubeconfig::program::is_path;
use crate::kubeconfig::{Address, Draft, entry_name};
use crate::system::address::host_of;
use crate::tunnel::{TunnelLine, TunnelOptions, port};

const CLUSTER_KEYS: [&str; 3] = ["server", PROXY_URL, TLS_SERVER_NAME];

pub struct ContextWriter<'d, 'a> {
    pub draft: &'d mut Draft<'a>,
    pub planner: TunnelPlanner<'a>,
    /// The options that were typed for this run. They replace even a value of the user's.
    typed_keys: Vec<&'static str>,
    /// The changes to each cluster entry that has been written, which all its contexts report.
    cluster_changes: HashMap<String, Vec<Change>>,
}

/// What is to be written for one role and cluster.
pub struct Target<'t> {
    pub access: &'t Access,
    pub cluster: &'t Cluster,
    /// The context's name, after any renaming.
    pub name: &'t str,
    /// Whether `setup` chose that name in this run.
    pub is_newly_named: bool,
    pub sources: Vec<String>,
    pub sources_of_cluster: Vec<String>,
    pub facts: Values,
    /// The route that the user has set up for the cluster's other contexts, for a new one to follow.
    pub users_route: Option<&'t Route>,
}

impl<'d, 'a> ContextWriter<'d, 'a> {
    pub fn new(draft: &'d mut Draft<'a>, typed_keys: Vec<&'static str>) -> Self {
        Self {
            planner: TunnelPlanner::new(draft.config),
            draft,
            typed_keys,
            cluster_changes: HashMap::new(),
        }
    }

    /// Returns the route of an existing context if the user has changed it.
    pub fn users_route(&self, access: &Access) -> Option<Route> {
        let (Owner::Setup(context), Owner::Setup(user)) = (&access.context, &access.user) else {
            return None;
        };
        let entry =
            self.draft.fields("context", access.context_name.as_deref()?)["cluster"].as_str();
        let tunnel = user::values(self.draft, &access.user_name()).remove(user::TUNNEL);
        let is_changed =
            entry != context.get("cluster") || tunnel.as_deref() != user.get(user::TUNNEL);
        is_changed.then(|| Route { entry: entry.unwrap_or_default().into(), tunnel })
    }

    /// Writes the entry that is named by the cluster's ARN. One that `setup` did not create gets
    /// only the corrections that `sync` would make, and no record.
    pub fn write_shared_entry(
        &mut self,
        cluster: &Cluster,
        is_up_to_date: bool,
        sources: Vec<String>,
        report: &mut Report,
    ) {
        let arn = &cluster.arn;
        let (record, address) = match (
            self.draft.config.cluster(arn),
            Recorded::of_entry(self.draft, "cluster", arn),
        ) {
            (None, _) => (Some(Record::new(Values::new())), cluster.address()),
            (Some(_), Recorded::Unreadable) => {
                return report.warn(record::unreadable_warning("cluster", arn));
            }
            (Some(_), recorded) if is_up_to_date => (recorded.valid(), Address::default()),
            (Some(entry), recorded) => (recorded.valid(), cluster.address().corrections_for(entry)),
        };
        let changes = self.correct(arn, &address);
        self.cluster_changes.insert(arn.clone(), changes);
        if let Some(record) = record {
            let values = record::values([("server", cluster.endpoint.as_deref())]);
            Record { sources, values, ..record }.write_to(self.draft, "cluster", arn);
        }
    }

    /// Returns the values that have changed, and the user's tunnel if it is new or has changed.
    pub fn write(
        &mut self,
        target: &Target<'_>,
        mut wanted: Wanted,
        report: &mut Report,
    ) -> (Vec<Change>, Option<TunnelOptions>) {
        let Target { access, cluster, name, .. } = *target;
        let user_name = access.user_name();
        // A route that the user has put in the shared entry overrides the team's.
        if self.draft.has_proxy_or_tunnel(&cluster.arn, cluster.endpoint.as_deref()) {
            wanted.route = Route { entry: cluster.arn.clone(), tunnel: None };
        }
        let present = record::fields(self.draft, "context", name, &CONTEXT_KEYS);
        let of_user = user::values(self.draft, &user_name);
        let present_route = Route {
            entry: present.get("cluster").cloned().unwrap_or_default(),
            tunnel: of_user.get(user::TUNNEL).cloned(),
        };
        let route = match (&access.context, &access.user) {
            (Owner::Nobody, Owner::User) => Route { entry: cluster.arn.clone(), tunnel: None },
            (Owner::Nobody, _) => target.users_route.unwrap_or(&wanted.route).clone(),
            (Owner::Setup(_), Owner::Nobody) => wanted.route.clone(),
            (Owner::Setup(_), Owner::Setup(_)) if self.is_route_ours(target, &present_route) => {
                wanted.route.clone()
            }
            _ => present_route.clone(),
        };
        let is_route_wanted = route == wanted.route;
        let mut changes = self.write_routed_entry(
            &route.entry,
            is_route_wanted.then_some(&wanted),
            target,
            report,
        );

        // A route of the user's is kept out of the records, so that it stays the user's.
        let mut of_context = record::values([
            ("user", Some(&*user_name)),
            ("namespace", wanted.namespace.as_deref()),
        ]);
        of_context.insert("cluster".into(), wanted.route.entry.clone());
        record::set(&mut wanted.user, user::TUNNEL, wanted.route.tunnel.as_deref());
        let mut new_tunnel = None;
        if !matches!(access.user, Owner::User) {
            let before = self.draft.tunnel_of(&user_name);
            changes.extend(self.write_user(target, of_user, &wanted.user, &route, is_route_wanted));
            new_tunnel =
                self.draft.tunnel_of(&user_name).filter(|now| Some(now) != before.as_ref());
        }
        let mut record = match &access.context {
            Owner::Setup(record) => record.clone(),
            Owner::Nobody => {
                self.draft.set_context(name, &route.entry, &user_name, wanted.namespace.as_deref());
                Record::new(of_context.clone())
            }
            Owner::EarlierRelease | Owner::User => return (changes, new_tunnel),
        };
        if matches!(access.context, Owner::Setup(_)) {
            let recorded_name = record.values.remove(NAME);
            for change in
                merge_with_route(&mut record, present, of_context, "cluster", is_route_wanted, &[])
            {
                self.draft.set_field("context", name, &change.key, change.new.as_deref());
                changes.push(change);
            }
            record::set(&mut record.values, NAME, recorded_name.as_deref());
        }
        record.values.extend(target.is_newly_named.then(|| (NAME.into(), name.into())));
        Record { sources: target.sources.clone(), ..record }.write_to(self.draft, "context", name);
        (changes, new_tunnel)
    }

    /// Whether the context still has the route that `setup` gave it, with nothing added by hand to
    /// that route's own cluster entry, such as a proxy's password.
    fn is_route_ours(&self, target: &Target<'_>, present: &Route) -> bool {
        let (Owner::Setup(context), Owner::Setup(user)) =
            (&target.access.context, &target.access.user)
        else {
            return false;
        };
        let proxy =
            record::fields(self.draft, "cluster", &present.entry, &[PROXY_URL]).remove(PROXY_URL);
        let has_edited_proxy = present.entry != target.cluster.arn
            && Recorded::of_entry(self.draft, "cluster", &present.entry)
                .valid()
                .is_some_and(|it| it.get(PROXY_URL) != proxy.as_deref());
        context.get("cluster") == Some(&present.entry)
            && user.get(user::TUNNEL) == present.tunnel.as_deref()
            && !has_edited_proxy
    }

    /// Brings the cluster entry `name` up to date, and gives it the `wanted` values if there are any.
    fn write_routed_entry(
        &mut self,
        name: &str,
        wanted: Option<&Wanted>,
        target: &Target<'_>,
        report: &mut Report,
    ) -> Vec<Change> {
        let cluster = target.cluster;
        if let Some(changes) = self.cluster_changes.get(name) {
            return changes.clone();
        }
        let is_new = !self.draft.has_cluster(name);
        let recorded = Recorded::of_entry(self.draft, "cluster", name);
        if matches!(recorded, Recorded::Unreadable) {
            report.warn(record::unreadable_warning("cluster", name));
        }
        if entry_name::shared(name) != cluster.arn
            || is_new && wanted.is_none()
            || matches!(recorded, Recorded::Unreadable)
        {
            return Vec::new();
        }
        let address = match self.draft.config.cluster(name) {
            Some(entry) => cluster.address().corrections_for(entry),
            None => cluster.address(),
        };
        // An entry that leads into a tunnel keeps its port, wherever the user has moved that.
        let local_port =
            self.draft.local_port_of(name).filter(|_| name.starts_with(entry_name::TUNNEL));
        let server = address.server.clone().filter(|_| local_port.is_none());
        let mut changes = self.correct(name, &Address { server, ..address });
        let Some(wanted) = wanted else { return changes };

        let mut values = wanted.cluster.clone();
        let endpoint = cluster.endpoint.clone().unwrap_or_default();
        if wanted.route.tunnel.is_some() {
            let port = local_port.unwrap_or_else(|| self.planner.ports.choose(name, &cluster.arn));
            values.insert("server".into(), format!("https://{}", port::address(port)));
            values.entry(TLS_SERVER_NAME.into()).or_insert_with(|| host_of(&endpoint));
        }
        values.entry("server".into()).or_insert(endpoint);
        let present = record::fields(self.draft, "cluster", name, &CLUSTER_KEYS);
        if let Some(mut record) = recorded.valid().or(is_new.then(|| Record::new(present.clone())))
        {
            for change in record.merge(&present, &values, &[]) {
                self.draft.set_field("cluster", name, &change.key, change.new.as_deref());
                changes.extend((!is_new || change.key != "server").then_some(change));
            }
            Record { sources: target.sources_of_cluster.clone(), ..record }
                .write_to(self.draft, "cluster", name);
        }
        self.cluster_changes.insert(name.into(), changes.clone());
        changes
    }

    /// Writes `address` to a cluster entry. Returns the changes, unless the entry is new.
    fn correct(&mut self, name: &str, address: &Address) -> Vec<Change> {
        let is_new = !self.draft.has_cluster(name);
        if address.parts().is_empty() || !self.draft.set_address(name, address) || is_new {
            return Vec::new();
        }
        address
            .parts()
            .into_iter()
            .map(|part| Change { key: part.into(), old: None, new: None })
            .collect()
    }

    fn write_user(
        &mut self,
        target: &Target<'_>,
        present: Values,
        wanted: &Values,
        route: &Route,
        is_route_wanted: bool,
    ) -> Vec<Change> {
        let (name, mut wanted) = (target.access.user_name(), wanted.clone());
        let (record, changes) = match &target.access.user {
            Owner::Setup(record) => {
                let mut record = record.clone();
                // A source that an earlier release saved does not know its sign-in until it runs.
                if !wanted.contains_key(user::SSO_SESSION) {
                    let keys = [user::SSO_SESSION, user::START_URL, user::SSO_REGION];
                    wanted.extend(record::values(keys.map(|key| (key, record.get(key)))));
                }
                let exec = self.draft.config.user(&name).and_then(|user| user.exec.as_ref());
                let has_moved =
                    exec.is_some_and(|exec| is_path(&exec.command) && !exec.program.exists());
                let forced: Vec<_> = self
                    .typed_keys
                    .iter()
                    .copied()
                    .chain(has_moved.then_some(user::COMMAND))
                    .collect();
                let changes = merge_with_route(
                    &mut record,
                    present,
                    wanted.clone(),
                    user::TUNNEL,
                    is_route_wanted,
                    &forced,
                );
                changes
                    .iter()
                    .filter(|it| it.key != user::TUNNEL)
                    .for_each(|change| user::apply(self.draft, &name, change));
                (record, changes)
            }
            _ => {
                self.draft.edit_entry("user", &name, |user| user::exec_of(&wanted).write_to(user));
                (Record::new(wanted.clone()), Vec::new())
            }
        };
        let line = route.tunnel.as_deref().and_then(|line| TunnelLine::parse(line).ok());
        let tunnel = line
            .zip(self.draft.local_port_of(&route.entry))
            .map(|(line, port)| tunnels::options_for(line, port, target.cluster));
        // A tunnel of the user's that cannot be made sense of is left as it is.
        if tunnel.is_some() == route.tunnel.is_some() {
            self.draft.set_tunnel(&name, tunnel.as_ref());
        }
        if !changes.is_empty() {
            let tunnel = tunnel.iter().flat_map(TunnelOptions::to_arguments);
            user::restore_order(
                self.draft,
                &name,
                user::exec_of(&wanted).args.into_iter().chain(tunnel).collect(),
            );
        }
        Record { sources: target.sources.clone(), facts: target.facts.clone(), ..record }
            .write_to(self.draft, "user", &name);
        changes
    }

    /// Removes each of these entries that `setup` wrote and that nothing refers to any more.
    pub fn remove_unused(&mut self, users: &[String], clusters: &BTreeSet<String>) {
        let is_ours =
            |name: &&String| Recorded::of_entry(self.draft, "cluster", name).valid().is_some();
        let clusters: Vec<_> = clusters.iter().filter(is_ours).map(String::as_str).collect();
        self.draft.remove_unused(users.iter().map(String::as_str), clusters.into_iter());
    }
}

/// Like [`Record::merge`], where `route_key` is one half of the route. The route has been decided as
/// a whole, so that key either gets the wanted value or is not touched.
fn merge_with_route(
    record: &mut Record,
    present: Values,
    wanted: Values,
    route_key: &str,
    is_route_wanted: bool,
    forced: &[&str],
) -> Vec<Change> {
    if is_route_wanted {
        return record.merge(&present, &wanted, &[forced, &[route_key]].concat());
    }
    let recorded = record.get(route_key).map(String::from);
    let mut changes = record.merge(&present, &wanted, forced);
    changes.retain(|change| change.key != route_key);
    record::set(&mut record.values, route_key, recorded.as_deref());
    changes
}
