//! The identity that a command is about: its own options', or a kubeconfig context's.

use crate::cache::Mode;
use crate::cli::{self, IdentityArgs, SubjectArgs};
use crate::error::{Error, Result};
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::mint::Caller;
use crate::net::settings::Service;
use crate::system::System;
use crate::token::host::region_of_server;

pub fn caller(args: SubjectArgs, mut system: System) -> Result<Caller> {
    let SubjectArgs { context, kubeconfig, mut identity, cache } = args;
    let interaction = super::interaction(true, identity.role.mfa_code.take().as_deref())?;
    if context.is_none() && kubeconfig.is_none() {
        let (options, cache) =
            (identity.into_options(Service::Sts)?, cache.into_options(&system.env)?);
        return Ok(Caller { system, options, cache, interaction });
    }
    let mfa_command = identity.role.mfa_command.take();
    if identity != IdentityArgs::default() {
        return Err(Error::usage("identity options cannot be used with --context or --kubeconfig")
            .remedy("The context's entry supplies them."));
    }

    let config = Kubeconfig::load(&Paths::find(kubeconfig.as_deref(), &system.env)?)?;
    let selected = config.select(context.as_deref())?;
    let user = &selected.user;
    let exec =
        user.exec.as_ref().filter(|exec| Program::named_by(&exec.command).is_some()).ok_or_else(
            || {
                Error::config(format!(
                "{}: the user {:?} does not run eks-token, aws or aws-iam-authenticator directly",
                user.origin, user.name
            ))
            .remedy("Pass --profile and the other identity options instead.")
            },
        )?;
    system.env = exec.environment(&system.env);
    let mut get = cli::parse_get(&exec.args, &system.env).map_err(|error| {
        error.context(format_args!("{}: the user {:?}", user.origin, user.name))
    })?;
    get.options.server_region = selected
        .cluster
        .server
        .as_deref()
        .filter(|_| exec.provide_cluster_info)
        .and_then(region_of_server);
    get.options.mfa_command = mfa_command.or(get.options.mfa_command);

    // The command's own cache flags go on top of the entry's.
    let has_own_folder = cache.folder.cache_dir.is_some();
    let mut cache = cache.into_options(&system.env)?;
    cache.keyring |= get.cache.keyring;
    if !has_own_folder {
        cache.folder = get.cache.folder;
    }
    if cache.mode == Mode::Normal {
        cache.mode = get.cache.mode;
    }
    Ok(Caller { system, options: get.options, cache, interaction })
}
