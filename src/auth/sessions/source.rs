//! The credentials of an identity's source, before any role is assumed.
//!
//! Some sources can start returning a different principal without any file or variable changing,
//! such as a `credential_process`, a credential server or instance metadata. Such a source is asked
//! at the start of every run, and its answer is part of the cache keys, so that one principal never
//! gets another's cached session.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use super::context::IdentityContext;
use super::engine::Requirement;
use super::fetch;
use super::session::Session;
use super::source_answer::{self, SourceAnswer};
use crate::auth::cache::Entry;
use crate::auth::identity::{Digest, Source, Step};
use crate::auth::sources::web_identity;
use crate::error::{Cause, Error, Result};
use crate::system::secret::Secret;

pub struct SourceCredentials<'a> {
    context: Rc<IdentityContext<'a>>,
    /// The answer of a source that is asked on every run. It is kept so that one run asks only
    /// once.
    answer: RefCell<Option<SourceAnswer>>,
    /// The credentials that this run has fetched, kept for the other sources that are never cached
    /// on disk.
    fetched: RefCell<Option<Session>>,
}

impl<'a> SourceCredentials<'a> {
    pub fn new(context: Rc<IdentityContext<'a>>) -> Self {
        Self { context, answer: RefCell::default(), fetched: RefCell::default() }
    }

    /// Returns the credentials of a source that is not cached on disk, or `None` if they still have
    /// to be fetched. A source that is asked on every run is asked here if necessary.
    pub fn in_memory(&self, requirement: Requirement) -> Result<Option<Entry<Session>>> {
        let IdentityContext { system, identity, .. } = *self.context;
        if let Some(keys) = identity.source.static_keys(system.clock.now()) {
            return self.context.new_session(keys, None).map(Entry::new).map(Some);
        }
        if identity.source.traits().is_asked_every_time {
            return self.session_from_answer(requirement).map(Some);
        }
        Ok(self.fetched.borrow().clone().map(Entry::new))
    }

    /// Fetches new credentials from their issuer.
    pub fn fetch(&self) -> Result<Session> {
        let source = &self.context.identity.source;
        let session = match source {
            Source::WebIdentity(web) if source.traits().is_asked_every_time => {
                fetch::with_oidc_token(&self.context, web, || self.take_oidc_token())?
            }
            _ => fetch::from_source(&self.context)?,
        };
        Ok(self.fetched.borrow_mut().insert(session).clone())
    }

    /// Returns a digest that identifies the source's current principal, for the cache key of
    /// `step`. Returns `None` for a source that is not asked on every run.
    ///
    /// For the source's own step, this is the answer's fingerprint. For later steps it is the owner
    /// of the keys, so that role sessions stay cached when the source rotates its temporary keys.
    pub fn current_principal_digest(&self, step: Step) -> Result<Option<Digest>> {
        let source = &self.context.identity.source;
        if !source.traits().is_asked_every_time {
            return Ok(None);
        }
        let mut answer = self.answer().map_err(|error| match source {
            Source::WebIdentity(web) => web_identity::cannot_assume(error, web),
            _ => error,
        })?;
        if step == Step::Source {
            return Ok(Some(answer.fingerprint));
        }
        let owner = answer.owner(&self.context)?;
        self.answer.replace(Some(answer));
        Ok(Some(owner))
    }

    /// Returns whether getting the source's credentials would run a helper again before its
    /// `--reuse-helper` period is over.
    pub fn would_run_a_reused_helper(&self) -> bool {
        self.answer.borrow().as_ref().is_some_and(|it| it.is_reused() && it.session.is_none())
    }

    /// Returns how long the credential helper took, if the user has not decided about its reuse.
    pub fn time_of_helper(&self) -> Option<Duration> {
        self.context
            .identity
            .source
            .traits()
            .program
            .filter(|helper| helper.is_reuse_undecided())?;
        self.answer.borrow().as_ref()?.took
    }

    /// Returns the credentials that a helper returned to an earlier run, if this run is reusing
    /// them.
    pub fn reused_session(&self) -> Option<Session> {
        self.answer.borrow().as_ref().filter(|answer| answer.is_reused())?.session.clone()
    }

    /// Discards an answer that is being reused from an earlier run, after AWS has refused its
    /// credentials.
    pub fn forget_reused_answer(&self) {
        if let Some(answer) = self.answer.borrow_mut().as_mut().filter(|it| it.is_reused()) {
            source_answer::remove_cached(&self.context);
            answer.session = None;
        }
    }

    /// Returns the credentials in the source's answer. Asks the source again if the answer has
    /// none, or if it comes from an earlier run and `requirement` rules that out.
    fn session_from_answer(&self, requirement: Requirement) -> Result<Entry<Session>> {
        let mut answer = self.answer()?;
        if answer.session.is_none() || requirement.only_new && answer.is_reused() {
            answer = self.ask_again()?;
        }
        let is_new = !answer.is_reused();
        let session = answer.session.ok_or_else(|| Error::other("the source gave no keys"))?;
        let mut entry = Entry { is_new, ..Entry::new(session) };
        if !is_new {
            self.context.update_clock_offset(&mut entry)?;
        }
        Ok(entry)
    }

    /// Returns an OIDC token that this run has not used yet. The first call takes the one in the
    /// source's answer, if there is one, and any other call asks the source for a new one.
    fn take_oidc_token(&self) -> Result<Secret> {
        let take = || self.answer.borrow_mut().as_mut()?.oidc_token.take();
        if let Some(token) = take() {
            return Ok(token);
        }
        self.ask_again()?;
        take().ok_or_else(|| Error::other("the source gave no token"))
    }

    fn answer(&self) -> Result<SourceAnswer> {
        let known = self.answer.borrow().clone();
        known.map_or_else(
            || source_answer::obtain(&self.context).map(|it| self.remember_answer(it)),
            Ok,
        )
    }

    /// Asks the source again. Fails with [`Cause::FilesChanged`] if the answer has a different
    /// fingerprint: this run has looked up cache entries by the earlier one, so it must start
    /// again.
    fn ask_again(&self) -> Result<SourceAnswer> {
        let earlier = self.answer()?;
        let answer = self.remember_answer(source_answer::ask(&self.context)?);
        if answer.fingerprint != earlier.fingerprint {
            return Err(Cause::FilesChanged.into());
        }
        Ok(answer)
    }

    fn remember_answer(&self, answer: SourceAnswer) -> SourceAnswer {
        self.answer.borrow_mut().insert(answer).clone()
    }
}
