//! Writes a context for each cluster and role, and preserves any changes that the user has made to
//! the entries of an earlier run.

use std::collections::HashMap;

use super::names::{self, NameParts, PLACEHOLDERS};
use super::portal::{Account, Role};
use super::request::SetupRequest;
use super::rules::ClusterRules;
use super::saved::Applied;
use super::tunnels::TunnelWriter;
use super::written::WrittenContext;
use super::{migration, user};
use crate::auth::identity::Options;
use crate::clusters::alias::Alias;
use crate::clusters::eks::Cluster;
use crate::clusters::entry_template::{EntrySettings, PinnedIdentity};
use crate::clusters::report::Report;
use crate::error::{Error, Result};
use crate::kubeconfig::{Addition, Draft, Effect, User, UserName};

pub struct ContextWriter<'a> {
    request: &'a SetupRequest,
    rules: ClusterRules<'a>,
    /// The rules that earlier runs applied. A value that came from these rules, or a name that came
    /// from `earlier_aliases`, was not chosen by the user, so `setup` may change it.
    earlier_rules: Vec<ClusterRules<'a>>,
    earlier_aliases: Vec<Option<Alias<5>>>,
}

impl<'a> ContextWriter<'a> {
    pub fn new(request: &'a SetupRequest) -> Self {
        const NOTHING: &[Applied] = &[Applied { alias: None, clusters: Vec::new() }];
        let applied =
            Some(&request.last.applied[..]).filter(|it| !it.is_empty()).unwrap_or(NOTHING);
        let aliases =
            applied.iter().map(|it| it.alias.clone()).filter(|it| *it != request.choices.alias);
        let parse =
            |alias: Option<_>| alias.map(|it| Alias::parse(it, PLACEHOLDERS)).transpose().ok();
        Self {
            request,
            rules: ClusterRules::new(&request.rules),
            earlier_rules: applied.iter().map(|it| ClusterRules::new(&it.clusters)).collect(),
            earlier_aliases: aliases.filter_map(parse).collect(),
        }
    }

    pub fn write_all<'f>(
        &self,
        found: &[(&'f Role, &'f Cluster)],
        accounts: &[Account],
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) -> Vec<WrittenContext<'f>> {
        let words = names::account_words(accounts);
        let mut only_region = HashMap::new();
        for (role, cluster) in found {
            let region = only_region.entry((&role.account.id, &cluster.name));
            region.or_insert(Some(&cluster.region)).take_if(|region| **region != cluster.region);
        }
        let (mut written, mut all_names) = (Vec::new(), Vec::new());
        for &(role, cluster) in found {
            let parts = NameParts {
                account_id: &role.account.id,
                account: &words[role.account.id.as_str()],
                cluster: &cluster.name,
                region: &cluster.region,
                role: &role.name,
                needs_region: only_region[&(&role.account.id, &cluster.name)].is_none(),
            };
            let accounts =
                names::of_account(&role.account).into_iter().chain([parts.account.into()]);
            let names: Vec<_> =
                accounts.map(|account| format!("{account}/{}", cluster.name)).collect();
            match self.write(role, cluster, parts, &names, draft) {
                Ok(context) => written.push(context),
                Err(error) => report.fail(error),
            }
            all_names.push(names);
        }
        TunnelWriter { rules: &self.rules, earlier_rules: &self.earlier_rules }.write_all(
            &mut written,
            draft,
            report,
        );
        if !report.has_failed() && !found.is_empty() {
            for pattern in self.rules.unused(&all_names) {
                report.warn(format!("the rule for {pattern:?} matches none of your clusters"));
            }
        }
        written
    }

    /// Adds or updates the entries for one cluster and role. `names` are the names that a rule may
    /// match the cluster by.
    fn write<'f>(
        &self,
        role: &'f Role,
        cluster: &'f Cluster,
        parts: NameParts<'_>,
        names: &[String],
        draft: &mut Draft<'_>,
    ) -> Result<WrittenContext<'f>> {
        let SetupRequest { template, caller, portal, .. } = self.request;
        let (config, arn, user) =
            (draft.config, &cluster.arn, user::name(&role.name, &cluster.arn));
        let identity = Options {
            sso_account_id: Some(role.account.id.clone()),
            sso_role_name: Some(role.name.clone()),
            ..caller.options().clone()
        };
        let pinned =
            PinnedIdentity { options: identity.clone(), env: self.request.pinned_files.clone() };
        let mut addition = template.addition(cluster, &pinned, &EntrySettings::default());
        // Pruning may have just removed the cluster entry, along with the last context of its other
        // roles.
        let entry = config.cluster(arn).filter(|_| draft.has_cluster(arn));
        if let Some(entry) = entry {
            addition.address = addition.address.corrections_for(entry);
        }
        let (old_name, context) = self.name(&user, arn, parts, draft)?;

        // Adding a tunnel sets `tls-server-name` to the endpoint's host. Neither the user nor a
        // rule chose that value, so it is treated as unset.
        let tunnel = config.user(&user).and_then(User::tunnel);
        let tls_server_name = entry
            .and_then(|it| it.tls_server_name.as_deref())
            .filter(|name| tunnel.is_none_or(|tunnel| tunnel.host != *name));

        let mut has_changed = false;
        if let Some(old) = config.user(&user) {
            has_changed |= draft.set_address(arn, &addition.address);
            if let Some((command, args)) =
                user::amended(old, &identity, portal, template, &caller.system().env)
            {
                has_changed |= draft.set_command(&user, command, &args);
            }
            if old_name.is_none() {
                draft.set_context(&context, arn, &user, None);
            }
        } else {
            draft.add(&Addition {
                context: context.clone(),
                user: UserName::Given(user),
                ..addition
            })?;
            has_changed = true;
        }

        let old = old_name.as_ref().and_then(|name| config.context(name));
        for (kind, name, key, present) in [
            ("context", &context, "namespace", old.and_then(|it| it.namespace.as_deref())),
            ("cluster", arn, "proxy-url", entry.and_then(|it| it.proxy_url.as_deref())),
            ("cluster", arn, "tls-server-name", tls_server_name),
        ] {
            let wanted = self.rules.get(names, key);
            let is_ours = present.is_none() && old.is_none()
                || self.earlier_rules.iter().any(|rules| rules.get(names, key) == present);
            if is_ours && wanted != present {
                draft.set_field(kind, name, key, wanted);
                has_changed = true;
            }
        }
        let effect = match old {
            None => Effect::New,
            Some(_) if has_changed => Effect::Updated,
            Some(_) => Effect::Unchanged,
        };
        Ok(WrittenContext {
            old_name: old_name.filter(|it| *it != context),
            context,
            effect,
            role,
            cluster,
            names: names.into(),
            new_tunnel: None,
        })
    }

    /// Chooses the context's name, and renames the context if its name came from an earlier alias.
    /// Returns the previous name (`None` for a new context) and the name to use.
    fn name(
        &self,
        user: &str,
        arn: &str,
        parts: NameParts<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(Option<String>, String)> {
        let config = draft.config;
        let preferred = parts.names(self.request.alias.as_ref()).next().unwrap_or_default();
        let existing: Vec<_> = draft.contexts_using(user).iter().map(|it| &it.name).collect();
        // The user may have pointed our context at a different kubeconfig user.
        let is_taken_over = config.user(user).is_some()
            && config.context(&preferred).is_some_and(|it| it.cluster.as_deref() == Some(arn));
        if existing.contains(&&preferred) || existing.is_empty() && is_taken_over {
            return Ok((Some(preferred.clone()), preferred));
        }
        let is_outdated = |name: &&&String| {
            self.earlier_aliases.iter().any(|it| {
                parts.could_have(name, it.as_ref())
                    || it.is_none() && migration::is_short_context_name(parts, name)
            })
        };
        match (existing.iter().find(is_outdated), existing.first()) {
            (Some(&old), _) => {
                let new = self.unused_name(parts, draft)?;
                draft.rename_context(old, &new);
                Ok((Some(old.clone()), new))
            }
            (None, Some(&name)) => Ok((Some(name.clone()), name.clone())),
            (None, None) => Ok((None, self.unused_name(parts, draft)?)),
        }
    }

    fn unused_name(&self, parts: NameParts<'_>, draft: &Draft<'_>) -> Result<String> {
        let alias = self.request.alias.as_ref();
        parts.names(alias).find(|name| !draft.has_context(name)).ok_or_else(|| {
            let (NameParts { account, cluster, role, .. }, name) =
                (parts, parts.names(alias).next());
            Error::other(format!(
                "left out {cluster} in {account} as {role}: another context has the name {}",
                name.unwrap_or_default()
            ))
            .remedy(format!(
                "Tell them apart in --alias, with {}.",
                alias.map(Alias::choices).unwrap_or_default()
            ))
        })
    }
}
