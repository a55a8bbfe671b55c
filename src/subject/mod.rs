//! Chooses the identity that `status`, `whoami`, `login`, `logout` and `doctor` act on.
//!
//! If no option names one, they act on the identity that kubectl would use: the current context's,
//! if that context is for EKS. The fallbacks are the identity in the environment, and then the
//! user's sign-in if there is only one.

mod only_sign_in;
mod request;
mod selector;

use std::fmt;

use crate::auth::caller::Caller;
use crate::auth::identity::{self, Identity, Options, Portal};
use crate::error::{Cause, Error, Result};
use crate::kubeconfig::{Context, ContextAuth, Kubeconfig, Paths};
use crate::system::System;
use crate::system::text::printable;
pub use request::{CommandName, IdentityRequest};
pub use selector::IdentitySelector;

/// The identity that a command acts on, and how it was chosen.
pub struct Subject {
    pub caller: Caller,
    /// Set if the subject is only an IAM Identity Center sign-in, with no account and role chosen.
    pub portal: Option<Portal>,
    pub chosen_by: ChosenBy,
    /// The cluster that the context's tokens are for, if a context chose the identity.
    pub cluster: Option<String>,
    /// A sentence that says why the current context was not used, if that may surprise the user.
    pub why_context_skipped: Option<String>,
}

/// How a [`Subject`] was chosen. Each string is the name of a context.
pub enum ChosenBy {
    Options,
    Context(String),
    CurrentContext(String),
    Environment,
    /// The one sign-in that the kubeconfig's contexts share. The string names the first context
    /// that uses it.
    SignInOfContexts(String),
    OnlySsoSession,
}

impl IdentityRequest<'_> {
    /// Chooses the identity from the options, or else loads the kubeconfig and calls
    /// [`Self::subject_in`].
    pub fn subject(&self) -> Result<Subject> {
        let Self { args, system, .. } = *self;
        if args.names_an_identity() {
            args.check_no_context()?;
            return self.subject_of_the_options();
        }
        let config = match Paths::find(args.kubeconfig.as_deref(), &system.env) {
            Ok(paths) => Kubeconfig::load(&paths)?,
            Err(_) if !args.names_a_context() => Kubeconfig::merge(Vec::new()),
            Err(error) => return Err(error),
        };
        self.subject_in(&config)
    }

    /// Chooses the identity from a kubeconfig that is already loaded, or from the fallbacks. The
    /// arguments must have no option that names an identity.
    pub fn subject_in(&self, config: &Kubeconfig) -> Result<Subject> {
        let env = &self.system.env;
        if self.args.names_a_context() {
            let context = config.require_context(self.args.context.as_deref())?;
            return self.subject_of(context, config.entries_of(context)?.read(env));
        }
        let why_context_skipped = match config
            .current_context()
            .map(|_| config.require_context(None))
        {
            None => None,
            Some(Err(error)) => {
                Some(format!("The current context is not used: {}.", error.message()))
            }
            Some(Ok(context)) => match config.read(context, env) {
                ContextAuth::NotForEks => None,
                ContextAuth::Wrapped => Some(format!(
                    "The current context, {}, gets its token through another program, so kubectl may be someone else.",
                    printable(&context.name)
                )),
                auth => return self.subject_of(context, auth),
            },
        };
        Ok(Subject { why_context_skipped, ..self.subject_without_a_context(config)? })
    }

    /// Returns a subject for each `--profile`, or the one usual subject if that option is not
    /// repeated. `login` and `logout` act on every profile, whereas other commands use only the
    /// last.
    pub fn subjects(&self) -> Result<Vec<Subject>> {
        let (last, profiles) = (self.subject()?, &self.args.identity.profile);
        let earlier = profiles.iter().take(profiles.len().saturating_sub(1)).map(|name| {
            let profile = identity::reject_empty("--profile", Some(name.clone()))?;
            let options = Options { profile, ..last.caller.options().clone() };
            Subject::of(last.caller.with_options(options), ChosenBy::Options)
        });
        let mut subjects = earlier.collect::<Result<Vec<_>>>()?;
        subjects.push(last);
        Ok(subjects)
    }

    pub fn subject_of_the_options(&self) -> Result<Subject> {
        Subject::of(self.caller_of_options()?, ChosenBy::Options)
    }

    pub fn subject_of_the_environment(&self) -> Result<Subject> {
        Subject::of(self.caller_of_options()?, ChosenBy::Environment)
    }

    fn subject_of(&self, context: &Context, auth: ContextAuth) -> Result<Subject> {
        let (invocation, name) = (auth.require_direct(context)?, context.name.clone());
        let cluster = Some(invocation.get.cluster.clone());
        let caller = self.caller_of_entry(&name, invocation)?;
        let chosen_by = match self.args.context {
            Some(_) => ChosenBy::Context(name),
            None => ChosenBy::CurrentContext(name),
        };
        Ok(Subject { cluster, ..Subject::of(caller, chosen_by)? })
    }

    fn subject_without_a_context(&self, config: &Kubeconfig) -> Result<Subject> {
        let environment = self.subject_of_the_environment()?;
        if !environment.has_no_credentials() {
            return Ok(environment);
        }
        let only = only_sign_in::of_contexts(self, config, &environment.caller)
            .or_else(|| only_sign_in::of_the_only_sso_session(&environment.caller));
        Ok(only.unwrap_or(environment))
    }
}

impl Subject {
    fn of(caller: Caller, chosen_by: ChosenBy) -> Result<Self> {
        let options = caller.options();
        let has_no_role = match options.names_identity_center() {
            true => options.sso_account_id.is_none() && options.sso_role_name.is_none(),
            false => has_no_credentials(&caller.identity()),
        };
        let portal = has_no_role.then(|| identity::named_portal(options, &caller.system().env));
        Ok(Self {
            portal: portal.transpose()?.flatten(),
            caller,
            chosen_by,
            cluster: None,
            why_context_skipped: None,
        })
    }

    /// Whether no credentials are configured on this machine, which leaves only EC2 instance
    /// metadata to try.
    pub fn has_no_credentials(&self) -> bool {
        self.portal.is_none() && has_no_credentials(&self.caller.identity())
    }

    /// Returns a sentence that says which identity was chosen, or `None` if the user named it.
    pub fn choice(&self) -> Option<String> {
        match &self.chosen_by {
            ChosenBy::Options | ChosenBy::Context(_) => None,
            ChosenBy::CurrentContext(_) | ChosenBy::Environment => {
                Some(format!("Using the identity of {}.", self.chosen_by))
            }
            ChosenBy::SignInOfContexts(_) | ChosenBy::OnlySsoSession => {
                Some(format!("Using {}.", self.chosen_by))
            }
        }
    }

    /// Tells the user which identity was chosen, unless they named it, and why the current context
    /// was skipped.
    pub fn announce(&self) {
        let System { log, .. } = self.caller.system();
        self.why_context_skipped
            .iter()
            .cloned()
            .chain(self.choice())
            .for_each(|it| log.tell(format_args!("{it}")));
    }

    /// Returns the error for a command that needs a role, when the subject is only a sign-in to
    /// `portal`.
    pub fn missing_role_error(&self, portal: &Portal) -> Error {
        let example = match &self.chosen_by {
            ChosenBy::SignInOfContexts(context) => format!(", such as {}", printable(context)),
            _ => String::new(),
        };
        Error::config(format!(
            "your sign-in to {} may give several roles, and none is named",
            portal.name()
        ))
        .remedy(format!("Name a profile with --profile, or a context with --context{example}."))
    }
}

fn has_no_credentials(identity: &Result<Identity>) -> bool {
    match identity {
        Ok(identity) => identity.source.is_last_resort(),
        Err(error) => matches!(*error.cause, Cause::NoCredentials(_)),
    }
}

impl ChosenBy {
    pub fn is_a_context(&self) -> bool {
        matches!(self, Self::Context(_) | Self::CurrentContext(_))
    }
}

impl fmt::Display for ChosenBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Options => f.write_str("the options given"),
            Self::Context(name) => write!(f, "the context {}", printable(name)),
            Self::CurrentContext(name) => write!(f, "the current context, {}", printable(name)),
            Self::Environment => f.write_str("this shell's environment"),
            Self::SignInOfContexts(_) => f.write_str("the only sign-in that your contexts use"),
            Self::OnlySsoSession => f.write_str("the only sso-session in your AWS config file"),
        }
    }
}
