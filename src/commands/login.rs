//! `login`: does the interactive steps that an identity needs, such as a browser sign-in or an MFA
//! code, so that `get` can run without the user.

use super::status::describe_lifetime;
use crate::auth::caller::{Caller, LIFETIME_IF_KEPT};
use crate::auth::identity::{Digest, Identity, Portal, SUGGESTED_REUSE, SignIn, Step};
use crate::auth::sessions::{self, IdentityContext, SessionChain, SessionStatus};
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
    /// The sign-ins that this run has completed, so that profiles which share a sign-in open the
    /// browser only once.
    completed: Vec<Digest>,
}

pub fn run(args: LoginArgs, system: &System) -> Result<()> {
    let method = SignInMethod::chosen(&system.env, args.use_device_code, args.no_browser);
    let mut login = Login { method, is_only_if_needed: args.if_needed, completed: Vec::new() };
    let request =
        IdentityRequest { command: CommandName::Login, args: &args.subject.into(), system };
    let mut subjects = request.subjects()?;
    subjects.extend(profile_of_the_shell(&request, &subjects[0]));
    // A failure for one identity must not stop the sign-in to the others.
    let failures = subjects.iter().filter_map(|subject| login.log_in(subject).err());
    Error::combine("sign in", failures.collect())
}

/// Returns the shell's profile as a second subject, if the current context chose a different
/// identity. With `AWS_PROFILE` set, the user expects `login` to make `aws` work as well as
/// kubectl.
fn profile_of_the_shell(request: &IdentityRequest<'_>, chosen: &Subject) -> Option<Subject> {
    request.system.env.first(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])?;
    let shell = request.subject_of_the_environment().ok()?;
    let described =
        |subject: &Subject| subject.caller.identity().ok().map(|identity| identity.to_string());
    let is_from_current_context =
        matches!(chosen.chosen_by, ChosenBy::CurrentContext(_)) && !request.args.names_a_context();
    (is_from_current_context
        && !shell.has_no_credentials()
        && described(&shell) != described(chosen))
    .then_some(shell)
}

/// If `error` is that no credentials were found and the AWS config file has sso-sessions, replaces
/// it with an error that lists the `login` command for each.
fn suggest_sessions(error: Error, caller: &Caller) -> Error {
    let portals = Portal::all_configured(&caller.system().env).unwrap_or_default();
    if !matches!(*error.cause, Cause::NoCredentials(_)) || portals.is_empty() {
        return error;
    }
    let choices = portals.iter().map(|portal| caller.portal_login_advice(portal));
    Error::config("none of the sso-sessions in your AWS config file is named")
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
            let unattended = caller.with_interaction(Interaction::unattended());
            match unattended
                .with_session_chain(|chain| confirm(&unattended, chain, "Already signed in"))
            {
                // Go on to the interactive login. A credential helper may have failed only because
                // it had no terminal.
                Err(error)
                    if error.kind() == Kind::Login
                        || matches!(*error.cause, Cause::ProgramFailed { .. }) => {}
                outcome => return outcome,
            }
        }
        let completed = caller.with_session_chain(|chain| self.sign_in_with_browser(chain))?;
        self.completed.extend(completed);
        caller.with_session_chain(|chain| confirm(caller, chain, "Signed in"))
    }

    /// Signs in through the browser if the identity comes from IAM Identity Center. Returns the
    /// digest of the new sign-in, or `None` if it made none. A new sign-in changes the identity, so
    /// the caller must resolve that again afterwards.
    fn sign_in_with_browser(&self, chain: &SessionChain<'_>) -> Result<Option<Digest>> {
        if has_mfa(chain.context.identity) {
            let writable = chain.context.cache.check_writable(true);
            writable.map_err(|error| error.context("an MFA session could not be stored"))?;
        }
        let Some(sign_in @ SignIn::IdentityCenter(_)) =
            chain.context.identity.source.traits().sign_in
        else {
            return Ok(None);
        };
        let refresher = chain.context.refresher(sign_in);
        if self.completed.contains(&refresher.sign_in.provenance()) {
            return Ok(None);
        }
        // With MFA, the user may have run `login` only to enter an MFA code, so skip the browser
        // while the sign-in still works.
        if has_mfa(chain.context.identity) {
            match chain.source_session() {
                Err(error) if error.kind() == Kind::Login => {}
                outcome => return outcome.map(|_| None),
            }
        }
        refresher.begin(chain.context.aws(), self.method, IfBrowserBusy::Proceed)?;
        Ok(Some(refresher.sign_in.provenance()))
    }

    fn log_in_to_portal(&mut self, caller: &Caller, portal: &Portal) -> Result<()> {
        let system = caller.system();
        let sign_in = SignIn::IdentityCenter(portal);
        if self.is_only_if_needed || self.completed.contains(&sign_in.provenance()) {
            caller.portal_access(portal, Some(self.method))?;
        } else {
            let aws = caller.portal_client()?;
            let refresher = SignInRefresher { system, cache: &caller.open_cache(None), sign_in };
            refresher.begin(&aws, self.method, IfBrowserBusy::Proceed)?;
        }
        self.completed.push(sign_in.provenance());
        system.log.tell(format_args!("Signed in to {}.", portal.name()));
        Ok(())
    }
}

/// Gets the credentials that `get` would use. If AWS accepts them, prints `verdict` with the
/// identity and how long it lasts.
fn confirm(caller: &Caller, chain: &SessionChain<'_>, verdict: &str) -> Result<()> {
    let IdentityContext { system, identity, cache, .. } = *chain.context;
    let hidden = caller.hidden_profile(identity).map(|hidden| {
        let (variable, name) = (hidden.variable, hidden.name);
        format!("{variable} in your environment hides the profile {name}. Unset it, or pass --profile {name}.")
    });
    let attempt = || {
        let session = chain.session(LIFETIME_IF_KEPT)?;
        // Keys from a file, a variable or a credential helper may have expired or been revoked, and
        // no call to AWS has used them yet, so check them with STS.
        if identity.last_step() == Step::Source && !identity.source.traits().is_cached {
            chain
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
        &chain.context,
        caller.cache_options().keyring && cache.shares_credentials(),
    );
    let helper = identity.source.traits().program.filter(|helper| helper.reuse().is_none());
    let lifetime = describe_lifetime(&status, system.clock.now())
        .filter(|_| helper.is_none() || !matches!(status, SessionStatus::NoKnownExpiry));
    system.log.tell(format_args!("{verdict}: {identity}"));
    lifetime.iter().for_each(|lifetime| system.log.tell(format_args!("{lifetime}")));
    if let Some(helper) = helper {
        system.log.tell(format_args!(
            "{} will run again each time that kubectl needs a token, and may prompt you again.\n\
             To reuse its answer, add `reuse_helper = {SUGGESTED_REUSE}` to its profile, or run:\n  \
             eks-token kubeconfig convert --reuse-helper {SUGGESTED_REUSE}",
            helper.words[0]
        ));
    }
    Ok(())
}
