//! The identity that a command is about: its own options', or a kubeconfig context's.

use std::fmt;

use crate::cache::Mode;
use crate::cli::{Get, SubjectArgs};
use crate::error::{Cause, Error, Result};
use crate::kubeconfig::invocation::Invocation;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::mint::{Caller, UntrustedEntry};
use crate::net::settings::Service;
use crate::plan::{self, Options, Plan, Portal};
use crate::sources::{Interaction, Purpose};
use crate::system::text::printable;
use crate::system::{System, shell};

pub struct Subject {
    pub caller: Caller,
    pub origin: Origin,
}

/// What chose the identity.
pub enum Origin {
    Options,
    Context(String),
    CurrentContext(String),
    Environment,
}

/// How far a kubeconfig's entry is followed.
#[derive(Clone, Copy)]
pub enum Trust<'a> {
    /// A person has named the context, or the command runs and sends nothing.
    Full,
    /// It may be a stranger's. This command, given `--context`, would follow it in full.
    Limited { explicit_command: &'a str },
}

/// The identity that the arguments name, or failing that the environment's.
pub fn named(args: &SubjectArgs, system: &System) -> Result<Subject> {
    if !names_a_context(args) {
        let origin = if names_an_identity(args) { Origin::Options } else { Origin::Environment };
        return Ok(Subject { caller: from_options(args, system)?, origin });
    }
    check_no_identity(args)?;
    let config = Kubeconfig::load(&Paths::find(args.kubeconfig.as_deref(), &system.env)?)?;
    let selection = config.select(args.context.as_deref())?;
    let (name, invocation) = (&selection.context.name, Invocation::of(&selection, &system.env)?);
    let caller = from_entry(args, name, invocation, system, Trust::Full)?;
    Ok(Subject { caller, origin: Origin::Context(name.clone()) })
}

/// `None` if the arguments name an identity, or the current context is not for EKS.
pub fn current_context(
    args: &SubjectArgs,
    system: &System,
    trust: Trust<'_>,
) -> Result<Option<Subject>> {
    if names_a_context(args) || names_an_identity(args) {
        return Ok(None);
    }
    let Ok(paths) = Paths::find(None, &system.env) else { return Ok(None) };
    let config = Kubeconfig::load(&paths)?;
    if config.current_context().is_none() {
        return Ok(None);
    }
    let warn = |error: &Error| {
        system.log.warn(format_args!("the current context is not used: {}", error.message()));
    };
    let selection = config.select(None).inspect_err(warn).ok();
    let Some(selection) = selection
        .filter(|selection| selection.user.exec.as_ref().is_some_and(Invocation::is_direct))
    else {
        return Ok(None);
    };
    let (name, invocation) = (&selection.context.name, Invocation::of(&selection, &system.env)?);
    let caller = from_entry(args, name, invocation, system, trust)?;
    Ok(Some(Subject { caller, origin: Origin::CurrentContext(name.clone()) }))
}

pub fn from_options(args: &SubjectArgs, system: &System) -> Result<Caller> {
    let options = args.identity.clone().into_options(Service::Sts)?;
    let cache = args.cache.clone().into_options(&system.env)?;
    Ok(Caller::new(system.clone(), options, cache, interaction(args)?))
}

/// The command's own MFA and cache flags go on top of the entry's.
pub fn from_entry(
    args: &SubjectArgs,
    context: &str,
    invocation: Invocation,
    system: &System,
    trust: Trust<'_>,
) -> Result<Caller> {
    let Invocation { get: Get { mut options, cache: entry_cache, .. }, env } = invocation;
    let own = args.identity.clone().into_options(Service::Sts)?;
    let is_limited = matches!(trust, Trust::Limited { .. });
    options.mfa_command = own.mfa_command.or(options.mfa_command.filter(|_| !is_limited));
    options.mfa_session = own.mfa_session.or(options.mfa_session);

    let mut cache = args.cache.clone().into_options(&env)?;
    cache.keyring |= entry_cache.keyring;
    if args.cache.folder.cache_dir.is_none() {
        cache.folder = entry_cache.folder;
    }
    if cache.mode == Mode::Normal {
        cache.mode = entry_cache.mode;
    }
    let mut caller =
        Caller::new(System { env, ..system.clone() }, options, cache, interaction(args)?);
    if let Trust::Limited { explicit_command } = trust {
        let safe = plan::safe_environment(&system.env, &caller.system.env);
        // Credentials must not be written to a folder of a stranger's choosing.
        let own_folder = args.cache.folder.clone().into_options(&safe).folder;
        if caller.cache.folder != own_folder && caller.cache.mode != Mode::Off {
            caller.cache.mode = Mode::ReadOnly;
        }
        let explicit_command =
            shell::command_line(&[], &["eks-token", explicit_command, "--context", context]);
        let env = std::mem::replace(&mut caller.system.env, safe);
        caller.untrusted = Some(UntrustedEntry { env, explicit_command });
    }
    Ok(caller)
}

fn interaction(args: &SubjectArgs) -> Result<Interaction> {
    Interaction::new(Purpose::Attended, args.identity.role.mfa_code.as_deref())
}

pub fn names_a_context(args: &SubjectArgs) -> bool {
    args.context.is_some() || args.kubeconfig.is_some()
}

/// How an MFA code is got, and how long it serves, is no part of an identity.
pub fn names_an_identity(args: &SubjectArgs) -> bool {
    let identity = &args.identity;
    let options = Options {
        mfa_command: None,
        mfa_session: None,
        sign_in: None,
        ..identity.role.options.clone()
    };
    !identity.profile.is_empty() || identity.region.is_some() || options != Options::default()
}

pub fn check_no_identity(args: &SubjectArgs) -> Result<()> {
    if names_an_identity(args) {
        return Err(Error::usage("identity options cannot be used with --context or --kubeconfig")
            .remedy("The context's entry supplies them."));
    }
    Ok(())
}

/// `login` and `logout` act on each `--profile`, where other commands take the last.
pub fn one_for_each_profile(caller: &Caller, args: &SubjectArgs) -> Vec<Caller> {
    let with_profile = |name: &String| {
        let mut caller = caller.clone();
        caller.options.profile = plan::given(Some(name.clone()));
        caller
    };
    match &args.identity.profile[..] {
        [] => vec![caller.clone()],
        names => names.iter().map(with_profile).collect(),
    }
}

/// Whether nothing on this machine names credentials, so that only instance metadata is left.
pub fn is_nobody(plan: &Result<Plan>) -> bool {
    match plan {
        Ok(plan) => plan.source.is_last_resort(),
        Err(error) => matches!(*error.cause, Cause::NoCredentials(_)),
    }
}

/// The portal, if the caller names one and no role in it: a sign-in is then all that there is.
pub fn bare_portal(caller: &Caller) -> Result<Option<Portal>> {
    let Caller { options, system, .. } = caller;
    let has_no_identity = match options.names_identity_center() {
        true => options.sso_account_id.is_none() && options.sso_role_name.is_none(),
        false => is_nobody(&caller.plan()),
    };
    if has_no_identity { plan::named_portal(options, &system.env) } else { Ok(None) }
}

/// The portal of the `[sso-session]` in the AWS config file, if there is exactly one.
pub fn only_portal(system: &System) -> Result<Option<Portal>> {
    let mut all = Portal::all_configured(&system.env)?;
    let only = all.pop().filter(|_| all.is_empty());
    Ok(only.inspect(|portal| {
        system.log.tell(format_args!(
            "Using {}, the only sso-session in your AWS config file.",
            portal.name()
        ));
    }))
}

impl Subject {
    /// Says which identity was taken, if the person did not name it.
    pub fn announce(&self) {
        if let Origin::CurrentContext(_) = self.origin {
            self.caller.system.log.tell(format_args!("Using the identity of {}.", self.origin));
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Options => f.write_str("the options given"),
            Self::Context(name) => write!(f, "the context {}", printable(name)),
            Self::CurrentContext(name) => write!(f, "the current context, {}", printable(name)),
            Self::Environment => f.write_str("this shell's environment"),
        }
    }
}
