//! The credentials of each step of a plan, as something that the engine keeps.

use serde_json::Value;

use super::engine::{Need, Renewed, Slot, Turn, Verdict};
use super::{Session, Sessions, session};
use crate::cache::{Entry, Name};
use crate::error::{Cause, Error, Result};
use crate::net::aws::LARGE_OFFSET;
use crate::plan::{Helper, Key, Step};
use crate::secret::Keys;
use crate::sources::{self, Issued, web_identity};

struct StepSlot<'a> {
    sessions: &'a Sessions<'a>,
    step: Step,
    key: Key,
    need: Need,
    /// Whether `key` says who a helper turned out to be, in place of how it is run.
    is_by_person: bool,
}

impl Slot for StepSlot<'_> {
    type Value = Session;

    fn name(&self) -> Option<Name> {
        self.sessions.is_stored(self.step).then_some(Name::Session(self.key))
    }

    fn label(&self) -> String {
        self.sessions.plan.describe(self.step)
    }

    fn ends(&self, session: &Session) -> i64 {
        session.usable_until()
    }

    fn judge(&self, entry: &mut Entry<Session>, need: Need) -> Result<Verdict> {
        let sessions = self.sessions;
        sessions.correct_for_the_clock(entry)?;
        let now = sessions.system.clock.now();
        // Some CI jobs get one short OIDC token. Once that has expired, this session is their last.
        let is_the_last =
            self.step == Step::Source && web_identity::is_spent(&sessions.plan.source, now);
        if is_the_last && entry.value.life(now) > 0 {
            return Ok(Verdict::Reuse);
        }
        Ok(session::judge(entry, sessions.costs_a_code(self.step), need, now))
    }

    fn take_turn(&self) -> Result<Option<Turn>> {
        self.sessions.take_turn(self.step, self.key)
    }

    fn renew(&self, may_prompt: bool) -> Result<Renewed<Session>> {
        let Self { sessions, step, need, is_by_person, .. } = *self;
        sessions.system.log.note(format_args!("getting credentials: {}", self.label()));
        let helper = sessions.helper_behind_a_code(step);
        let entry = match helper {
            // A session that took a code must also be found from another terminal or program.
            Some(helper) if !is_by_person => {
                let key = sessions.key_by_person(step, helper)?;
                let need = Need { may_prompt, ..need };
                sessions.engine().obtain(&Self { key, need, is_by_person: true, ..*self }, need)?
            }
            _ => match helper.and_then(|helper| self.take_over_from_first_release(helper)) {
                Some(entry) => entry,
                None => Entry::new(sessions.fetch(step, may_prompt)?),
            },
        };
        let keep_until = sessions.may_store(step).then(|| entry.value.usable_until());
        Ok(Renewed { entry, keep_until })
    }
}

impl StepSlot<'_> {
    /// Moves a session from the key that release 0.1.0 gave it, so that an upgrade costs no code.
    fn take_over_from_first_release(&self, helper: &Helper) -> Option<Entry<Session>> {
        let Sessions { system, cache, .. } = self.sessions;
        let old_key = helper.key_of_first_release(&system.env);
        let name = Name::Session(self.sessions.key_with(self.step, helper, old_key));
        let mut entry = cache.get(name).filter(|_| old_key != helper.key)?;
        let will_do =
            !self.need.only_new && self.judge(&mut entry, self.need).ok()? == Verdict::Reuse;
        will_do.then_some(entry).inspect(|_| cache.remove(name))
    }
}

impl Sessions<'_> {
    pub(super) fn obtain(&self, step: Step, need: Need) -> Result<Entry<Session>> {
        if step == Step::Source {
            if let Some(keys) = self.plan.source.keys_at_hand(self.system.clock.now()) {
                return self.unexpired(keys, None).map(Entry::new);
            }
            if let Some(session) = self.unstored.borrow().clone() {
                return Ok(Entry::new(session));
            }
        }
        let key = self.plan.session_key(step);
        self.engine()
            .obtain(&StepSlot { sessions: self, step, key, need, is_by_person: false }, need)
    }

    /// Drops a session that has proved dead, with its tokens. Returns whether one was stored.
    pub fn forget(&self, step: Step) -> bool {
        let by_person = self
            .helper_behind_a_code(step)
            .and_then(|helper| self.key_by_person(step, helper).ok());
        let keys = by_person.into_iter().chain([self.plan.session_key(step)]);
        keys.map(|key| self.cache.forget(key)).sum::<usize>() > 0
    }

    pub(super) fn is_stored(&self, step: Step) -> bool {
        match step {
            Step::Source => self.plan.source.traits().is_stored,
            Step::MfaSession | Step::Role(_) => true,
        }
    }

    /// Whether renewing `step` would take an MFA code.
    pub(super) fn costs_a_code(&self, step: Step) -> bool {
        let is_spared = || {
            let name = Name::Session(self.plan.session_key(Step::MfaSession));
            step == Step::Role(0)
                && self.plan.mfa_session.is_some()
                && self.cache.header(name).is_some()
        };
        self.plan.device(step).is_some() && !is_spared()
    }

    fn fetch(&self, step: Step, may_prompt: bool) -> Result<Session> {
        match (step, &self.plan.mfa_session) {
            (Step::Source, _) => self.ask_source(),
            (Step::MfaSession, Some(wish)) => self.begin_mfa_session(wish, may_prompt),
            (Step::MfaSession, None) => Err(Error::other("there is no MFA device")),
            (Step::Role(index), _) => self.assume(index, may_prompt),
        }
    }

    pub(super) fn ask_source(&self) -> Result<Session> {
        let fetch = |sign_in: &Value| sources::fetch(self.io(), self.plan, sign_in);
        let issued = match self.keeper() {
            Some(keeper) => {
                keeper.with_current(self.aws(), &self.plan.sts_host().signing_region, fetch)
            }
            None => fetch(&Value::Null),
        };
        // A token file may have been rotated since we read it.
        let Issued { keys, instance_region } = issued.map_err(|error| match error.refusal() {
            Some(_) => self.check_plan_is_current().err().unwrap_or(error),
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
        if entry.value.offset.abs() > LARGE_OFFSET && !entry.is_new && aws.offset().is_none() {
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
            false => Err(Cause::CredentialsExpired { source: self.plan.source.to_string() }.into()),
        }
    }
}
