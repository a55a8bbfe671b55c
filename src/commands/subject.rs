//! The identity that a command is about: its own options', or a kubeconfig context's.

use crate::cache::Mode;
use crate::cli::{Get, IdentityArgs, SubjectArgs};
use crate::error::{Error, Result};
use crate::kubeconfig::invocation::Invocation;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::mint::Caller;
use crate::net::settings::Service;
use crate::system::System;

pub fn caller(args: SubjectArgs, system: System) -> Result<Caller> {
    if !names_a_context(&args) {
        return from_options(args, system);
    }
    check_no_identity(&args)?;
    let config = Kubeconfig::load(&Paths::find(args.kubeconfig.as_deref(), &system.env)?)?;
    let invocation = Invocation::of(&config.select(args.context.as_deref())?, &system.env)?;
    from_entry(args, invocation, system)
}

pub fn from_options(args: SubjectArgs, system: System) -> Result<Caller> {
    Ok(Caller {
        interaction: super::interaction(true, args.identity.role.mfa_code.as_deref())?,
        options: args.identity.into_options(Service::Sts)?,
        cache: args.cache.into_options(&system.env)?,
        system,
    })
}

/// The command's own MFA answer and cache flags go on top of the entry's.
pub fn from_entry(args: SubjectArgs, invocation: Invocation, system: System) -> Result<Caller> {
    let Invocation { get: Get { mut options, cache: entry_cache, .. }, env } = invocation;
    let role = args.identity.role;
    options.mfa_command = role.mfa_command.or(options.mfa_command);
    let has_own_folder = args.cache.folder.cache_dir.is_some();
    let mut cache = args.cache.into_options(&env)?;
    cache.keyring |= entry_cache.keyring;
    if !has_own_folder {
        cache.folder = entry_cache.folder;
    }
    if cache.mode == Mode::Normal {
        cache.mode = entry_cache.mode;
    }
    let interaction = super::interaction(true, role.mfa_code.as_deref())?;
    Ok(Caller { system: System { env, ..system }, options, cache, interaction })
}

pub fn names_a_context(args: &SubjectArgs) -> bool {
    args.context.is_some() || args.kubeconfig.is_some()
}

/// An MFA answer is no part of an identity.
pub fn names_an_identity(args: &SubjectArgs) -> bool {
    let mut identity = args.identity.clone();
    (identity.role.mfa_code, identity.role.mfa_command) = (None, None);
    identity != IdentityArgs::default()
}

pub fn check_no_identity(args: &SubjectArgs) -> Result<()> {
    if names_an_identity(args) {
        return Err(Error::usage("identity options cannot be used with --context or --kubeconfig")
            .remedy("The context's entry supplies them."));
    }
    Ok(())
}
