//! `login`: does whatever an identity needs from a person, so that `get` will need nothing.

use std::path::PathBuf;

use super::status::how_long;
use super::subject::{self, Origin, Subject, Trust};
use crate::cache::Mode;
use crate::cli::{LoginArgs, SubjectArgs};
use crate::error::{Cause, Error, Kind, Result};
use crate::mint::{Caller, LIFE_IF_KEPT};
use crate::net::aws::Aws;
use crate::plan::{self, Plan, Portal, SignIn, Step};
use crate::sessions::Sessions;
use crate::sessions::sign_in::Keeper;
use crate::sources::sso::Method;
use crate::sources::{Interaction, Purpose, sts};
use crate::system::System;

struct Login {
    method: Method,
    is_only_if_needed: bool,
    /// The sign-ins that this run has made, so that profiles which share one open one tab.
    made: Vec<PathBuf>,
}

pub fn run(args: LoginArgs, system: &System) -> Result<()> {
    let usual = Method::usual(&system.env);
    let method = Method {
        // With --no-browser the person opens the address themselves, so no display is needed.
        use_device_code: args.use_device_code || usual.use_device_code && !args.no_browser,
        open_browser: usual.open_browser && !args.no_browser,
    };
    let mut login = Login { method, is_only_if_needed: args.if_needed, made: Vec::new() };
    let Subject { caller, origin } = subject::named(&args.subject, system)?;
    match origin {
        Origin::Environment if has_nothing_to_do(&caller)? => {
            login.look_further(caller, &args.subject)
        }
        _ => subject::one_for_each_profile(&caller, &args.subject)
            .into_iter()
            .try_for_each(|caller| login.log_in(caller)),
    }
}

/// Whether nothing names an identity, and the default one needs nothing from a person.
fn has_nothing_to_do(caller: &Caller) -> Result<bool> {
    let needs_a_person = |plan: &Plan| {
        let traits = plan.source.traits();
        traits.sign_in.is_some() || traits.program.is_some() || has_mfa(plan)
    };
    let is_named = caller.system.env.first(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]).is_some();
    Ok(!is_named
        && subject::bare_portal(caller)?.is_none()
        && match caller.plan() {
            Ok(plan) => !needs_a_person(&plan),
            Err(error) => matches!(*error.cause, Cause::NoCredentials(_)),
        })
}

fn has_mfa(plan: &Plan) -> bool {
    plan.devices(plan.last_step()).next().is_some()
}

impl Login {
    fn look_further(&mut self, caller: Caller, args: &SubjectArgs) -> Result<()> {
        let trust = Trust::Limited { explicit_command: "login" };
        if let Some(subject) = subject::current_context(args, &caller.system, trust)? {
            subject.announce();
            return self.log_in(subject.caller);
        }
        match subject::only_portal(&caller.system)? {
            Some(portal) => self.log_in_to_portal(&caller, &portal),
            None => {
                let portals = Portal::all_configured(&caller.system.env)?;
                let choices: Vec<_> =
                    portals.iter().map(|portal| caller.portal_login_line(portal)).collect();
                self.log_in(caller).map_err(|error| match *error.cause {
                    Cause::NoCredentials(_) if !choices.is_empty() => Error::config(
                        "your AWS config file has several sso-sessions, and none is named",
                    )
                    .remedy(choices.join("\n")),
                    _ => error,
                })
            }
        }
    }

    fn log_in(&mut self, mut caller: Caller) -> Result<()> {
        if let Some(portal) = subject::bare_portal(&caller)? {
            return self.log_in_to_portal(&caller, &portal);
        }
        if self.is_only_if_needed {
            let alone = Caller {
                interaction: Interaction::new(Purpose::Unattended, None)?,
                ..caller.clone()
            };
            match alone.with_sessions(|sessions| confirm(&alone, sessions, "Already signed in")) {
                // A helper may be failing for want of a terminal.
                Err(error)
                    if error.kind() == Kind::Login
                        || matches!(*error.cause, Cause::ProgramFailed { .. }) => {}
                outcome => return outcome,
            }
        }
        caller.interaction.purpose = Purpose::Login;
        if caller.cache.mode == Mode::Normal {
            caller.cache.mode = Mode::Refresh;
        }
        let made = caller.with_sessions(|sessions| self.prepare(sessions))?;
        self.made.extend(made);
        caller.with_sessions(|sessions| confirm(&caller, sessions, "Signed in"))
    }

    /// Signs in if the source is Identity Center, which changes the plan. Returns the sign-in's file.
    fn prepare(&self, sessions: &Sessions<'_>) -> Result<Option<PathBuf>> {
        if has_mfa(sessions.plan) {
            let writable = sessions.cache.check_writable(true);
            writable.map_err(|error| error.context("an MFA session could not be stored"))?;
        }
        let Some(keeper @ Keeper { sign_in: SignIn::IdentityCenter(portal), .. }) =
            sessions.keeper()
        else {
            return Ok(None);
        };
        if self.made.contains(&portal.login.path) {
            return Ok(None);
        }
        // Someone who has come to enter a code is spared the browser while the sign-in works.
        if has_mfa(sessions.plan) {
            match sessions.source_session() {
                Err(error) if error.kind() == Kind::Login => {}
                outcome => return outcome.map(|_| None),
            }
        }
        keeper.begin(&sessions.aws().anew(), self.method)?;
        Ok(Some(portal.login.path.clone()))
    }

    fn log_in_to_portal(&mut self, caller: &Caller, portal: &Portal) -> Result<()> {
        let Caller { system, options, .. } = caller;
        if self.is_only_if_needed || self.made.contains(&portal.login.path) {
            caller.portal_access(portal, Some(self.method))?;
        } else {
            let aws = Aws::new(system, &plan::network_settings(options, &system.env)?);
            let keeper = Keeper {
                system,
                cache: &caller.open_cache(),
                sign_in: SignIn::IdentityCenter(portal),
            };
            keeper.begin(&aws, self.method)?;
        }
        self.made.push(portal.login.path.clone());
        system.log.tell(format_args!("Signed in to {}.", portal.name()));
        Ok(())
    }
}

/// Gets the credentials that `get` would, and reports success only if AWS accepts them.
fn confirm(caller: &Caller, sessions: &Sessions<'_>, verdict: &str) -> Result<()> {
    let Sessions { system, plan, cache, .. } = sessions;
    let hidden = caller.hidden_profile(plan).map(|hidden| {
        let (variable, name) = (hidden.variable, hidden.name);
        format!("{variable} in your environment hides the profile {name}. Unset it, or pass --profile {name}.")
    });
    let attempt = || {
        let session = sessions.session(LIFE_IF_KEPT)?;
        // Keys from a file, a variable or a program may be dead, so AWS is asked about them.
        if plan.last_step() == Step::Source && !plan.source.traits().is_stored {
            sessions.sts(&session).caller().map_err(|error| sts::explain(error, &plan.source))?;
        }
        Ok(())
    };
    attempt().map_err(|error: Error| match &hidden {
        Some(advice) => error.remedy(advice),
        None => error,
    })?;
    hidden.iter().for_each(|advice| system.log.warn(format_args!("{advice}")));
    let outlook = sessions.outlook(caller.cache.keyring && cache.shares_credentials());
    let span =
        how_long(&outlook, system.clock.now()).map(|span| format!("\n{span}")).unwrap_or_default();
    system.log.tell(format_args!("{verdict}: {plan}{span}"));
    Ok(())
}
