//! Writes a context for each cluster and role, and leaves alone what a person has changed.

use std::collections::HashMap;

use super::names::{self, NameParts};
use super::portal::Account;
use super::search::RoleCluster;
use super::user;
use crate::cli::EntryArgs;
use crate::clusters::alias::Alias;
use crate::clusters::entry::EntryTemplate;
use crate::clusters::report::Report;
use crate::error::{Error, Result};
use crate::identity::Options;
use crate::kubeconfig::{Addition, Draft, Effect, UserName};
use crate::system::Env;

pub struct ContextWriter<'a> {
    pub template: &'a EntryTemplate,
    /// The identity options of every entry, but for its account and role.
    pub options: &'a Options,
    pub alias: Option<&'a Alias<5>>,
    pub env: &'a Env,
}

pub struct WrittenContext<'a> {
    pub context: String,
    pub effect: Effect,
    pub found: &'a RoleCluster,
}

impl ContextWriter<'_> {
    pub fn write_all<'a>(
        &self,
        found: &'a [RoleCluster],
        accounts: &[Account],
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) -> Vec<WrittenContext<'a>> {
        let words = names::account_words(accounts);
        let mut only_region = HashMap::new();
        for RoleCluster { role, cluster } in found {
            let region = only_region.entry((&role.account.id, &cluster.name));
            region.or_insert(Some(&cluster.region)).take_if(|region| **region != cluster.region);
        }
        let write = |found @ RoleCluster { role, cluster }: &'a RoleCluster| {
            let parts = NameParts {
                account_id: &role.account.id,
                account: &words[role.account.id.as_str()],
                cluster: &cluster.name,
                region: &cluster.region,
                role: &role.name,
                needs_region: only_region[&(&role.account.id, &cluster.name)].is_none(),
            };
            self.write(found, parts, draft).map_err(|error| report.fail(error)).ok()
        };
        found.iter().filter_map(write).collect()
    }

    fn write<'a>(
        &self,
        found: &'a RoleCluster,
        parts: NameParts<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<WrittenContext<'a>> {
        let (RoleCluster { role, cluster }, config) = (found, draft.config);
        let user = user::name(&role.name, &cluster.arn);
        let identity = Options {
            sso_account_id: Some(role.account.id.clone()),
            sso_role_name: Some(role.name.clone()),
            ..self.options.clone()
        };
        let mut addition = self.template.addition(cluster, &identity, &EntryArgs::default());
        if let Some(entry) = config.cluster(&cluster.arn) {
            addition.address = addition.address.corrections_for(entry);
        }
        let existing = draft.contexts_using(&user).first().map(|context| context.name.clone());
        let is_new = existing.is_none();
        let context = existing.map_or_else(|| self.free_name(parts, draft), Ok)?;

        let Some(old) = config.user(&user) else {
            let added =
                draft.add(&Addition { context, user: UserName::Given(user), ..addition })?;
            return Ok(WrittenContext { context: added.context, effect: added.effect, found });
        };
        let mut has_changed = draft.set_address(&cluster.arn, &addition.address);
        if let Some((command, args)) = user::amended(old, &identity, self.template, self.env) {
            has_changed |= draft.set_command(&user, command, &args);
        }
        let effect = if is_new {
            draft.set_context(&context, &cluster.arn, &user, None);
            Effect::New
        } else if has_changed {
            Effect::Updated
        } else {
            Effect::Unchanged
        };
        Ok(WrittenContext { context, effect, found })
    }

    fn free_name(&self, parts: NameParts<'_>, draft: &Draft<'_>) -> Result<String> {
        let is_free = |name: &String| !draft.has_context(name);
        let Some(alias) = self.alias else {
            return Ok(parts.usual_names().find(is_free).unwrap_or_default());
        };
        let (name, NameParts { account, cluster, role, .. }) = (parts.by_alias(alias), parts);
        if is_free(&name) {
            return Ok(name);
        }
        Err(Error::other(format!(
            "left out {cluster} in {account} as {role}: another context has the name {name}"
        ))
        .remedy(format!("Tell them apart in --alias, with {}.", alias.choices())))
    }
}
