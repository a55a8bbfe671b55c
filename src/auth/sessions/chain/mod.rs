//! [`SessionChain`], the sessions of one identity, from its credential source's to its last role's.
//! Each step is cached separately, and is renewed with the credentials of the step before it.

mod roles;

use std::rc::Rc;
use std::time::Duration;

use super::context::IdentityContext;
use super::engine::{Cacheable, Freshness, RenewalLock, Renewed, Requirement};
use super::session::{self, RENEW_AT_AGE, RenewalPolicy, Session};
use super::source::SourceCredentials;
use super::{aws_cli, locks};
use crate::auth::aws::arn::Arn;
use crate::auth::cache::entry_format::Header;
use crate::auth::cache::{Entry, EntryName};
use crate::auth::identity::{Digest, Source, Step};
use crate::auth::sources::sts::KeyStatus;
use crate::auth::sources::web_identity;
use crate::error::{Blame, Error, Result};
use crate::system::clock::MINUTE;

pub struct SessionChain<'a> {
    pub context: Rc<IdentityContext<'a>>,
    pub(super) source: SourceCredentials<'a>,
}

impl<'a> SessionChain<'a> {
    pub fn new(context: IdentityContext<'a>) -> Self {
        let context = Rc::new(context);
        Self { source: SourceCredentials::new(context.clone()), context }
    }

    /// Returns the credentials of the last step, renewing them if they would expire within
    /// `lifetime` seconds.
    pub fn session(&self, lifetime: i64) -> Result<Session> {
        let session = self
            .obtain(self.context.identity.last_step(), self.context.requirement(lifetime))?
            .value;
        self.drop_replaced_tokens()?;
        Ok(session)
    }

    /// Runs `work` with the credentials of the last step. If AWS refuses a cached session, `work`
    /// may be run once more with a new one.
    pub fn with_session<T>(
        &self,
        lifetime: i64,
        work: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        self.replace_if_old(lifetime)?;
        let outcome = self.call_with(
            self.context.identity.last_step(),
            self.context.requirement(lifetime),
            true,
            work,
        )?;
        self.drop_replaced_tokens()?;
        Ok(outcome)
    }

    /// Returns the source's own credentials, before any role is assumed.
    pub fn source_session(&self) -> Result<Session> {
        self.obtain(Step::Source, self.context.requirement(1)).map(|entry| entry.value)
    }

    /// Returns the credentials from which the last role is assumed, if they are in that role's
    /// account. The role that enters a cluster often has no IAM permission, whereas these may be
    /// allowed to look the cluster up.
    pub fn session_before_last_role(&self) -> Option<Session> {
        let identity = self.context.identity;
        let account = Arn::parse(&identity.roles.last()?.role_arn)?.account;
        let session = self
            .obtain(identity.last_step().before()?, self.context.requirement(MINUTE))
            .ok()?
            .value;
        (self.context.sts(&session).caller().ok()?.account == account).then_some(session)
    }

    /// Returns how long the source's credential helper took, if it has one that runs on every call.
    pub fn time_of_helper(&self) -> Option<Duration> {
        self.source.time_of_helper()
    }

    /// Returns the credentials of `step`, from memory or the cache if possible.
    pub(super) fn obtain(&self, step: Step, requirement: Requirement) -> Result<Entry<Session>> {
        if !self.context.identity.is_cached(step)
            && let Some(entry) = self.source.in_memory(requirement)?
        {
            return Ok(entry);
        }
        let item = CacheableSession { chain: self, step, key: self.key(step)? };
        self.context.engine().obtain(&item, requirement)
    }

    /// Returns the cache key for the credentials of `step`. If the source is one that is asked on
    /// every run, the key depends on its answer, so this may run a helper or make a request.
    pub(super) fn key(&self, step: Step) -> Result<Digest> {
        Ok(self.context.identity.session_key(step, self.source.current_principal_digest(step)?))
    }

    pub(super) fn provenance(&self, step: Step) -> Vec<Digest> {
        let from_mfa_session = matches!(step, Step::Role(_)) && self.has_mfa_session();
        let mut provenance = self.context.identity.provenance(step, from_mfa_session);
        // The source stays first and the step stays last, because `status` looks for them there.
        provenance.splice(1..1, aws_cli::key(&self.context, step));
        provenance
    }

    /// After `--refresh` or `login`, removes the tokens that were signed with the replaced session.
    pub(super) fn drop_replaced_tokens(&self) -> Result<()> {
        if self.context.is_refreshing {
            self.context.cache.forget_old_tokens(self.key(self.context.identity.last_step())?);
        }
        Ok(())
    }

    /// Returns the cached session of `step`, even if it is due for renewal. Nothing is renewed.
    pub(super) fn cached(&self, step: Step) -> Option<Session> {
        if !self.context.identity.is_cached(step) {
            return self.source.reused_session();
        }
        self.context.cache.get(EntryName::Session(self.key(step).ok()?)).map(|it| it.value)
    }

    /// Removes a session that AWS has refused, together with its tokens.
    fn forget(&self, step: Step, session: &Session) {
        aws_cli::file(&self.context, step)
            .iter()
            .for_each(|it| it.remove_if_it_holds(&session.keys));
        if let Ok(key) = self.key(step) {
            self.context.cache.forget(key);
        }
        if step == Step::Source {
            self.source.forget_reused_answer();
        }
    }

    /// Returns whether the session of `step` may be cached. `doctor` caches a session only if it
    /// cost the user an MFA code.
    pub(super) fn may_store(&self, step: Step) -> bool {
        !self.context.is_diagnosis() || self.needs_mfa_code(step)
    }

    /// Chooses when the cached session of `step` is renewed.
    pub(super) fn renewal_policy(&self, step: Step) -> RenewalPolicy {
        let comes_from_the_source =
            step.before().is_none_or(|step| !self.context.identity.is_cached(step));
        let is_cached_by_aws_cli = match step {
            Step::Source => matches!(self.context.identity.source, Source::Sso(_)),
            Step::MfaSession => false,
            Step::Role(index) => self.context.identity.roles[index].is_from_profile,
        };
        if self.needs_mfa_code(step)
            || comes_from_the_source && self.source.would_run_a_reused_helper()
        {
            RenewalPolicy::AsLateAsPossible
        } else if is_cached_by_aws_cli {
            RenewalPolicy::NearExpiry
        } else {
            RenewalPolicy::ByAge
        }
    }

    /// Returns whether renewing `step` needs an MFA code. The first role needs none while an MFA
    /// session is cached.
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
            (Step::MfaSession, Some(mfa_session)) => {
                roles::begin_mfa_session(self, mfa_session, may_prompt)
            }
            (Step::MfaSession, None) => Err(Error::other("there is no MFA device")),
            (Step::Role(index), _) => roles::assume(self, index, may_prompt),
        }
    }

    /// Runs `call` with the credentials of `step`. If it fails and a cached session may be the
    /// cause, replaces the session and runs `call` once more.
    ///
    /// A session that a policy has revoked gets the same `AccessDenied` as one that lacks a
    /// permission. After a denial the session is therefore replaced too, unless that needs an MFA
    /// code, but `call` is repeated only if `may_repeat_if_denied` is set.
    fn call_with<T>(
        &self,
        step: Step,
        requirement: Requirement,
        may_repeat_if_denied: bool,
        call: impl Fn(&Session) -> Result<T>,
    ) -> Result<T> {
        let Entry { value: session, is_new, .. } = self.obtain(step, requirement)?;
        let error = match call(&session) {
            Err(error) if !is_new => error,
            outcome => return outcome,
        };
        let status = match error.cause.blames_session() {
            Blame::No => return Err(error),
            Blame::Perhaps => KeyStatus::Unknown,
            Blame::Yes => self.drop_if_refused(step, &session),
        };
        match status {
            KeyStatus::Refused => call(&self.obtain(step, requirement)?.value),
            KeyStatus::Accepted => Err(error),
            _ if self.needs_mfa_code(step) => Err(error),
            KeyStatus::RefusedByOneRegion | KeyStatus::Unknown => {
                match self.replace_without_prompting(step, requirement) {
                    Ok(entry) if may_repeat_if_denied => call(&entry.value),
                    _ => Err(error),
                }
            }
        }
    }

    /// Tries to replace a long-lived session once it is [`RENEW_AT_AGE`] seconds old. A cluster
    /// keeps accepting a session that a policy has revoked, but AWS's APIs do not, so our own calls
    /// to AWS prefer a recent session.
    fn replace_if_old(&self, lifetime: i64) -> Result<()> {
        let (step, requirement) =
            (self.context.identity.last_step(), self.context.requirement(lifetime));
        if self.renewal_policy(step) == RenewalPolicy::NearExpiry
            && self.obtain(step, requirement)?.age >= RENEW_AT_AGE
        {
            let _ = self.replace_without_prompting(step, requirement);
        }
        Ok(())
    }

    /// Removes the last step's cached session if STS no longer accepts it. Returns whether it did
    /// so.
    pub fn drop_dead_session(&self) -> bool {
        let step = self.context.identity.last_step();
        self.cached(step)
            .is_some_and(|session| self.drop_if_refused(step, &session) == KeyStatus::Refused)
    }

    /// Asks STS whether `session` still works, and removes it from the cache if STS refuses it.
    fn drop_if_refused(&self, step: Step, session: &Session) -> KeyStatus {
        let status = self.context.sts(session).key_status();
        self.context.system.log.note(format_args!("STS {status}"));
        if status == KeyStatus::Refused {
            self.forget(step, session);
        }
        status
    }

    /// Replaces a session that an earlier run cached, without asking for an MFA code. If this
    /// fails, the old session stays in the cache.
    fn replace_without_prompting(
        &self,
        step: Step,
        requirement: Requirement,
    ) -> Result<Entry<Session>> {
        self.obtain(step, Requirement { may_prompt: false, only_new: true, ..requirement })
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

    fn expires_at(&self, session: &Session) -> i64 {
        session.usable_until()
    }

    fn check_freshness(
        &self,
        entry: &mut Entry<Session>,
        requirement: Requirement,
    ) -> Result<Freshness> {
        let chain = self.chain;
        chain.context.update_clock_offset(entry)?;
        let now = chain.context.system.clock.now();
        // Some CI jobs get a single short-lived OIDC token. Once it has expired, this session
        // cannot be renewed, so it is used for as long as it is valid.
        let cannot_be_renewed = self.step == Step::Source
            && web_identity::has_expired_token(&chain.context.identity.source, now);
        if cannot_be_renewed && entry.value.time_left(now) > 0 {
            return Ok(Freshness::Reuse);
        }
        Ok(session::check_freshness(entry, chain.renewal_policy(self.step), requirement, now))
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        locks::for_session(
            &self.chain.context,
            self.step,
            self.key,
            self.chain.may_store(self.step),
        )
    }

    fn renew(&self, requirement: Requirement) -> Result<Renewed<Session>> {
        let Self { chain, step, .. } = *self;
        let entry = match self.take_from_the_aws_cli(requirement)? {
            Some(entry) => entry,
            None => {
                chain
                    .context
                    .system
                    .log
                    .note(format_args!("getting credentials: {}", self.label()));
                let session = chain.fetch(step, requirement.may_prompt)?;
                if chain.may_store(step) {
                    aws_cli::share(&chain.context, step, &session, &self.provenance());
                }
                Entry::new(session)
            }
        };
        let keep_until = chain.may_store(step).then(|| entry.value.usable_until());
        Ok(Renewed { entry, keep_until })
    }
}

impl CacheableSession<'_> {
    /// Returns the AWS CLI's session for this step, if we would reuse the same one from our own
    /// cache.
    fn take_from_the_aws_cli(&self, requirement: Requirement) -> Result<Option<Entry<Session>>> {
        let context = &self.chain.context;
        let entry = aws_cli::session(context, self.step).filter(|_| !requirement.only_new);
        let Some(mut entry) = entry else { return Ok(None) };
        if self.check_freshness(&mut entry, requirement)? != Freshness::Reuse {
            return Ok(None);
        }
        context.system.log.note(format_args!("using the AWS CLI's session: {}", self.label()));
        Ok(Some(entry))
    }
}
