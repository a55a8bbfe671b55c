//! Assumes a role from the step before it, or from an MFA session that spares it a code.

use super::engine::Need;
use super::{Session, Sessions};
use crate::auth::identity::{AssumeRole, Mfa, MfaSession, Step};
use crate::auth::sources::sts::{self, Sts};
use crate::auth::sources::{Purpose, assume_role};
use crate::error::{Blame, Cause, Error, NoCode, Result};
use crate::system::secret::Secret;

impl Sessions<'_> {
    pub(super) fn begin_mfa_session(&self, wish: &MfaSession, may_prompt: bool) -> Result<Session> {
        let MfaSession { mfa, duration } = wish;
        let seconds = duration.filter(|_| may_prompt).ok_or_else(|| not_due_yet(mfa))?;
        let base = self.source_session()?;
        if base.keys.session_token.is_some() {
            let source = &self.identity.source;
            return Err(Error::config(format!("an MFA session needs an IAM user's long-term keys, and {source} gave temporary ones"))
                .remedy("Remove --mfa-session or mfa_session. Each role will then ask for its own code."));
        }
        let sts = self.sts_for(Step::MfaSession, &base);
        let keys = self.with_code(Step::MfaSession, mfa, |code| {
            sts.mfa_session(mfa, seconds, code).map_err(|error| {
                sts::explain(error, &self.identity.source)
                    .context(format_args!("cannot begin a session of {mfa}"))
            })
        })?;
        self.unexpired(keys, None)
    }

    pub(super) fn assume(&self, index: usize, may_prompt: bool) -> Result<Session> {
        let (step, role) = (Step::Role(index), &self.identity.roles[index]);
        if let (0, Some(wish)) = (index, &self.identity.mfa_session) {
            let need = Need { life: 1, may_prompt, only_new: self.wants_a_new(wish) };
            match self.assume_from(Step::MfaSession, step, need, &role.within_mfa_session(), None) {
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
        match &role.mfa {
            None => self.assume_from(base, step, need, role, None),
            Some(mfa) if !may_prompt => Err(not_due_yet(mfa)),
            Some(mfa) => {
                // Before the prompt, so that a broken source wastes no code.
                self.obtain(base, need)?;
                self.with_code(step, mfa, |code| {
                    self.assume_from(base, step, need, role, Some(code))
                })
            }
        }
    }

    /// Assumes `target` with the credentials of `step`.
    fn assume_from(
        &self,
        step: Step,
        target: Step,
        need: Need,
        role: &AssumeRole,
        code: Option<&Secret>,
    ) -> Result<Session> {
        let call = |base: &Session| {
            let keys = assume_role::assume(
                self.io(),
                &self.sts_for(target, base),
                role,
                code,
                &self.identity.source,
            )?;
            self.unexpired(keys, base.instance_region.clone())
        };
        // A code that AWS has seen is spent, so a new session is then for the next try.
        self.call_with(step, need, code.is_none(), call)
    }

    /// A session that takes a code must serve every region, which one from the global endpoint would not.
    fn sts_for(&self, step: Step, base: &Session) -> Sts {
        let region = base.region(self.identity).or(self.identity.device(step).map(|_| "us-east-1"));
        Sts::new(self.aws(), &self.identity.sts_host_in(region), Some(&base.keys))
    }

    /// An MFA session serves other roles too, so only a `login` that is worth a code replaces it.
    fn wants_a_new(&self, wish: &MfaSession) -> bool {
        let is_half_over = |seconds: i32| {
            self.stored_mfa_session().is_some_and(|header| {
                header.expires - self.system.clock.now() < i64::from(seconds / 2)
            })
        };
        self.is_refreshing
            && self.interaction.purpose == Purpose::Login
            && wish
                .duration
                .is_some_and(|seconds| self.interaction.has_code() || is_half_over(seconds))
    }
}

fn not_due_yet(mfa: &Mfa) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why: NoCode::NotDueYet }.into()
}

fn is_not_due(error: &Error) -> bool {
    matches!(*error.cause, Cause::NeedsMfaCode { why: NoCode::NotDueYet, .. })
}
