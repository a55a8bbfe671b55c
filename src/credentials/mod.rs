//! Carries out a [`Plan`]: its source, then each role hop, reusing cached sessions on the way.

mod console;
mod container;
mod fetch;
pub mod helper;
mod instance;
mod mfa;
pub mod replay;
mod role;
mod session;
mod shared_login;
pub mod sso;
pub mod sts;
pub mod web_identity;

use crate::cache::{Cache, Entry, Lock, Name, Patience};
use crate::error::{Error, Kind, Recovery, Result};
use crate::net::aws::{Aws, LARGE_OFFSET};
use crate::plan::{Hop, Options, Plan, Source};
use crate::secret::Keys;
use crate::system::System;
use crate::system::clock::{MINUTE, format_span};
pub use mfa::{Interaction, parse_code};
pub use session::{Need, PROMPT_BELOW, Session};
use session::{RENEW_AT_AGE, Verdict};
use sts::Sts;

/// The code of an error that says only that we held back.
pub const WITHHELD: &str = "Withheld";

/// A step of the plan is named by its depth: 0 is the source, and `n` is the `n`th hop.
pub struct Broker<'a> {
    pub system: &'a System,
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub cache: &'a Cache<'a>,
    pub interaction: &'a Interaction,
    pub aws: Aws,
}

impl Broker<'_> {
    /// The credentials that the whole plan gives.
    pub fn session(&self, need: Need) -> Result<Session> {
        self.session_at(self.plan.hops.len(), need).map(|entry| entry.value)
    }

    /// The same, with the seconds after which it is due for renewal, if its age will be the reason.
    pub fn session_until_renewal(&self, need: Need) -> Result<(Session, Option<i64>)> {
        let depth = self.plan.hops.len();
        let Entry { value, age, .. } = self.session_at(depth, need)?;
        Ok((value, Some(RENEW_AT_AGE - age).filter(|&left| left > 0 && !self.asks_for_code(depth))))
    }

    /// The credentials that the source gives, before any hop.
    pub fn source_session(&self) -> Result<Session> {
        self.session_at(0, Need { life: 1, may_prompt: false }).map(|entry| entry.value)
    }

    /// Holds off other callers of this plan, so that they can use our result.
    pub fn lock(&self) -> Result<Lock<'_>> {
        self.lock_at(self.plan.hops.len())
    }

    pub fn sts(&self, session: &Session) -> Sts {
        Sts::new(&self.aws, &session.sts_host(self.plan), Some(&session.keys))
    }

    fn session_at(&self, depth: usize, need: Need) -> Result<Entry<Session>> {
        let log = &self.system.log;
        let fresh = |value| Entry { value, age: 0, is_new: true };
        if let (0, Source::Keys(keys, _)) = (depth, &self.plan.source) {
            return self.unexpired(keys.clone(), None).map(fresh);
        }

        let _lock = self.lock_at(depth)?;
        let now = self.system.clock.now();
        let cached = match self.cached_session(depth)? {
            Some(entry) => match session::judge(&entry, self.asks_for_code(depth), need, now) {
                Verdict::Reuse => {
                    log.note(format_args!(
                        "reusing the session, with {} left: {}",
                        format_span(entry.value.life(now)),
                        self.plan.describe(depth)
                    ));
                    return Ok(entry);
                }
                Verdict::Renew(reason) => {
                    log.note(format_args!("renewing the session, since {reason}"));
                    Some(entry)
                }
            },
            None => None,
        };

        let may_prompt = need.may_prompt
            && cached.as_ref().is_none_or(|entry| entry.value.life(now) < PROMPT_BELOW);
        match self.renew_for_all(depth, may_prompt) {
            Ok(session) => Ok(fresh(session)),
            Err(error) => {
                match cached.filter(|entry| entry.value.life(self.system.clock.now()) > 0) {
                    Some(entry) if error.recovery == Recovery::ServeCached => {
                        log.note(format_args!(
                            "keeping the session, which is still valid: {}",
                            error.message
                        ));
                        Ok(entry)
                    }
                    _ => Err(error),
                }
            }
        }
    }

    fn lock_at(&self, depth: usize) -> Result<Lock<'_>> {
        let (key, runs_helper) = match &self.plan.source {
            Source::Helper(helper) if depth == 0 => (helper.key, true),
            source => (self.plan.session_key(depth), matches!(source, Source::Helper(_))),
        };
        let may_ask = runs_helper || (1..=depth).any(|depth| self.asks_for_code(depth));
        let lock =
            self.cache.lock(key, if may_ask { Patience::ForAPerson } else { Patience::Brief })?;
        if lock.waited {
            self.check_plan_is_current()?;
        }
        Ok(lock)
    }

    fn check_plan_is_current(&self) -> Result<()> {
        if Plan::resolve(self.options, &self.system.env)? == *self.plan {
            Ok(())
        } else {
            Err(plan_changed())
        }
    }

    fn asks_for_code(&self, depth: usize) -> bool {
        self.plan.hops[..depth].last().is_some_and(|hop| hop.mfa.is_some())
    }

    /// Long-term keys and what a helper or a platform hands us are never stored.
    fn is_stored(&self, depth: usize) -> bool {
        depth > 0 || matches!(self.plan.source, Source::WebIdentity(_) | Source::Sso(_))
    }

    fn cached_session(&self, depth: usize) -> Result<Option<Entry<Session>>> {
        let name = Name::Session(self.plan.session_key(depth));
        let Some(mut entry) =
            self.is_stored(depth).then(|| self.cache.get::<Session>(name)).flatten()
        else {
            return Ok(None);
        };
        if entry.value.offset.abs() > LARGE_OFFSET && !entry.is_new && self.aws.offset().is_none() {
            // The clock may have been set since. Any reply shows, even a refusal.
            if let (Err(error), None) = (self.sts(&entry.value).caller(), self.aws.offset()) {
                return Err(error.context("cannot check this machine's clock, which was wrong"));
            }
        }
        entry.value.offset = self.aws.offset().unwrap_or(entry.value.offset);
        Ok(Some(entry))
    }

    /// Renews, and leaves the outcome for the callers that are waiting on our lock.
    fn renew_for_all(&self, depth: usize, may_prompt: bool) -> Result<Session> {
        let key = self.plan.session_key(depth);
        if let Some(Entry { value: error, is_new: true, .. }) =
            self.cache.get::<Error>(Name::Failure(key))
        {
            self.system.log.note(format_args!(
                "another eks-token has just failed at this, so it is not tried again"
            ));
            return Err(error);
        }
        let label = self.plan.describe(depth);
        self.system.log.note(format_args!("getting credentials: {label}"));
        let outcome = match self.plan.hops[..depth].last() {
            Some(hop) => self.take_hop(hop, depth, may_prompt),
            // A token file may have been rotated since we read it.
            None => self.ask_source().map_err(|error| match error.kind {
                Kind::Refused => self.check_plan_is_current().err().unwrap_or(error),
                _ => error,
            }),
        };
        match &outcome {
            Ok(session) if self.is_stored(depth) => {
                self.cache.put(Name::Session(key), session, session.usable_until(), label)
            }
            Err(error) if concerns_every_caller(error) => {
                self.cache.put(Name::Failure(key), error, self.system.clock.now() + MINUTE, label)
            }
            _ => {}
        }
        outcome
    }

    fn ask_source(&self) -> Result<Session> {
        let Self { plan, aws, .. } = self;
        let mut instance_region = None;
        let keys = match &plan.source {
            Source::Keys(keys, _) => keys.clone(),
            Source::WebIdentity(web) => web_identity::exchange(aws, &plan.sts_host(), web)?,
            Source::Sso(sso) => sso::credentials(self, sso)?,
            Source::Console(console) => console::credentials(self, console)?,
            Source::Helper(helper) => helper::credentials(self, helper)?,
            Source::Container(container) => container::credentials(&aws.net, container)?,
            Source::Instance(instance) => {
                let metadata = instance::Metadata::connect(&aws.net, instance)?;
                if plan.region.is_none() {
                    instance_region = metadata.region()?;
                }
                metadata.credentials()?
            }
        };
        self.unexpired(keys, instance_region)
    }

    fn take_hop(&self, hop: &Hop, depth: usize, may_prompt: bool) -> Result<Session> {
        if let Some(mfa) = hop.mfa.as_ref().filter(|_| !may_prompt) {
            return Err(mfa::cannot_ask(mfa, "the session at hand will do"));
        }
        let need = Need { life: 1, may_prompt };
        let mut base = self.session_at(depth - 1, need)?;
        let mut outcome = role::assume(self, hop, &base.value);
        let is_cheap_to_retry = self.interaction.may_spend
            && !self.asks_for_code(depth)
            && !self.asks_for_code(depth - 1);
        if !base.is_new
            && outcome
                .as_ref()
                .is_err_and(|error| role::may_blame_the_session(error, is_cheap_to_retry))
        {
            self.cache.forget(&[self.plan.session_key(depth - 1)]);
            base = self.session_at(depth - 1, need)?;
            outcome = role::assume(self, hop, &base.value);
        }
        self.unexpired(outcome?, base.value.instance_region)
    }

    fn unexpired(&self, keys: Keys, instance_region: Option<String>) -> Result<Session> {
        let session = Session { keys, offset: self.aws.offset().unwrap_or(0), instance_region };
        if session.life(self.system.clock.now()) > 0 {
            return Ok(session);
        }
        Err(Error::config(format!(
            "the credentials have expired, or will within a minute: {}",
            self.plan.source
        ))
        .remedy("Renew them at their source, and check this machine's clock."))
    }
}

/// Another caller may have a terminal or a code that we lack.
fn concerns_every_caller(error: &Error) -> bool {
    let is_our_own_lack = error.kind == Kind::Login && error.code.is_none();
    !is_our_own_lack && error.recovery != Recovery::ResolveAgain
}

/// The next step is one that the [`Interaction`] forbids.
fn withheld(need: impl Into<String>) -> Error {
    Error::login(need).code(WITHHELD).recovery(Recovery::ServeCached)
}

fn plan_changed() -> Error {
    Error::other("the AWS configuration or sign-in keeps changing while it is being used")
        .remedy("Try again.")
        .recovery(Recovery::ResolveAgain)
}
