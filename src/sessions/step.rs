//! The credentials of each step of a plan, as something that the engine keeps.

use serde_json::Value;

use super::engine::{Need, Renewed, Slot, Turn, Verdict};
use super::{Session, Sessions, session};
use crate::cache::{Entry, Name};
use crate::error::{Blame, Cause, Error, NoCode, Result};
use crate::net::aws::LARGE_OFFSET;
use crate::plan::{Helper, Hop, Key, Mfa, MfaSession, Plan, Source, Step};
use crate::secret::{Keys, Secret};
use crate::sources::sts::{self, Sts};
use crate::sources::{self, Issued, Purpose, role, web_identity};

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
            // A code is dear, so its session must also be found from another terminal or program.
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
        cache.remove(name);
        let will_do =
            !self.need.only_new && self.judge(&mut entry, self.need).ok()? == Verdict::Reuse;
        will_do.then_some(entry)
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

    fn begin_mfa_session(&self, wish: &MfaSession, may_prompt: bool) -> Result<Session> {
        let MfaSession { mfa, duration } = wish;
        let seconds = duration.filter(|_| may_prompt).ok_or_else(|| not_due_yet(mfa))?;
        let base = self.source_session()?;
        if base.keys.session_token.is_some() {
            let source = &self.plan.source;
            return Err(Error::config(format!("an MFA session needs an IAM user's long-term keys, and {source} gave temporary ones"))
                .remedy("Remove --mfa-session or mfa_session. Each role will then ask for its own code."));
        }
        // A session from the global endpoint would not work in opt-in regions.
        let host = self.plan.sts_host_in(self.plan.region.as_deref().or(Some("us-east-1")));
        let sts = Sts::new(self.aws(), &host, Some(&base.keys));
        let keys = self.with_code(Step::MfaSession, mfa, |code| {
            sts.mfa_session(mfa, seconds, code).map_err(|error| {
                sts::explain(error, &self.plan.source)
                    .context(format_args!("cannot begin a session of {mfa}"))
            })
        })?;
        self.unexpired(keys, None)
    }

    fn assume(&self, index: usize, may_prompt: bool) -> Result<Session> {
        let (step, hop) = (Step::Role(index), &self.plan.hops[index]);
        if let (0, Some(wish)) = (index, &self.plan.mfa_session) {
            let need = Need { life: 1, may_prompt, only_new: self.wants_a_new(wish) };
            match self.assume_from(Step::MfaSession, need, &hop.within_mfa_session(), None) {
                // There is none, or the role's trust policy wants a more recent code.
                Err(error)
                    if is_not_due(&error) || error.cause.blames_session() == Blame::Perhaps =>
                {
                    self.system
                        .log
                        .note(format_args!("no MFA session serves the role: {}", error.message()));
                }
                outcome => return outcome,
            }
        }
        let (base, need) =
            (step.before().unwrap_or(Step::Source), Need { may_prompt, ..self.need(1) });
        match &hop.mfa {
            None => self.assume_from(base, need, hop, None),
            Some(mfa) if !may_prompt => Err(not_due_yet(mfa)),
            Some(mfa) => {
                // Before the prompt, so that a broken source wastes no code.
                self.obtain(base, need)?;
                self.with_code(step, mfa, |code| self.assume_from(base, need, hop, Some(code)))
            }
        }
    }

    /// Assumes the role, and once more if a stored session that made the call may be to blame.
    fn assume_from(
        &self,
        step: Step,
        need: Need,
        hop: &Hop,
        code: Option<&Secret>,
    ) -> Result<Session> {
        let call = |base: Session| {
            let keys = role::assume(self.io(), &self.sts(&base), hop, code, &self.plan.source)?;
            self.unexpired(keys, base.instance_region)
        };
        let base = self.obtain(step, need)?;
        let was_stored = !base.is_new;
        let error = match call(base.value) {
            Err(error) if was_stored => error,
            outcome => return outcome,
        };
        match error.cause.blames_session() {
            Blame::No => Err(error),
            Blame::Yes => {
                self.forget(step);
                call(self.obtain(step, need)?.value)
            }
            Blame::Perhaps if self.costs_a_code(step) => Err(error),
            Blame::Perhaps => {
                match self.obtain(step, Need { may_prompt: false, only_new: true, ..need }) {
                    // A code that AWS has seen is spent, so the new session is for the next try.
                    Ok(base) if code.is_none() => call(base.value),
                    _ => Err(error),
                }
            }
        }
    }

    /// An MFA session serves other roles too, so only a `login` that is worth a code replaces it.
    fn wants_a_new(&self, wish: &MfaSession) -> bool {
        let is_half_over = |seconds: i32| {
            let stored = self.cache.header(Name::Session(self.plan.session_key(Step::MfaSession)));
            stored.is_some_and(|header| {
                header.expires - self.system.clock.now() < i64::from(seconds / 2)
            })
        };
        self.is_refreshing
            && self.interaction.purpose == Purpose::Login
            && wish
                .duration
                .is_some_and(|seconds| self.interaction.has_code() || is_half_over(seconds))
    }

    fn helper_behind_a_code(&self, step: Step) -> Option<&Helper> {
        match &self.plan.source {
            Source::Helper(helper) => self.plan.device(step).map(|_| helper),
            _ => None,
        }
    }

    /// The key of `step` for whoever the helper is now. Finding that out runs the helper.
    fn key_by_person(&self, step: Step, helper: &Helper) -> Result<Key> {
        let base = self.source_session()?;
        let mut person = Key::builder("person");
        match base.keys.session_token {
            None => person.add(&base.keys.access_key_id).add(base.keys.secret_access_key.expose()),
            // Temporary keys differ each time, and AWS knows whose they are.
            Some(_) => {
                let caller = self.sts(&base).caller();
                person.add(caller.map_err(|error| sts::explain(error, &self.plan.source))?.arn)
            }
        };
        Ok(self.key_with(step, helper, person.finish()))
    }

    fn key_with(&self, step: Step, helper: &Helper, key: Key) -> Key {
        let source = Source::Helper(Helper { key, ..helper.clone() });
        Plan { source, ..self.plan.clone() }.session_key(step)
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

    fn unexpired(&self, keys: Keys, instance_region: Option<String>) -> Result<Session> {
        let session = Session { keys, offset: self.aws().offset().unwrap_or(0), instance_region };
        match session.life(self.system.clock.now()) > 0 {
            true => Ok(session),
            false => Err(Cause::CredentialsExpired { source: self.plan.source.to_string() }.into()),
        }
    }
}

fn not_due_yet(mfa: &Mfa) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why: NoCode::NotDueYet }.into()
}

fn is_not_due(error: &Error) -> bool {
    matches!(*error.cause, Cause::NeedsMfaCode { why: NoCode::NotDueYet, .. })
}
