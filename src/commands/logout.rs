//! `logout`: ends a sign-in, and removes it with every session and token that came from it.

use std::collections::BTreeSet;

use super::subject::{self, Origin, Subject, Trust};
use crate::cache::{self, Cache, Mode};
use crate::cli::LogoutArgs;
use crate::error::{Error, Result};
use crate::kubeconfig::invocation::Invocation;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::mint::Caller;
use crate::net::aws::Aws;
use crate::plan::{self, LoginFile, Plan, Portal, SignIn};
use crate::sessions::sign_in::{self, Farewell, Keeper, remove_sessions_of_the_aws_cli};
use crate::system::System;

pub fn run(args: &LogoutArgs, system: &System) -> Result<()> {
    if args.all
        && (subject::names_a_context(&args.subject) || subject::names_an_identity(&args.subject))
    {
        return Err(Error::usage("--all cannot be used with a context or with identity options")
            .remedy("Remove one or the other."));
    }
    let trust = Trust::Limited { explicit_command: "logout" };
    let current =
        if args.all { None } else { subject::current_context(&args.subject, system, trust)? };
    let mut subject = current.map_or_else(|| subject::named(&args.subject, system), Ok)?;
    subject.announce();
    // Cached entries must be removed even if --no-cache is given.
    subject.caller.cache.mode = Mode::Normal;
    let Subject { caller, origin } = &subject;
    let mut logout =
        Logout { caller, cache: caller.open_cache(), removed: 0, has_ended_any: false };

    let outcome = match args.all {
        true => logout.everything(),
        false => subject::one_for_each_profile(caller, &args.subject)
            .iter()
            .try_for_each(|caller| logout.identity(caller, origin)),
    };
    logout.report(args.all, outcome.is_ok());
    outcome
}

struct Logout<'a> {
    caller: &'a Caller,
    cache: Cache<'a>,
    /// Cached sessions and tokens.
    removed: usize,
    has_ended_any: bool,
}

impl Logout<'_> {
    fn identity(&mut self, caller: &Caller, origin: &Origin) -> Result<()> {
        let plan = caller.plan();
        let has_no_identity = subject::is_nobody(&plan);
        let portal = match (subject::bare_portal(caller)?, origin) {
            (None, Origin::Environment) if has_no_identity => subject::only_portal(&caller.system)?,
            (portal, _) => portal,
        };
        match (portal, plan) {
            (Some(portal), _) => self.end(SignIn::IdentityCenter(&portal), &own_aws(caller)),
            (None, Ok(plan)) => self.all_of(caller, &plan),
            (None, Err(_)) if has_no_identity => Ok(()),
            (None, Err(error)) => Err(error),
        }
    }

    fn all_of(&mut self, caller: &Caller, plan: &Plan) -> Result<()> {
        if let Some(hidden) = caller.hidden_profile(plan) {
            self.all_of(caller, &hidden.meant)?;
        }
        for mfa in plan.devices(plan.last_step()) {
            self.removed += self.cache.forget_labelled(|word| word == mfa.serial);
        }
        for step in std::iter::successors(Some(plan.last_step()), |step| step.before()) {
            self.removed += self.cache.forget(plan.session_key(step));
        }
        let aws = Aws::new(&caller.system, &plan.settings);
        plan.source.traits().sign_in.map_or(Ok(()), |sign_in| self.end(sign_in, &aws))
    }

    /// Goes on past a file that cannot be removed, and reports the first such.
    fn everything(&mut self) -> Result<()> {
        let (env, aws) = (&self.caller.system.env, own_aws(self.caller));
        let configured = Portal::all_configured(env).unwrap_or_default();
        let mut outcomes = Vec::new();
        for path in sign_in::named_by_digest(&LoginFile::sso_folder(env)?, "json") {
            let named = configured.iter().find(|portal| portal.login.path == path).cloned();
            outcomes.push(match named.or_else(|| Portal::of_file(path.clone())) {
                Some(portal) => self.end(SignIn::IdentityCenter(&portal), &aws.anew()),
                // A client's registration, or a damaged sign-in.
                None => sign_in::remove(&path),
            });
        }
        for path in sign_in::named_by_digest(&LoginFile::console_folder(env)?, "json") {
            outcomes.push(
                sign_in::remove(&path)
                    .inspect(|()| self.say_ended("the AWS console", &Farewell::NotPossible)),
            );
        }
        remove_sessions_of_the_aws_cli(env);
        let system = &self.caller.system;
        for options in [self.caller.cache.clone()].into_iter().chain(caches_of_contexts(system)) {
            let cache = Cache::open_unsealed(system, &options);
            self.removed += cache.forget_labelled(|_| true);
            outcomes.push(cache.clear().map(|count| self.removed += count));
        }
        outcomes.into_iter().collect()
    }

    fn end(&mut self, sign_in: SignIn<'_>, aws: &Aws) -> Result<()> {
        let system = &self.caller.system;
        let was_there = sign_in.file().path.exists();
        let (farewell, removed) = Keeper { system, cache: &self.cache, sign_in }.end(aws)?;
        self.removed += removed;
        if let SignIn::IdentityCenter(_) = sign_in {
            remove_sessions_of_the_aws_cli(&system.env);
        }
        if was_there {
            self.say_ended(&sign_in.name(), &farewell);
        }
        Ok(())
    }

    fn say_ended(&mut self, name: &str, farewell: &Farewell) {
        let log = &self.caller.system.log;
        self.has_ended_any = true;
        match farewell {
            Farewell::Told | Farewell::NotNeeded => log.tell(format_args!("Signed out of {name}.")),
            Farewell::NotPossible => log.tell(format_args!(
                "Removed your sign-in to {name} from this machine. AWS offers no way to end it early."
            )),
            Farewell::NotTold(error) => {
                log.tell(format_args!("Removed your sign-in to {name} from this machine."));
                log.warn(format_args!(
                    "AWS was not told: {}\n  To end the sign-in there too, sign out in your AWS access portal.",
                    error.message()
                ));
            }
        }
    }

    fn report(&self, is_all: bool, is_complete: bool) {
        let log = &self.caller.system.log;
        match self.removed {
            0 if self.has_ended_any || !is_complete => {}
            0 if is_all => log.tell(format_args!("You were not signed in to anything.")),
            0 => log.tell(format_args!(
                "This identity has no sign-in to end. To sign out of everything, run: eks-token logout --all"
            )),
            count => log.tell(format_args!(
                "Removed {count} cached {}. A copy of {} elsewhere would work until it expires.",
                if count == 1 { "session or token" } else { "sessions and tokens" },
                if count == 1 { "it" } else { "them" }
            )),
        }
    }
}

/// The cache folders that the kubeconfig's entries name. Only our own files are removed from them.
fn caches_of_contexts(system: &System) -> Vec<cache::Options> {
    let config = Paths::find(None, &system.env).and_then(|paths| Kubeconfig::load(&paths));
    let entries = config
        .iter()
        .flat_map(Kubeconfig::selections)
        .filter_map(|selection| Invocation::of(&selection, &system.env).ok());
    let folders: BTreeSet<_> = entries.filter_map(|entry| entry.get.cache.folder).collect();
    folders
        .into_iter()
        .map(|folder| cache::Options { folder: Some(folder), ..cache::Options::default() })
        .collect()
}

/// A broken config file must not keep anyone from signing out.
fn own_aws(caller: &Caller) -> Aws {
    let Caller { system, options, .. } = caller;
    let from_variables = || plan::network_settings_of_variables(&system.env);
    Aws::new(
        system,
        &plan::network_settings(options, &system.env)
            .or_else(|_| from_variables())
            .unwrap_or_default(),
    )
}
