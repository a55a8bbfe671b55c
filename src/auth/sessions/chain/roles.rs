//! Assumes a role from the step before it, or from an MFA session that spares it a code.

use super::SessionChain;
use crate::auth::identity::{AssumeRole, Mfa, MfaSession, Step};
use crate::auth::sessions::engine::Requirement;
use crate::auth::sessions::mfa_code;
use crate::auth::sessions::session::Session;
use crate::auth::sources::sts::{self, Sts};
use crate::auth::sources::{Purpose, assume_role};
use crate::error::{Blame, Cause, Error, NoCode, Result};
use crate::system::secret::Secret;

pub fn begin_mfa_session(
    chain: &SessionChain<'_>,
    wish: &MfaSession,
    may_prompt: bool,
) -> Result<Session> {
    let MfaSession { mfa, duration } = wish;
    let seconds = duration.filter(|_| may_prompt).ok_or_else(|| not_due_yet(mfa))?;
    let base = chain.source_session()?;
    if base.keys.session_token.is_some() {
        let source = &chain.context.identity.source;
        return Err(Error::config(format!(
            "an MFA session needs an IAM user's long-term keys, and {source} gave temporary ones"
        ))
        .remedy("Remove --mfa-session or mfa_session. Each role will then ask for its own code."));
    }
    let sts = sts_for(chain, Step::MfaSession, &base);
    let keys = mfa_code::with_code(&chain.context, Step::MfaSession, mfa, |code| {
        sts.mfa_session(mfa, seconds, code).map_err(|error| {
            sts::explain(error, &chain.context.identity.source)
                .context(format_args!("cannot begin a session of {mfa}"))
        })
    })?;
    chain.context.new_session(keys, None)
}

pub fn assume(chain: &SessionChain<'_>, index: usize, may_prompt: bool) -> Result<Session> {
    let (step, role) = (Step::Role(index), &chain.context.identity.roles[index]);
    if let (0, Some(wish)) = (index, &chain.context.identity.mfa_session) {
        let need = Requirement { lifetime: 1, may_prompt, only_new: wants_a_new(chain, wish) };
        match assume_from(chain, Step::MfaSession, step, need, &role.within_mfa_session(), None) {
            // There is none, or the role's trust policy wants a more recent code.
            Err(error) if is_not_due(&error) || error.cause.blames_session() == Blame::Perhaps => {
                chain
                    .context
                    .system
                    .log
                    .note(format_args!("no MFA session serves the role: {}", error.message()));
            }
            outcome => return outcome,
        }
    }
    let (base, need) = (
        step.before().unwrap_or(Step::Source),
        Requirement { may_prompt, ..chain.context.need(1) },
    );
    match &role.mfa {
        None => assume_from(chain, base, step, need, role, None),
        Some(mfa) if !may_prompt => Err(not_due_yet(mfa)),
        Some(mfa) => {
            // Before the prompt, so that a broken source wastes no code.
            chain.obtain(base, need)?;
            mfa_code::with_code(&chain.context, step, mfa, |code| {
                assume_from(chain, base, step, need, role, Some(code))
            })
        }
    }
}

/// Assumes `target` with the credentials of `step`.
fn assume_from(
    chain: &SessionChain<'_>,
    step: Step,
    target: Step,
    need: Requirement,
    role: &AssumeRole,
    code: Option<&Secret>,
) -> Result<Session> {
    let call = |base: &Session| {
        let keys = assume_role::assume(
            chain.context.io(),
            &sts_for(chain, target, base),
            role,
            code,
            &chain.context.identity.source,
        )?;
        chain.context.new_session(keys, base.instance_region.clone())
    };
    // A code that AWS has seen is spent, so a new session is then for the next try.
    chain.call_with(step, need, code.is_none(), call)
}

/// A session that takes a code must serve every region, which one from the global endpoint would not.
fn sts_for(chain: &SessionChain<'_>, step: Step, base: &Session) -> Sts {
    let region = base.region(chain.context.identity).or(chain
        .context
        .identity
        .device(step)
        .map(|_| "us-east-1"));
    Sts::new(chain.context.aws(), &chain.context.identity.sts_host_in(region), Some(&base.keys))
}

/// An MFA session serves other roles too, so only a `login` that is worth a code replaces it.
fn wants_a_new(chain: &SessionChain<'_>, wish: &MfaSession) -> bool {
    let is_half_over = |seconds: i32| {
        chain.stored_mfa_session().is_some_and(|header| {
            header.expires - chain.context.system.clock.now() < i64::from(seconds / 2)
        })
    };
    chain.context.is_refreshing
        && chain.context.interaction.purpose == Purpose::Login
        && wish
            .duration
            .is_some_and(|seconds| chain.context.interaction.has_code() || is_half_over(seconds))
}

fn not_due_yet(mfa: &Mfa) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why: NoCode::NotDueYet }.into()
}

fn is_not_due(error: &Error) -> bool {
    matches!(*error.cause, Cause::NeedsMfaCode { why: NoCode::NotDueYet, .. })
}
