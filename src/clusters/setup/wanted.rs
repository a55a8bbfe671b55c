//! Works out the values that a context's sources want, with no regard to what is there now. Where
//! two sources disagree, the later one wins.

use super::claims::{Claimant, Claims};
use super::portal::Role;
use super::record::{self, Values};
use super::rules::{self, ClusterRule, RuleSubject};
use super::user;
use crate::auth::identity::SHARED_FILES;
use crate::clusters::eks::Cluster;
use crate::kubeconfig::entry_name;
use crate::kubeconfig::program::OwnCommand;

/// One role and cluster, and the sources that want a context for them.
pub struct Wish<'a> {
    pub role: &'a Role,
    pub cluster: &'a Cluster,
    pub subject: &'a RuleSubject,
    pub sources: &'a [usize],
    /// The sources that want the cluster as any role. The route to a cluster comes from all of
    /// them, because its contexts share that route.
    pub sources_of_cluster: &'a [usize],
}

pub struct Wanted {
    /// The values of the kubeconfig user, without its tunnel.
    pub user: Values,
    pub namespace: Option<String>,
    pub route: Route,
    /// The `proxy-url` and `tls-server-name` of the route's cluster entry.
    pub cluster: Values,
    /// A sentence for each setting on which two sources disagree.
    pub conflicts: Vec<String>,
}

/// How a context reaches its cluster. The two parts only work together, so they change together.
#[derive(Clone, PartialEq)]
pub struct Route {
    pub entry: String,
    pub tunnel: Option<String>,
}

struct Judge<'a> {
    claims: &'a Claims<'a>,
    wish: &'a Wish<'a>,
    conflicts: Vec<String>,
}

impl Wish<'_> {
    pub fn wanted(&self, claims: &Claims<'_>, own: &OwnCommand) -> Wanted {
        let Self { role, cluster, .. } = *self;
        let mut judge = Judge { claims, wish: self, conflicts: Vec::new() };
        let is_absolute = self.sources.iter().any(|&at| claims.sources[at].choices.absolute);
        let cluster_key =
            if cluster.outpost_id.is_some() { user::CLUSTER_ID } else { user::CLUSTER_NAME };
        let chain =
            judge.rule(rules::ROLE_ARN, self.sources).and_then(|rule| rule.get(rules::ROLE_ARN));
        let chain = chain.map(|chain| {
            rules::fill_roles(chain, [&role.account.id, &cluster.name, &cluster.region])
        });
        let mut user = record::values([
            (user::COMMAND, Some(own.spelled(is_absolute))),
            (cluster_key, Some(cluster.signed_name())),
            (user::REGION, Some(&*cluster.region)),
            (user::ACCOUNT, Some(&*role.account.id)),
            (user::ROLE, Some(&*role.name)),
            (user::ROLE_ARN, chain.as_deref()),
            (user::FORWARD_SESSION_NAME, chain.as_ref().map(|_| user::ON)),
        ]);
        user.extend(judge.settings_of_sources());
        let namespace =
            judge.rule(rules::NAMESPACE, self.sources).and_then(|rule| rule.get(rules::NAMESPACE));

        let way = judge.rule(rules::TUNNEL, self.sources_of_cluster);
        let tls = judge.rule(rules::TLS_SERVER_NAME, self.sources_of_cluster);
        let [tunnel, proxy] = [rules::TUNNEL, rules::PROXY_URL].map(|key| way?.get(key));
        let kind = tunnel
            .map(|_| entry_name::TUNNEL)
            .or(proxy.map(|_| entry_name::PROXY))
            .or(tls.map(|_| entry_name::TLS));
        let only_role =
            way.into_iter().chain(tls).any(ClusterRule::is_limited_to_roles).then_some(&*role.name);
        let entry = kind
            .map_or(cluster.arn.clone(), |kind| entry_name::routed(kind, only_role, &cluster.arn));
        Wanted {
            user,
            namespace: namespace.map(Into::into),
            route: Route { entry, tunnel: tunnel.map(Into::into) },
            cluster: record::values([
                (rules::PROXY_URL, proxy),
                (rules::TLS_SERVER_NAME, tls.and_then(|it| it.get(rules::TLS_SERVER_NAME))),
            ]),
            conflicts: judge.conflicts,
        }
    }
}

impl<'a> Judge<'a> {
    /// Returns the rule that decides `key` among `sources`.
    fn rule(&mut self, key: &str, sources: &[usize]) -> Option<&'a ClusterRule> {
        let subject = self.wish.subject;
        let keys = if key == rules::TUNNEL { &rules::ROUTE_KEYS[..] } else { &[key] };
        let is_same =
            |a: &&ClusterRule, b: &&ClusterRule| keys.iter().all(|key| a.get(key) == b.get(key));
        self.later_wins(&keys.join(" or "), sources, |it| it.rules.deciding(subject, key), is_same)
    }

    /// Returns the values that a source gives to all its entries.
    fn settings_of_sources(&mut self) -> Values {
        let sources = self.wish.sources;
        let sign_in = |it: &'a Claimant<'a>| {
            Some((
                it.source.session.as_deref()?,
                &*it.source.start_url,
                it.source.sso_region.as_deref()?,
            ))
        };
        let sign_in = self.later_wins("sign-in", sources, sign_in, PartialEq::eq);
        let mut values = sign_in.map_or_else(Values::new, |(session, start_url, region)| {
            record::values([
                (user::SSO_SESSION, Some(session)),
                (user::START_URL, Some(start_url)),
                (user::SSO_REGION, Some(region)),
            ])
        });
        for key in [user::SIGN_IN, user::CA_BUNDLE, user::CACHE_DIR, user::KEYRING]
            .into_iter()
            .chain(SHARED_FILES)
        {
            let of_source = |Claimant { choices, source, .. }: &'a Claimant<'a>| {
                let value = match key {
                    user::SIGN_IN => choices.sign_in.as_deref(),
                    user::CA_BUNDLE => choices.ca_bundle.as_deref(),
                    user::CACHE_DIR => choices.cache_dir.as_deref(),
                    user::KEYRING => (choices.keyring == Some(true)).then_some(user::ON),
                    _ => source
                        .aws_files
                        .iter()
                        .find(|(name, _)| name == key)
                        .map(|(_, value)| &**value),
                };
                value.filter(|value| !value.is_empty())
            };
            record::set(&mut values, key, self.later_wins(key, sources, of_source, PartialEq::eq));
        }
        values
    }

    fn later_wins<T>(
        &mut self,
        what: &str,
        sources: &[usize],
        value: impl Fn(&'a Claimant<'a>) -> Option<T>,
        is_same: impl Fn(&T, &T) -> bool,
    ) -> Option<T> {
        let claimants = sources.iter().map(|&at| &self.claims.sources[at]);
        let mut given = claimants.filter_map(|it| Some((it.source.id(), value(it)?))).rev();
        let (winner, value) = given.next()?;
        for (loser, _) in given.filter(|(_, other)| !is_same(other, &value)) {
            self.conflicts.push(format!(
                "{loser} and {winner} disagree about the {what}, and the later, {winner}, wins"
            ));
        }
        Some(value)
    }
}
