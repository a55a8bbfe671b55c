//! The sessions of an identity, from its source's to its last role's. Each is cached, and is renewed
//! with the one before it.

mod roles;

use std::rc::Rc;
use std::time::Duration;

use super::context::IdentityContext;
use super::engine::{Cacheable, Freshness, RenewalLock, Renewed, Requirement};
use super::locks;
use super::session::{self, RENEW_AT_AGE, Renewal, Session};
use super::source::SourceCredentials;
use crate::auth::aws::client::AwsClient;
use crate::auth::cache::entry_format::Header;
use crate::auth::cache::{Entry, EntryName};
use crate::auth::identity::{Digest, Source, Step};
use crate::auth::sources::sts::{KeyStatus, Sts};
use crate::auth::sources::web_identity;
use crate::error::{Blame, Error, Result};

pub struct SessionChain<'a> {
    pub context: Rc<IdentityContext<'a>>,
    pub(super) source: SourceCredentials<'a>,
}

impl<'a> SessionChain<'a> {
    pub fn new(context: IdentityContext<'a>) -> Self {
        let context = Rc::new(context);
        Self { source: SourceCredentials::new(context.clone()), context }
    }

    /// The credentials of the last step, which should last for `lifetime` more seconds.
    pub fn session(&self, lifetime: i64) -> Result<Session> {
        let session =
            self.obtain(self.context.identity.last_step(), self.context.need(lifetime))?.value;
        self.drop_replaced_tokens()?;
        Ok(session)
    }

    /// Runs `work` with the credentials of the last step, and again with new ones if AWS refuses
    /// a session that was cached.
    pub fn with_session<T>(
        &self,
        lifetime: i64,
        work: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        self.replace_if_old(lifetime)?;
        let outcome = self.call_with(
            self.context.identity.last_step(),
            self.context.need(lifetime),
            true,
            work,
        )?;
        self.drop_replaced_tokens()?;
        Ok(outcome)
    }

    /// The credentials that the source gives, before any role.
    pub fn source_session(&self) -> Result<Session> {
        self.obtain(Step::Source, self.context.need(1)).map(|entry| entry.value)
    }

    /// How long the source's helper took, if it is one that runs on every call.
    pub fn time_of_helper(&self) -> Option<Duration> {
        self.source.time_of_helper()
    }

    pub(super) fn obtain(&self, step: Step, need: Requirement) -> Result<Entry<Session>> {
        if !self.context.identity.is_cached(step)
            && let Some(entry) = self.source.in_memory(need)?
        {
            return Ok(entry);
        }
        let item = CacheableSession { chain: self, step, key: self.key(step)? };
        self.context.engine().obtain(&item, need)
    }

    /// The cache key of the credentials of `step`. This asks the source, if it can change unseen.
    pub(super) fn key(&self, step: Step) -> Result<Digest> {
        Ok(self.context.identity.session_key(step, self.source.current_principal_digest(step)?))
    }

    pub(super) fn provenance(&self, step: Step) -> Vec<Digest> {
        let from_mfa_session = matches!(step, Step::Role(_)) && self.has_mfa_session();
        self.context.identity.provenance(step, from_mfa_session)
    }

    /// After `--refresh` or `login`, removes the tokens that were signed with the replaced session.
    pub(super) fn drop_replaced_tokens(&self) -> Result<()> {
        if self.context.is_refreshing {
            self.context.cache.forget_old_tokens(self.key(self.context.identity.last_step())?);
        }
        Ok(())
    }

    /// The cached session of `step`, however old it is. Nothing is renewed.
    pub(super) fn cached(&self, step: Step) -> Option<Session> {
        if !self.context.identity.is_cached(step) {
            return self.source.reused_session();
        }
        self.context.cache.get(EntryName::Session(self.key(step).ok()?)).map(|it| it.value)
    }

    /// Removes a session that AWS has refused, together with its tokens.
    fn forget(&self, step: Step) {
        if let Ok(key) = self.key(step) {
            self.context.cache.forget(key);
        }
        if step == Step::Source {
            self.source.forget_reused_answer();
        }
    }

    /// `doctor` stores no session, except one for which the user has entered an MFA code.
    fn may_store(&self, step: Step) -> bool {
        !self.context.is_diagnosis() || self.needs_mfa_code(step)
    }

    pub(super) fn renewal(&self, step: Step) -> Renewal {
        let comes_from_the_source =
            step.before().is_none_or(|step| !self.context.identity.is_cached(step));
        let is_kept_by_the_aws_cli = match step {
            Step::Source => matches!(self.context.identity.source, Source::Sso(_)),
            Step::MfaSession => false,
            Step::Role(index) => self.context.identity.roles[index].is_from_profile,
        };
        if self.needs_mfa_code(step)
            || comes_from_the_source && self.source.would_run_a_reused_helper()
        {
            Renewal::AtTheLastMoment
        } else if is_kept_by_the_aws_cli {
            Renewal::NearItsEnd
        } else {
            Renewal::ByAge
        }
    }

    /// Whether renewing `step` would take an MFA code.
    fn needs_mfa_code(&self, step: Step) -> bool {
        self.context.identity.device(step).is_some()
            && !(step == Step::Role(0) && self.has_mfa_session())
    }

    fn has_mfa_session(&self) -> bool {
        self.stored_mfa_session().is_some()
    }

    fn stored_mfa_session(&self) -> Option<Header> {
        self.context.identity.mfa_session.as_ref()?;
        self.context.cache.header(EntryName::Session(self.key(Step::MfaSession).ok()?))
    }

    fn fetch(&self, step: Step, may_prompt: bool) -> Result<Session> {
        match (step, &self.context.identity.mfa_session) {
            (Step::Source, _) => self.source.fetch(),
            (Step::MfaSession, Some(wish)) => roles::begin_mfa_session(self, wish, may_prompt),
            (Step::MfaSession, None) => Err(Error::other("there is no MFA device")),
            (Step::Role(index), _) => roles::assume(self, index, may_prompt),
        }
    }

    /// Makes `call` with the credentials of `step`, and once more if a cached session may be why it
    /// failed. A session that a policy has revoked is merely denied, like one that lacks a permission.
    fn call_with<T>(
        &self,
        step: Step,
        need: Requirement,
        may_repeat_if_denied: bool,
        call: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        let Entry { value: session, is_new, .. } = self.obtain(step, need)?;
        let error = match call(&session) {
            Err(error) if !is_new => error,
            outcome => return outcome,
        };
        let status = match error.cause.blames_session() {
            Blame::No => return Err(error),
            Blame::Perhaps => KeyStatus::Unknown,
            Blame::Yes => self.drop_if_dead(step, &session, self.context.aws()),
        };
        match status {
            KeyStatus::Refused => call(&self.obtain(step, need)?.value),
            KeyStatus::Accepted => Err(error),
            _ if self.needs_mfa_code(step) => Err(error),
            KeyStatus::RefusedByOneRegion | KeyStatus::Unknown => {
                match self.replace_without_prompting(step, need) {
                    Ok(entry) if may_repeat_if_denied => call(&entry.value),
                    _ => Err(error),
                }
            }
        }
    }

    /// A cluster goes on accepting a session that a policy has revoked, but AWS's own services do
    /// not. So our calls to them prefer one that is young.
    fn replace_if_old(&self, lifetime: i64) -> Result<()> {
        let (step, need) = (self.context.identity.last_step(), self.context.need(lifetime));
        if self.renewal(step) == Renewal::NearItsEnd && self.obtain(step, need)?.age >= RENEW_AT_AGE
        {
            let _ = self.replace_without_prompting(step, need);
        }
        Ok(())
    }

    /// Drops the identity's cached session if STS no longer accepts it, and says whether it did.
    pub fn drop_dead_session(&self) -> bool {
        let step = self.context.identity.last_step();
        self.cached(step).is_some_and(|session| {
            self.drop_if_dead(step, &session, self.context.aws()) == KeyStatus::Refused
        })
    }

    pub(super) fn drop_if_dead(&self, step: Step, session: &Session, aws: &AwsClient) -> KeyStatus {
        let sts = Sts::new(aws, &session.sts_host(self.context.identity), Some(&session.keys));
        let status = sts.key_status();
        self.context.system.log.note(format_args!("STS {status}"));
        if status == KeyStatus::Refused {
            self.forget(step);
        }
        status
    }

    /// The old session stays if this fails.
    pub(super) fn replace_without_prompting(
        &self,
        step: Step,
        need: Requirement,
    ) -> Result<Entry<Session>> {
        self.obtain(step, Requirement { may_prompt: false, only_new: true, ..need })
    }
}

struct CacheableSession<'a> {
    chain: &'a SessionChain<'a>,
    step: Step,
    key: Digest,
}

impl Cacheable for CacheableSession<'_> {
    type Value = Session;

    fn name(&self) -> Option<EntryName> {
        self.chain.context.identity.is_cached(self.step).then_some(EntryName::Session(self.key))
    }

    fn label(&self) -> String {
        self.chain.context.identity.describe(self.step)
    }

    fn provenance(&self) -> Vec<Digest> {
        self.chain.provenance(self.step)
    }

    fn ends(&self, session: &Session) -> i64 {
        session.usable_until()
    }

    fn judge(&self, entry: &mut Entry<Session>, need: Requirement) -> Result<Freshness> {
        let chain = self.chain;
        chain.context.correct_for_the_clock(entry)?;
        let now = chain.context.system.clock.now();
        // Some CI jobs get one short OIDC token. Once that has expired, this session is their last.
        let is_the_last = self.step == Step::Source
            && web_identity::is_spent(&chain.context.identity.source, now);
        if is_the_last && entry.value.time_left(now) > 0 {
            return Ok(Freshness::Reuse);
        }
        Ok(session::judge(entry, chain.renewal(self.step), need, now))
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        locks::for_session(
            &self.chain.context,
            self.step,
            self.key,
            self.chain.may_store(self.step),
        )
    }

    fn renew(&self, may_prompt: bool) -> Result<Renewed<Session>> {
        let Self { chain, step, .. } = *self;
        chain.context.system.log.note(format_args!("getting credentials: {}", self.label()));
        let session = chain.fetch(step, may_prompt)?;
        let keep_until = chain.may_store(step).then(|| session.usable_until());
        Ok(Renewed { entry: Entry::new(session), keep_until })
    }
}
