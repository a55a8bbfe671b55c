//! Finds the entries that earlier runs of `setup` wrote in a kubeconfig, and tells which of them the
//! user has made their own.

use std::collections::{BTreeMap, HashMap};

use super::migration::sign_ins::ReleasedSignIns;
use super::portal::RoleId;
use super::record::{self, NAME, Record, Recorded, Values};
use super::user;
use crate::clusters::eks::Cluster;
use crate::clusters::tunnels::can_open_a_tunnel;
use crate::kubeconfig::{Draft, entry_name};
use crate::system::Env;

/// The keys of a context's record. Its name is recorded too, under [`NAME`].
pub const CONTEXT_KEYS: [&str; 3] = ["cluster", "user", "namespace"];

/// The facts in a kubeconfig user's record.
pub const ACCOUNT_NAME: &str = "account-name";
pub const ENDPOINT: &str = "endpoint";
/// This fact is present if the role could not list the cluster, and has a context only because one
/// of the two is named in full.
pub const ONLY_BY_NAME: &str = "only-by-name";

/// The entries for one role and one cluster: a kubeconfig user and its context.
pub struct Access {
    pub role: RoleId,
    pub cluster_arn: String,
    pub user: Owner,
    pub context: Owner,
    /// The context's name, unless it is missing.
    pub context_name: Option<String>,
    /// The sources and the facts of the records, or nothing if there is no record.
    pub sources: Vec<String>,
    pub facts: Values,
    /// The access portal that the entries were written for, if that is known.
    pub start_url: String,
}

pub enum Owner {
    /// The entry does not exist.
    Nobody,
    Setup(Record),
    /// A release that kept no records wrote the entry.
    EarlierRelease,
    User,
}

impl Access {
    pub fn new(role: RoleId, cluster_arn: String) -> Self {
        let (sources, facts, start_url) = Default::default();
        Self {
            role,
            cluster_arn,
            user: Owner::Nobody,
            context: Owner::Nobody,
            context_name: None,
            sources,
            facts,
            start_url,
        }
    }

    pub fn user_name(&self) -> String {
        user::name(&self.role.name, &self.cluster_arn)
    }

    /// Whether the context is still `setup`'s, and leads to the same cluster as the same identity.
    pub fn is_removable(&self, draft: &Draft<'_>) -> bool {
        let name = self.user_name();
        let context = record::fields(
            draft,
            "context",
            self.context_name.as_deref().unwrap_or_default(),
            &CONTEXT_KEYS,
        );
        let has_same_roles = match &self.user {
            Owner::Setup(record) => {
                record.values.get(user::ROLE_ARN) == user::values(draft, &name).get(user::ROLE_ARN)
            }
            Owner::Nobody | Owner::EarlierRelease => true,
            Owner::User => false,
        };
        has_same_roles
            && matches!(self.context, Owner::Setup(_) | Owner::EarlierRelease)
            && context.get("user") == Some(&name)
            && context.get("cluster").is_some_and(|it| entry_name::shared(it) == self.cluster_arn)
    }

    /// Describes the cluster from the entries alone, for a change that needs no call to AWS.
    pub fn cluster_as_recorded(&self, draft: &Draft<'_>) -> Option<Cluster> {
        let name = self.user_name();
        let (_, arn) = user::parse_name(&name)?;
        let entry = draft.config.cluster(&self.cluster_arn)?;
        let behind_tunnel =
            || draft.tunnel_of(&name).map(|tunnel| format!("https://{}", tunnel.host));
        Some(Cluster {
            name: arn.name().into(),
            arn: self.cluster_arn.clone(),
            region: arn.region.into(),
            endpoint: self
                .facts
                .get(ENDPOINT)
                .cloned()
                .or_else(behind_tunnel)
                .or(entry.server.clone()),
            certificate_authority_data: entry.certificate_authority_data.as_deref().map(Into::into),
            outpost_id: user::values(draft, &name).remove(user::CLUSTER_ID),
            ..Cluster::default()
        })
    }
}

/// Returns every access by the name of its kubeconfig user, and a warning for each record that
/// cannot be read. `sign_ins` decides about the entries that have no record.
pub fn read(
    draft: &Draft<'_>,
    sign_ins: &mut ReleasedSignIns<'_>,
    env: &Env,
) -> (BTreeMap<String, Access>, Vec<String>) {
    let mut warnings = Vec::new();
    let mut contexts = HashMap::<String, (&str, Record)>::new();
    for context in draft.config.visible_contexts() {
        match Recorded::of_entry(draft, "context", &context.name) {
            // A copy of a context has a copy of its record, but not the recorded name.
            Recorded::Valid(record) => {
                let user = record.get("user").unwrap_or_default().to_owned();
                if record.get(NAME) == Some(&context.name) || !contexts.contains_key(&user) {
                    contexts.insert(user, (&context.name, record));
                }
            }
            Recorded::Unreadable => {
                warnings.push(record::unreadable_warning("context", &context.name))
            }
            Recorded::Nothing => {}
        }
    }

    let names = draft.config.visible_users().map(|user| &user.name).chain(contexts.keys());
    let mut all = BTreeMap::new();
    for name in names {
        let Some((role, arn)) = user::parse_name(name).filter(|_| !all.contains_key(name)) else {
            continue;
        };
        let mut access =
            Access::new(RoleId { account: arn.account.into(), name: role.into() }, arn.to_string());
        if draft.config.user(name).is_some() {
            warnings.extend(read_user(&mut access, draft, sign_ins, env));
        }
        let of_user = draft.contexts_using(name).iter();
        let first = of_user.min_by_key(|it| {
            it.cluster.as_deref().map(entry_name::shared) != Some(&access.cluster_arn)
        });
        (access.context_name, access.context) = match (contexts.get(name), first, &access.user) {
            (Some((context, record)), ..) => {
                access.sources.clone_from(&record.sources);
                (Some((*context).into()), Owner::Setup(record.clone()))
            }
            (None, Some(context), Owner::EarlierRelease) => {
                (Some(context.name.clone()), Owner::EarlierRelease)
            }
            (None, Some(context), _) => (Some(context.name.clone()), Owner::User),
            (None, None, _) => (None, Owner::Nobody),
        };
        all.insert(name.clone(), access);
    }
    (all, warnings)
}

/// Fills in all that the kubeconfig user shows. Returns a warning if its record cannot be read.
fn read_user(
    access: &mut Access,
    draft: &Draft<'_>,
    sign_ins: &mut ReleasedSignIns<'_>,
    env: &Env,
) -> Option<String> {
    let name = access.user_name();
    let (user, present) = (draft.config.user(&name)?, user::values(draft, &name));
    let recorded = Recorded::of_entry(draft, "user", &name);
    if let Recorded::Valid(record) = &recorded {
        (access.sources, access.facts) = (record.sources.clone(), record.facts.clone());
        access.start_url = record.get(user::START_URL).unwrap_or_default().into();
        // With a role from another account, the cluster is not in the sign-in's account.
        access.role.account = record.get(user::ACCOUNT).unwrap_or(&access.role.account).into();
    }
    let has_its_identity = can_open_a_tunnel(user)
        && user.other_credentials.is_none()
        && user.exec.as_ref().is_some_and(|exec| exec.arguments().count("profile") == 0)
        && present.get(user::ACCOUNT) == Some(&access.role.account)
        && present.get(user::ROLE) == Some(&access.role.name);
    access.user = Owner::User;
    match recorded {
        Recorded::Unreadable => return Some(record::unreadable_warning("user", &name)),
        Recorded::Valid(record) if has_its_identity => access.user = Owner::Setup(record),
        Recorded::Nothing if has_its_identity && !present.contains_key(user::ROLE_ARN) => {
            let (start_url, has_another_sign_in) = sign_ins.of_user(&present, env);
            access.start_url = start_url;
            if !has_another_sign_in {
                access.user = Owner::EarlierRelease;
            }
        }
        Recorded::Valid(_) | Recorded::Nothing => {}
    }
    None
}
