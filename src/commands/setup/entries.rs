//! Writes a context for each cluster and role, and leaves alone what is there already.

use std::collections::HashSet;

use super::names::Subject;
use crate::cache;
use crate::cli;
use crate::commands::kubeconfig::{Alias, Found};
use crate::discovery::Role;
use crate::error::{Error, Result};
use crate::identity::Options;
use crate::kubeconfig::program::{OwnCommand, is_path};
use crate::kubeconfig::{Addition, Draft, Effect, Exec, Kubeconfig, UserName};
use crate::system::Env;

pub const PLACEHOLDERS: [&str; 5] = ["cluster", "account", "account_name", "region", "role"];

/// A cluster, and a role that can list it.
pub struct Pair<'a> {
    pub found: Found,
    pub role: &'a Role<'a>,
}

pub struct Writer<'a> {
    pub config: &'a Kubeconfig,
    pub draft: Draft<'a>,
    pub alias: Option<&'a Alias<5>>,
    pub own: &'a OwnCommand,
    pub absolute: bool,
    pub cache: &'a cache::CacheOptions,
    pub env: &'a Env,
    /// The context names that this run has used.
    pub given: HashSet<String>,
}

impl Writer<'_> {
    /// Gives the context's name, and what became of it. `subject` is one of `all`.
    pub fn write(
        &mut self,
        pair: &Pair<'_>,
        subject: Subject<'_>,
        all: &[Subject<'_>],
    ) -> Result<(String, Effect)> {
        let Pair { found, role } = pair;
        let arn = &found.cluster.arn;
        // The user's name holds nothing that may change, so a later run finds its contexts under any name.
        let user = format!("sso/{}@{arn}", role.name);
        let context = self.name_for(arn, &user, subject, all, &role.account.id)?;

        let mut addition = Addition {
            context,
            user: UserName::Given(user.clone()),
            ..self.addition(found, &found.identity, self.cache)
        };
        if let Some(entry) = self.config.cluster(arn) {
            addition.address = addition.address.corrections_for(entry);
        }
        if let Some(exec) = self.config.user(&user).and_then(|user| user.exec.as_ref()) {
            (addition.command, addition.args) = self.amended(exec, found);
        }
        let added = self.draft.add(&addition)?;
        self.given.insert(added.context.clone());
        Ok((added.context, added.effect))
    }

    fn name_for(
        &self,
        arn: &str,
        user: &str,
        subject: Subject<'_>,
        all: &[Subject<'_>],
        account_id: &str,
    ) -> Result<String> {
        let mut written = self.config.contexts().filter(|context| {
            let is_visible = || {
                self.config
                    .context(&context.name)
                    .is_some_and(|first| std::ptr::eq(first, *context))
            };
            context.user.as_deref() == Some(user)
                && context.cluster.as_deref() == Some(arn)
                && is_visible()
        });
        let is_free =
            |name: &String| self.config.context(name).is_none() && !self.given.contains(name);
        let Some(alias) = self.alias else {
            let name = written.next().map(|context| context.name.clone());
            return Ok(name.or_else(|| subject.names(all).find(is_free)).unwrap_or_default());
        };
        let Subject { account, cluster, region, role } = subject;
        let name = alias.fill([cluster, account_id, account, region, role]);
        if is_free(&name) || written.any(|context| context.name == name) {
            return Ok(name);
        }
        Err(Error::other(format!(
            "left out {cluster} in {account} as {role}: another context has the name {name}"
        ))
        .remedy(format!("Tell them apart in --alias, with {}.", alias.choices())))
    }

    fn addition(&self, found: &Found, identity: &Options, cache: &cache::CacheOptions) -> Addition {
        let found = Found { identity: identity.clone(), ..found.clone() };
        let mut addition = found.addition(self.own.spelled(self.absolute), &["get"]);
        addition.args.extend(cache.to_arguments());
        addition
    }

    /// The command and arguments for a user that an earlier run wrote. Only what this run was told
    /// changes, so that options which were added since then stay.
    fn amended(&self, exec: &Exec, found: &Found) -> (String, Vec<String>) {
        // A variable of this shell must not pass for an argument.
        let parsed = cli::parse_get(
            &exec.args,
            &self.env.with([("EKS_TOKEN_CACHE_DIR", ""), ("EKS_TOKEN_KEYRING", "")]),
        );
        let Some(old) = parsed.ok().filter(|_| exec.is_direct()) else {
            return (exec.command.clone(), exec.args.clone());
        };
        let (new, old_identity) = (found.identity.clone(), Options { region: None, ..old.options });
        let identity = Options {
            sso_session: new.sso_session,
            sso_start_url: new.sso_start_url,
            sso_region: new.sso_region,
            sign_in: new.sign_in.or(old_identity.sign_in),
            ca_bundle: new.ca_bundle.or(old_identity.ca_bundle.clone()),
            ..old_identity.clone()
        };
        let cache = cache::CacheOptions {
            keyring: self.cache.keyring || old.cache.keyring,
            folder: self.cache.folder.clone().or(old.cache.folder.clone()),
            ..old.cache.clone()
        };
        let is_same = identity == old_identity && cache.to_arguments() == old.cache.to_arguments();
        let mut args = exec.args.clone();
        if !is_same {
            args = self.addition(found, &identity, &cache).args;
            args.extend((cache.mode == cache::Mode::Off).then(|| "--no-cache".into()));
        }
        let has_moved = is_path(&exec.command) && !exec.program.exists();
        let command =
            if self.absolute || has_moved { self.own.spelled(true) } else { &exec.command };
        (command.into(), args)
    }
}
