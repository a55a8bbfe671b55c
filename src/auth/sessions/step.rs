//! The credentials of each step of an identity, as something that the engine keeps.

use serde_json::Value;

use super::engine::{Cacheable, Freshness, Need, RenewalLock, Renewed};
use super::session::{self, Renewal};
use super::{Session, Sessions, clock_offset};
use crate::auth::aws::client::LARGE_OFFSET;
use crate::auth::cache::entry::Header;
use crate::auth::cache::{Entry, Name};
use crate::auth::identity::{Key, Source, Step};
use crate::auth::sources::{self, Issued, web_identity};
use crate::error::{Cause, Error, Result};
use crate::system::secret::Keys;

struct CacheableSession<'a> {
    sessions: &'a Sessions<'a>,
    step: Step,
    key: Key,
    need: Need,
}

impl Cacheable for CacheableSession<'_> {
    type Value = Session;

    fn name(&self) -> Option<Name> {
        self.sessions.is_stored(self.step).then_some(Name::Session(self.key))
    }

    fn label(&self) -> String {
        self.sessions.identity.describe(self.step)
    }

    fn provenance(&self) -> Vec<Key> {
        self.sessions.provenance(self.step)
    }

    fn ends(&self, session: &Session) -> i64 {
        session.usable_until()
    }

    fn judge(&self, entry: &mut Entry<Session>, need: Need) -> Result<Freshness> {
        let sessions = self.sessions;
        sessions.correct_for_the_clock(entry)?;
        let now = sessions.system.clock.now();
        // Some CI jobs get one short OIDC token. Once that has expired, this session is their last.
        let is_the_last =
            self.step == Step::Source && web_identity::is_spent(&sessions.identity.source, now);
        if is_the_last && entry.value.life(now) > 0 {
            return Ok(Freshness::Reuse);
        }
        Ok(session::judge(entry, sessions.renewal(self.step), need, now))
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        self.sessions.lock_renewal(self.step, self.key)
    }

    fn renew(&self, may_prompt: bool) -> Result<Renewed<Session>> {
        let Self { sessions, step, .. } = *self;
        if let Some(entry) = self.session_of_the_global_endpoint() {
            return Ok(Renewed { entry, keep_until: None });
        }
        sessions.system.log.note(format_args!("getting credentials: {}", self.label()));
        let session = sessions.fetch(step, may_prompt)?;
        let keep_until = sessions.may_store(step).then(|| session.usable_until());
        Ok(Renewed { entry: Entry::new(session), keep_until })
    }
}

impl CacheableSession<'_> {
    /// One that cost a code under release 0.1.0. It stays under its own name, as it would not work in every region.
    fn session_of_the_global_endpoint(&self) -> Option<Entry<Session>> {
        let key = self.sessions.global_key(self.step).filter(|_| !self.need.only_new)?;
        let mut entry = self.sessions.cache.get(Name::Session(key))?;
        (self.judge(&mut entry, self.need).ok()? == Freshness::Reuse).then_some(entry)
    }
}

impl Sessions<'_> {
    pub(super) fn obtain(&self, step: Step, need: Need) -> Result<Entry<Session>> {
        if step == Step::Source && !self.is_stored(step) {
            if let Some(keys) = self.identity.source.keys_at_hand(self.system.clock.now()) {
                return self.unexpired(keys, None).map(Entry::new);
            }
            if self.identity.source.traits().can_change_unseen {
                let mut entry = self.answered_session(need)?;
                if !entry.is_new {
                    self.correct_for_the_clock(&mut entry)?;
                }
                return Ok(entry);
            }
            if let Some(session) = self.unstored.borrow().clone() {
                return Ok(Entry::new(session));
            }
        }
        self.engine()
            .obtain(&CacheableSession { sessions: self, step, key: self.key(step)?, need }, need)
    }

    /// Drops a session that has proved dead, with its tokens.
    pub(super) fn forget(&self, step: Step) {
        self.keys_of(step).for_each(|key| self.cache.forget(key));
        if step == Step::Source {
            self.forget_answer();
        }
    }

    /// What is cached for `step`, however old. Nothing is renewed.
    pub(super) fn cached(&self, step: Step) -> Option<Session> {
        if !self.is_stored(step) {
            return self.reused_session();
        }
        self.keys_of(step).find_map(|key| self.cache.get(Name::Session(key))).map(|it| it.value)
    }

    fn keys_of(&self, step: Step) -> impl Iterator<Item = Key> {
        self.key(step).ok().into_iter().chain(self.global_key(step))
    }

    fn global_key(&self, step: Step) -> Option<Key> {
        self.identity.global_session_key(step, self.who_answers(step).ok()?)
    }

    pub(super) fn is_stored(&self, step: Step) -> bool {
        match step {
            Step::Source => self.identity.source.traits().is_stored,
            Step::MfaSession | Step::Role(_) => true,
        }
    }

    pub(super) fn renewal(&self, step: Step) -> Renewal {
        let comes_from_the_source = step.before().is_none_or(|step| !self.is_stored(step));
        let is_kept_by_the_aws_cli = match step {
            Step::Source => matches!(self.identity.source, Source::Sso(_)),
            Step::MfaSession => false,
            Step::Role(index) => self.identity.roles[index].is_from_profile,
        };
        if self.costs_a_code(step) || comes_from_the_source && self.would_run_a_reused_helper() {
            Renewal::AtTheLastMoment
        } else if is_kept_by_the_aws_cli {
            Renewal::NearItsEnd
        } else {
            Renewal::ByAge
        }
    }

    /// Whether renewing `step` would take an MFA code.
    pub(super) fn costs_a_code(&self, step: Step) -> bool {
        self.identity.device(step).is_some() && !(step == Step::Role(0) && self.has_mfa_session())
    }

    pub(super) fn has_mfa_session(&self) -> bool {
        self.stored_mfa_session().is_some()
    }

    pub(super) fn stored_mfa_session(&self) -> Option<Header> {
        self.identity.mfa_session.as_ref()?;
        self.cache.header(Name::Session(self.key(Step::MfaSession).ok()?))
    }

    fn fetch(&self, step: Step, may_prompt: bool) -> Result<Session> {
        match (step, &self.identity.mfa_session) {
            (Step::Source, _) => self.fetch_from_source(),
            (Step::MfaSession, Some(wish)) => self.begin_mfa_session(wish, may_prompt),
            (Step::MfaSession, None) => Err(Error::other("there is no MFA device")),
            (Step::Role(index), _) => self.assume(index, may_prompt),
        }
    }

    pub(super) fn fetch_from_source(&self) -> Result<Session> {
        let fetch = |sign_in: &Value| sources::fetch(self.io(), self.identity, sign_in);
        let source = &self.identity.source;
        let issued = match (self.refresher(), source) {
            (None, Source::WebIdentity(web)) if source.traits().can_change_unseen => {
                let token = || self.take_answered_token();
                let keys = web_identity::exchange(self.io(), &self.identity.sts_host(), web, token);
                keys.map(|keys| Issued { keys, instance_region: None })
            }
            (Some(refresher), _) => {
                refresher.with_current(self.aws(), &self.identity.sts_host().signing_region, fetch)
            }
            (None, _) => fetch(&Value::Null),
        };
        // A token file may have been rotated since we read it.
        let Issued { keys, instance_region } = issued.map_err(|error| match error.refusal() {
            Some(_) => self.check_identity_is_current().err().unwrap_or(error),
            None => error,
        })?;
        let session = self.unexpired(keys, instance_region)?;
        if !self.is_stored(Step::Source) {
            self.unstored.replace(Some(session.clone()));
        }
        Ok(session)
    }

    /// A session's expiry is by AWS's clock. If ours was far off, it may have been set since.
    fn correct_for_the_clock(&self, entry: &mut Entry<Session>) -> Result<()> {
        let aws = self.aws();
        let is_unmeasured = !entry.is_new && aws.offset().is_none();
        if is_unmeasured {
            entry.value.offset =
                clock_offset::last_measured(self.cache).unwrap_or(entry.value.offset);
        }
        if is_unmeasured && entry.value.offset.abs() > LARGE_OFFSET {
            // Any reply shows AWS's time, even a refusal.
            if let (Err(error), None) = (self.sts(&entry.value).caller(), aws.offset()) {
                return Err(error.context("cannot check this machine's clock, which was wrong"));
            }
        }
        entry.value.offset = aws.offset().unwrap_or(entry.value.offset);
        Ok(())
    }

    pub(super) fn unexpired(&self, keys: Keys, instance_region: Option<String>) -> Result<Session> {
        let session = Session { keys, offset: self.aws().offset().unwrap_or(0), instance_region };
        match session.life(self.system.clock.now()) > 0 {
            true => Ok(session),
            false => {
                Err(Cause::CredentialsExpired { source: self.identity.source.to_string() }.into())
            }
        }
    }
}
