//! The credentials of an identity's source, before any role is assumed.
//!
//! Some sources can change who they are without any file changing: a `credential_process`, a
//! credential server, or instance metadata. Such a source is asked first in every run, because
//! cached sessions are looked up by its answer.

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
    /// The answer of a source that can change unseen, kept so that one run asks it once.
    answer: RefCell<Option<SourceAnswer>>,
    /// The same for any other source whose credentials are never cached on disk.
    fetched: RefCell<Option<Session>>,
}

impl<'a> SourceCredentials<'a> {
    pub fn new(context: Rc<IdentityContext<'a>>) -> Self {
        Self { context, answer: RefCell::default(), fetched: RefCell::default() }
    }

    /// The credentials of a source that is not cached on disk. `None` if they have yet to be fetched.
    pub fn in_memory(&self, need: Requirement) -> Result<Option<Entry<Session>>> {
        let IdentityContext { system, identity, .. } = *self.context;
        if let Some(keys) = identity.source.static_keys(system.clock.now()) {
            return self.context.new_session(keys, None).map(Entry::new).map(Some);
        }
        if identity.source.traits().is_asked_every_time {
            return self.answered_session(need).map(Some);
        }
        Ok(self.fetched.borrow().clone().map(Entry::new))
    }

    /// Gets new credentials from where they are issued.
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

    /// A digest of who the source is now, for the cache key of `step`. `None` if the source cannot change unseen.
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

    /// Whether fetching would run a helper again before its `--reuse-helper` time is over.
    pub fn would_run_a_reused_helper(&self) -> bool {
        self.answer.borrow().as_ref().is_some_and(|it| it.is_reused() && it.session.is_none())
    }

    /// How long the helper took, if it is one that runs on every call.
    pub fn time_of_helper(&self) -> Option<Duration> {
        self.context.identity.source.traits().program.filter(|helper| helper.reuse.is_none())?;
        self.answer.borrow().as_ref()?.took
    }

    /// The credentials that a helper gave to an earlier run, if this run is reusing them.
    pub fn reused_session(&self) -> Option<Session> {
        self.answer.borrow().as_ref().filter(|answer| answer.is_reused())?.session.clone()
    }

    /// Drops a reused answer, after AWS has refused its credentials.
    pub fn forget_reused_answer(&self) {
        if let Some(answer) = self.answer.borrow_mut().as_mut().filter(|it| it.is_reused()) {
            source_answer::remove_cached(&self.context);
            answer.session = None;
        }
    }

    fn answered_session(&self, need: Requirement) -> Result<Entry<Session>> {
        let mut answer = self.answer()?;
        if answer.session.is_none() || need.only_new && answer.is_reused() {
            answer = self.ask_again()?;
        }
        let is_new = !answer.is_reused();
        let session = answer.session.ok_or_else(|| Error::other("the source gave no keys"))?;
        let mut entry = Entry { is_new, ..Entry::new(session) };
        if !is_new {
            self.context.correct_for_the_clock(&mut entry)?;
        }
        Ok(entry)
    }

    /// The first call gives the OIDC token of the source's answer. Each later call asks for a new one.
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
        known.map_or_else(|| source_answer::obtain(&self.context).map(|it| self.keep(it)), Ok)
    }

    /// Fails with [`Cause::FilesChanged`] if the source is now someone else. This run has looked up
    /// cache entries by the earlier answer, so it must then start again.
    fn ask_again(&self) -> Result<SourceAnswer> {
        let earlier = self.answer()?;
        let answer = self.keep(source_answer::ask(&self.context)?);
        if answer.fingerprint != earlier.fingerprint {
            return Err(Cause::FilesChanged.into());
        }
        Ok(answer)
    }

    fn keep(&self, answer: SourceAnswer) -> SourceAnswer {
        self.answer.borrow_mut().insert(answer).clone()
    }
}
