//! Builds a `Caller` from a command's arguments or from a kubeconfig's exec entry, and decides how
//! far that entry is trusted.

use super::IdentitySelector;
use crate::auth::arguments::TokenRequest;
use crate::auth::aws::settings::Service;
use crate::auth::cache::{self, CacheMode};
use crate::auth::caller::{Caller, UntrustedEntry};
use crate::auth::identity;
use crate::auth::sources::{Interaction, Purpose};
use crate::error::Result;
use crate::kubeconfig::Invocation;
use crate::system::{System, shell};

/// A command that needs an identity, with the arguments that select it.
#[derive(Clone, Copy)]
pub struct IdentityRequest<'a> {
    pub command: CommandName,
    pub args: &'a IdentitySelector,
    pub system: &'a System,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandName {
    Status,
    Whoami,
    Login,
    Logout,
    Doctor,
    Sync,
}

impl IdentityRequest<'_> {
    /// Builds a caller from the command's own options and environment, with no kubeconfig.
    pub fn caller_of_options(&self) -> Result<Caller> {
        let Self { args, system, .. } = *self;
        let options = args.identity.clone().into_options(Service::Sts)?;
        let cache = self.cache_options_for_command(args.cache.clone().into_options(&system.env)?);
        Ok(Caller::new(system.clone(), options, cache, self.interaction()?))
    }

    /// Builds a caller from the exec entry of `context`. The command's own MFA, `--reuse-helper`
    /// and cache options override the entry's. Unless the entry is trusted, the caller ignores its
    /// `--mfa-command` and runs with only its harmless variables.
    pub fn caller_of_entry(&self, context: &str, invocation: Invocation) -> Result<Caller> {
        let Self { args, system, .. } = *self;
        let Invocation { get: TokenRequest { mut options, cache: entry_cache, .. }, env, .. } =
            invocation;
        let command_options = args.identity.clone().into_options(Service::Sts)?;
        let explicit_command = self.command_that_would_trust(context);
        options.mfa_command = command_options
            .mfa_command
            .or(options.mfa_command.filter(|_| explicit_command.is_none()));
        options.reuse_helper = command_options.reuse_helper.or(options.reuse_helper);
        options.mfa_session = command_options.mfa_session.or(options.mfa_session);

        let mut cache = args.cache.clone().into_options(&env)?;
        cache.keyring |= entry_cache.keyring;
        if args.cache.folder.cache_dir.is_none() {
            cache.folder = entry_cache.folder;
        }
        if cache.mode == CacheMode::Normal {
            cache.mode = entry_cache.mode;
        }
        let (mut cache, interaction) = (self.cache_options_for_command(cache), self.interaction()?);
        let Some(explicit_command) = explicit_command else {
            return Ok(Caller::new(System { env, ..system.clone() }, options, cache, interaction));
        };

        let safe = identity::safe_environment(&system.env, &env);
        // Credentials must not be written to a folder that an untrusted kubeconfig chose.
        let trusted_folder = args.cache.folder.clone().into_options(&safe).folder;
        if cache.folder != trusted_folder && cache.mode != CacheMode::Off {
            cache.mode = CacheMode::ReadOnly;
        }
        let caller =
            Caller::new(System { env: safe, ..system.clone() }, options, cache, interaction);
        Ok(caller.with_untrusted_entry(UntrustedEntry { env, explicit_command }))
    }

    /// Returns `None` if the entry of `context` is trusted, and otherwise the command with which
    /// the user can choose to trust it. A kubeconfig may come from someone else, so its entry is
    /// followed in full only if the user has named the context with `--context`.
    fn command_that_would_trust(&self, context: &str) -> Option<String> {
        let command = match self.command {
            // `status` runs no program and sends no request, so it can follow any entry safely.
            CommandName::Status => return None,
            CommandName::Whoami | CommandName::Login | CommandName::Logout
                if self.args.context.is_some() =>
            {
                return None;
            }
            // `doctor` and `sync` never trust an entry, even with `--context`, because users run
            // them on kubeconfigs that they doubt, as we advise. They suggest `whoami` instead.
            CommandName::Whoami | CommandName::Doctor | CommandName::Sync => "whoami",
            CommandName::Login => "login",
            CommandName::Logout => "logout",
        };
        let file = self.args.kubeconfig.as_ref().map(|file| file.to_string_lossy());
        let mut words = vec!["eks-token", command, "--context", context];
        words.extend(file.iter().flat_map(|file| ["--kubeconfig", file]));
        Some(shell::command_line(&[], &words))
    }

    fn cache_options_for_command(&self, cache: cache::CacheOptions) -> cache::CacheOptions {
        let mode = match (self.command, cache.mode) {
            // For `doctor`, `--refresh` bypasses the cache and does not replace what is in it.
            (CommandName::Doctor, CacheMode::Refresh) => CacheMode::Off,
            (_, mode) => mode,
        };
        cache::CacheOptions { mode, ..cache }
    }

    fn interaction(&self) -> Result<Interaction> {
        let purpose = match self.command {
            CommandName::Login => Purpose::Login,
            CommandName::Doctor => Purpose::Diagnosis,
            CommandName::Status | CommandName::Whoami | CommandName::Logout | CommandName::Sync => {
                Purpose::Attended
            }
        };
        Interaction::new(purpose, self.args.identity.role.mfa_code.as_deref())
    }
}
