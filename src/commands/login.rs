//! `login`: does whatever an identity needs from a person, so that `get` will need nothing.

use super::status::how_long;
use crate::auth::caller::{Caller, LIFETIME_IF_KEPT};
use crate::auth::identity::{Digest, Identity, Portal, SignIn, Step};
use crate::auth::sessions::{
    SessionChain, {self, IdentityContext},
};
use crate::auth::sign_in::{IfBrowserBusy, SignInRefresher};
use crate::auth::sources::sso::SignInMethod;
use crate::auth::sources::{Interaction, sts};
use crate::cli::LoginArgs;
use crate::error::{Advice, Cause, Error, Kind, Result};
use crate::subject::{ChosenBy, CommandName, IdentityRequest, Subject};
use crate::system::System;

struct Login {
    method: SignInMethod,
    is_only_if_needed: bool,
    /// The sign-ins that this run has made, so that profiles which share one open one tab.
    made: Vec<Digest>,
}

pub fn run(args: LoginArgs, system: &System) -> Result<()> {
    let method = SignInMethod::chosen(&system.env, args.use_device_code, args.no_browser);
    let mut login = Login { method, is_only_if_needed: args.if_needed, made: Vec::new() };
    let request =
        IdentityRequest { command: CommandName::Login, args: &args.subject.into(), system };
    let mut subjects = request.subjects()?;
    subjects.extend(profile_of_the_shell(&request, &subjects[0]));
    // One that fails must not keep the person from the others.
    let failures = subjects.iter().filter_map(|subject| login.log_in(subject).err());
    Error::of_all("sign in", failures.collect())
}

/// With `AWS_PROFILE` set, a person expects `aws` to work afterwards as well as kubectl.
fn profile_of_the_shell(request: &IdentityRequest<'_>, chosen: &Subject) -> Option<Subject> {
    request.system.env.first(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])?;
    let shell = request.subject_of_the_environment().ok()?;
    let described =
        |subject: &Subject| subject.caller.identity().ok().map(|identity| identity.to_string());
    let is_kubectls =
        matches!(chosen.chosen_by, ChosenBy::CurrentContext(_)) && !request.args.names_a_context();
    (is_kubectls && !shell.has_no_credentials() && described(&shell) != described(chosen))
        .then_some(shell)
}

/// Where several sso-sessions are all that there is to choose from, says how to name each.
fn suggest_sessions(error: Error, caller: &Caller) -> Error {
    let portals = Portal::all_configured(&caller.system().env).unwrap_or_default();
    if !matches!(*error.cause, Cause::NoCredentials(_)) || portals.is_empty() {
        return error;
    }
    let choices = portals.iter().map(|portal| caller.portal_login_line(portal));
    Error::config("your AWS config file has several sso-sessions, and none is named")
        .remedy(choices.fold(Advice::default(), Advice::and))
}

fn has_mfa(identity: &Identity) -> bool {
    identity.devices(identity.last_step()).next().is_some()
}

impl Login {
    fn log_in(&mut self, subject: &Subject) -> Result<()> {
        subject.announce();
        let caller = &subject.caller;
        match &subject.portal {
            Some(portal) => self.log_in_to_portal(caller, portal),
            None => self.log_in_as(caller).map_err(|error| suggest_sessions(error, caller)),
        }
    }

    fn log_in_as(&mut self, caller: &Caller) -> Result<()> {
        if self.is_only_if_needed {
            let alone = caller.with_interaction(Interaction::unattended());
            match alone.with_sessions(|sessions| confirm(&alone, sessions, "Already signed in")) {
                // A helper may be failing for want of a terminal.
                Err(error)
                    if error.kind() == Kind::Login
                        || matches!(*error.cause, Cause::ProgramFailed { .. }) => {}
                outcome => return outcome,
            }
        }
        let made = caller.with_sessions(|sessions| self.prepare(sessions))?;
        self.made.extend(made);
        caller.with_sessions(|sessions| confirm(caller, sessions, "Signed in"))
    }

    /// Signs in if the source is Identity Center, which changes the identity. Gives the sign-in that it made.
    fn prepare(&self, sessions: &SessionChain<'_>) -> Result<Option<Digest>> {
        if has_mfa(sessions.context.identity) {
            let writable = sessions.context.cache.check_writable(true);
            writable.map_err(|error| error.context("an MFA session could not be stored"))?;
        }
        let Some(sign_in @ SignIn::IdentityCenter(_)) =
            sessions.context.identity.source.traits().sign_in
        else {
            return Ok(None);
        };
        let refresher = sessions.context.refresher(sign_in);
        if self.made.contains(&refresher.sign_in.provenance()) {
            return Ok(None);
        }
        // Someone who has come to enter a code is spared the browser while the sign-in works.
        if has_mfa(sessions.context.identity) {
            match sessions.source_session() {
                Err(error) if error.kind() == Kind::Login => {}
                outcome => return outcome.map(|_| None),
            }
        }
        refresher.begin(sessions.context.aws(), self.method, IfBrowserBusy::Proceed)?;
        Ok(Some(refresher.sign_in.provenance()))
    }

    fn log_in_to_portal(&mut self, caller: &Caller, portal: &Portal) -> Result<()> {
        let system = caller.system();
        let sign_in = SignIn::IdentityCenter(portal);
        if self.is_only_if_needed || self.made.contains(&sign_in.provenance()) {
            caller.portal_access(portal, Some(self.method))?;
        } else {
            let aws = caller.portal_client()?;
            let refresher = SignInRefresher { system, cache: &caller.open_cache(None), sign_in };
            refresher.begin(&aws, self.method, IfBrowserBusy::Proceed)?;
        }
        self.made.push(sign_in.provenance());
        system.log.tell(format_args!("Signed in to {}.", portal.name()));
        Ok(())
    }
}

/// Gets the credentials that `get` would, and reports success only if AWS accepts them.
fn confirm(caller: &Caller, sessions: &SessionChain<'_>, verdict: &str) -> Result<()> {
    let IdentityContext { system, identity, cache, .. } = *sessions.context;
    let hidden = caller.hidden_profile(identity).map(|hidden| {
        let (variable, name) = (hidden.variable, hidden.name);
        format!("{variable} in your environment hides the profile {name}. Unset it, or pass --profile {name}.")
    });
    let attempt = || {
        let session = sessions.session(LIFETIME_IF_KEPT)?;
        // Keys from a file, a variable or a program may be dead, so AWS is asked about them.
        if identity.last_step() == Step::Source && !identity.source.traits().is_stored {
            sessions
                .context
                .sts(&session)
                .caller()
                .map_err(|error| sts::explain(error, &identity.source))?;
        }
        Ok(())
    };
    attempt().map_err(|error: Error| match &hidden {
        Some(advice) => error.remedy(advice.as_str()),
        None => error,
    })?;
    hidden.iter().for_each(|advice| system.log.warn(format_args!("{advice}")));
    let status = sessions::status(
        &sessions.context,
        caller.cache_options().keyring && cache.shares_credentials(),
    );
    let span =
        how_long(&status, system.clock.now()).map(|span| format!("\n{span}")).unwrap_or_default();
    system.log.tell(format_args!("{verdict}: {identity}{span}"));
    Ok(())
}
