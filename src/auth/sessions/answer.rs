//! Asks a source whose identity can change unseen: a helper, a credential server or instance
//! metadata. That comes first in every call, because what is cached is found by its answer.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::engine::{Cacheable, Freshness, Need, PROMPT_BELOW, RenewalLock, Renewed};
use super::{Session, Sessions};
use crate::auth::cache::{Entry, Name};
use crate::auth::identity::{Helper, Key, Source, Step};
use crate::auth::sources::web_identity::{self, Claims};
use crate::auth::sources::{issuers, sts};
use crate::error::{Cause, Error, Result};
use crate::system::clock::HOUR;
use crate::system::secret::Secret;

/// How many sets of temporary keys we remember the owner of, for one source.
const REMEMBERED_KEYS: usize = 8;

/// It is stored only under `--reuse-helper`, and then without long-term keys or an OIDC token.
#[derive(Clone, Serialize, Deserialize)]
pub struct SourceAnswer {
    /// A digest of the keys, or of whom the OIDC token is for.
    fingerprint: Key,
    #[serde(default, skip_serializing_if = "is_not_temporary")]
    session: Option<Session>,
    #[serde(skip)]
    oidc_token: Option<Secret>,
    /// How long the source took, if this run has asked it.
    #[serde(skip)]
    took: Option<Duration>,
    /// Whose its temporary keys are, once that is known.
    #[serde(skip)]
    owner: Option<Key>,
}

fn is_not_temporary(session: &Option<Session>) -> bool {
    session.as_ref().is_none_or(|session| session.keys.session_token.is_none())
}

struct CacheableAnswer<'a> {
    sessions: &'a Sessions<'a>,
    /// Set if a stored answer will not do, because it lacks the secret or that has been refused.
    must_ask: bool,
}

impl Cacheable for CacheableAnswer<'_> {
    type Value = SourceAnswer;

    fn name(&self) -> Option<Name> {
        self.sessions.reused_helper().map(|(helper, _)| Name::Session(helper.key))
    }

    fn label(&self) -> String {
        format!("the reused answer of {}", self.sessions.identity.source)
    }

    fn provenance(&self) -> Vec<Key> {
        let source = &self.sessions.identity.source;
        [source.provenance()]
            .into_iter()
            .chain(source.traits().program.map(Helper::command_key))
            .collect()
    }

    /// An old answer never stands in for one that cannot be had, since it may be someone else's.
    fn ends(&self, _: &SourceAnswer) -> i64 {
        0
    }

    fn judge(&self, entry: &mut Entry<SourceAnswer>, _: Need) -> Result<Freshness> {
        let life = entry.value.session.as_ref().map(|it| it.life(self.sessions.system.clock.now()));
        Ok(match self.sessions.reused_helper() {
            _ if self.must_ask => Freshness::Renew("its credentials are needed"),
            _ if life.is_some_and(|life| life < PROMPT_BELOW) => {
                Freshness::Renew("it is about to expire")
            }
            Some((_, seconds)) if entry.age < seconds => Freshness::Reuse,
            _ => Freshness::Renew("its time for reuse is over"),
        })
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        let helper = self.sessions.identity.source.traits().program;
        helper.map_or(Ok(None), |helper| self.sessions.lock_helper(helper))
    }

    fn renew(&self, _: bool) -> Result<Renewed<SourceAnswer>> {
        let (sessions, started) = (self.sessions, Instant::now());
        let (fingerprint, session, oidc_token) = match &sessions.identity.source {
            Source::WebIdentity(web) => {
                let token = issuers::fetch_token(sessions.io(), &web.token)?;
                (Claims::holder(&token), None, Some(token))
            }
            _ => {
                let session = sessions.fetch_from_source()?;
                let mut key = Key::builder("person");
                key.add(&session.keys.access_key_id).add(session.keys.secret_access_key.expose());
                (key.finish(), Some(session), None)
            }
        };
        let answer = SourceAnswer {
            fingerprint,
            session,
            oidc_token,
            took: Some(started.elapsed()),
            owner: None,
        };
        let reuse = sessions.reused_helper().filter(|_| sessions.may_store(Step::Source));
        let keep_until = reuse.map(|(_, seconds)| sessions.system.clock.now() + seconds);
        sessions.note_that_this_is_an_instance();
        Ok(Renewed { entry: Entry::new(answer), keep_until })
    }
}

impl Sessions<'_> {
    /// Names whoever the source is now, for the key of `step`. `None` if it cannot change unseen.
    pub(super) fn who_answers(&self, step: Step) -> Result<Option<Key>> {
        if !self.identity.source.traits().can_change_unseen {
            return Ok(None);
        }
        let mut answer = self.answer().map_err(|error| match &self.identity.source {
            Source::WebIdentity(web) => web_identity::cannot_assume(error, web),
            _ => error,
        })?;
        let is_temporary = !is_not_temporary(&answer.session) && step != Step::Source;
        if let (Some(session), None, true) = (&answer.session, answer.owner, is_temporary) {
            answer.owner = Some(self.owner_of(session, answer.fingerprint)?);
            self.answer.replace(Some(answer.clone()));
        }
        Ok(Some(answer.owner.filter(|_| is_temporary).unwrap_or(answer.fingerprint)))
    }

    /// The credentials that the source gave.
    pub(super) fn answered_session(&self, need: Need) -> Result<Entry<Session>> {
        let answer = match self.answer()? {
            reused if reused.session.is_none() || need.only_new && reused.took.is_none() => {
                self.ask_again()?
            }
            answer => answer,
        };
        let session = answer.session.ok_or_else(|| Error::other("the source gave no keys"))?;
        Ok(Entry { is_new: answer.took.is_some(), ..Entry::new(session) })
    }

    /// The OIDC token that the source gave, and after that a new one each time.
    pub(super) fn take_answered_token(&self) -> Result<Secret> {
        let take = || self.answer.borrow_mut().as_mut()?.oidc_token.take();
        if let Some(token) = take() {
            return Ok(token);
        }
        self.ask_again()?;
        take().ok_or_else(|| Error::other("the source gave no token"))
    }

    /// Whether new credentials from the source would take a run of a helper that is not due.
    pub(super) fn would_run_a_reused_helper(&self) -> bool {
        let answer = self.answer.borrow();
        answer.as_ref().is_some_and(|answer| answer.took.is_none() && answer.session.is_none())
    }

    /// How long the helper took, if it runs on every call.
    pub fn time_of_helper(&self) -> Option<Duration> {
        self.identity.source.traits().program.filter(|helper| helper.reuse.is_none())?;
        self.answer.borrow().as_ref()?.took
    }

    /// The credentials of an answer that an earlier run was given.
    pub(super) fn reused_session(&self) -> Option<Session> {
        self.answer.borrow().as_ref().filter(|answer| answer.took.is_none())?.session.clone()
    }

    /// Drops a reused answer whose credentials have proved dead.
    pub(super) fn forget_answer(&self) {
        let mut answer = self.answer.borrow_mut();
        let reused = answer.as_mut().filter(|answer| answer.took.is_none());
        let Some((answer, (helper, _))) = reused.zip(self.reused_helper()) else { return };
        self.cache.remove(Name::Session(helper.key));
        answer.session = None;
    }

    fn answer(&self) -> Result<SourceAnswer> {
        let known = self.answer.borrow().clone();
        known.map_or_else(|| self.obtain_answer(false), Ok)
    }

    /// Entries have been looked up by the earlier answer, so another one means beginning again.
    fn ask_again(&self) -> Result<SourceAnswer> {
        let (earlier, answer) = (self.answer()?, self.obtain_answer(true)?);
        if answer.fingerprint == earlier.fingerprint {
            Ok(answer)
        } else {
            Err(Cause::FilesChanged.into())
        }
    }

    fn obtain_answer(&self, must_ask: bool) -> Result<SourceAnswer> {
        let answer = self
            .engine()
            .obtain(&CacheableAnswer { sessions: self, must_ask }, self.need(1))?
            .value;
        Ok(self.answer.borrow_mut().insert(answer).clone())
    }

    fn reused_helper(&self) -> Option<(&Helper, i64)> {
        let helper = self.identity.source.traits().program?;
        Some((helper, helper.reuse?))
    }

    /// Temporary keys may be new each time, and only AWS knows whose they are. Its word is kept, so
    /// that keys which stay the same cost one call.
    fn owner_of(&self, session: &Session, fingerprint: Key) -> Result<Key> {
        if self.cache.path().is_none() {
            return Ok(fingerprint);
        }
        let source = &self.identity.source;
        let note = Name::Note(Key::builder("owners").add(source.provenance().to_string()).finish());
        let mut known: Vec<(Key, Key)> =
            self.cache.get(note).map(|it| it.value).unwrap_or_default();
        if let Some((_, owner)) = known.iter().find(|(keys, _)| *keys == fingerprint) {
            return Ok(*owner);
        }
        let caller = self.sts(session).caller().map_err(|error| {
            sts::explain(error, source).context(format_args!("cannot use the {source}"))
        })?;
        let owner = Key::builder("person").add(caller.arn).finish();
        if self.may_store(Step::Source) {
            known.truncate(REMEMBERED_KEYS - 1);
            known.insert(0, (fingerprint, owner));
            self.cache.put(note, &known, self.system.clock.now() + 36 * HOUR, String::new());
        }
        Ok(owner)
    }

    /// `status` makes no call, so it knows of an instance's role only by this note.
    fn note_that_this_is_an_instance(&self) {
        if self.identity.source.is_last_resort()
            && self.may_store(Step::Source)
            && !self.is_known_as_an_instance()
        {
            self.cache.put(
                self.instance_note(),
                &(),
                self.system.clock.now() + HOUR,
                String::new(),
            );
        }
    }

    pub(super) fn is_known_as_an_instance(&self) -> bool {
        self.cache.header(self.instance_note()).is_some()
    }

    fn instance_note(&self) -> Name {
        Name::Note(self.identity.session_key(Step::Source, None))
    }
}
