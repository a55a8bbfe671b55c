//! Assumes the roles of a session chain, and starts MFA sessions. A role is assumed with the
//! credentials of the previous step. The first role can use an MFA session instead, and then needs
//! no MFA code of its own.

use super::SessionChain;
use crate::auth::identity::{AssumeRole, Mfa, MfaSession, Step};
use crate::auth::sessions::engine::Requirement;
use crate::auth::sessions::mfa_code;
use crate::auth::sessions::session::Session;
use crate::auth::sources::sts::{self, Sts};
use crate::auth::sources::{Purpose, assume_role};
use crate::error::{Blame, Cause, Error, NoCode, Result};
use crate::system::secret::Secret;

/// Gets an MFA code and calls `GetSessionToken` with the source's long-term keys. Fails without
/// asking if prompting is not allowed or no duration is configured for the MFA session.
pub fn begin_mfa_session(
    chain: &SessionChain<'_>,
    mfa_session: &MfaSession,
    may_prompt: bool,
) -> Result<Session> {
    let MfaSession { mfa, duration } = mfa_session;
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

/// Assumes the role at `index` in the identity's chain.
pub fn assume(chain: &SessionChain<'_>, index: usize, may_prompt: bool) -> Result<Session> {
    let (step, role) = (Step::Role(index), &chain.context.identity.roles[index]);
    if let (0, Some(mfa_session)) = (index, &chain.context.identity.mfa_session) {
        let requirement = Requirement {
            lifetime: 1,
            may_prompt,
            only_new: should_replace_mfa_session(chain, mfa_session),
        };
        match assume_from(
            chain,
            Step::MfaSession,
            step,
            requirement,
            &role.within_mfa_session(),
            None,
        ) {
            // Either there is no MFA session, or the role's trust policy may require a more recent
            // MFA code. Fall back to a code for this role alone.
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
    let (base, requirement) = (
        step.before().unwrap_or(Step::Source),
        Requirement { may_prompt, ..chain.context.requirement(1) },
    );
    match &role.mfa {
        None => assume_from(chain, base, step, requirement, role, None),
        Some(mfa) if !may_prompt => Err(not_due_yet(mfa)),
        Some(mfa) => {
            // Get the previous step's credentials before prompting, so that no MFA code is wasted
            // if that fails.
            chain.obtain(base, requirement)?;
            mfa_code::with_code(&chain.context, step, mfa, |code| {
                assume_from(chain, base, step, requirement, role, Some(code))
            })
        }
    }
}

/// Assumes the role of the step `target` with the credentials of `step`.
fn assume_from(
    chain: &SessionChain<'_>,
    step: Step,
    target: Step,
    requirement: Requirement,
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
    // An MFA code works only once, so a denied call that carried one is not repeated. If the
    // session of `step` was replaced, the next attempt uses the new one.
    chain.call_with(step, requirement, code.is_none(), call)
}

/// Returns the STS client with which to get the session of `step`, signing with `base`.
///
/// A session that needs an MFA code is shared by all regions, and one from the global endpoint does
/// not work in opt-in regions. If no region is configured, it is requested from us-east-1.
fn sts_for(chain: &SessionChain<'_>, step: Step, base: &Session) -> Sts {
    let region = base.region(chain.context.identity).or(chain
        .context
        .identity
        .device(step)
        .map(|_| "us-east-1"));
    Sts::new(chain.context.aws(), &chain.context.identity.sts_host_in(region), Some(&base.keys))
}

/// Returns whether to replace the cached MFA session. Other roles share it and a new one costs an
/// MFA code, so only `login` replaces it, and only if `--mfa-code` was given or more than half of
/// the session's lifetime has passed.
fn should_replace_mfa_session(chain: &SessionChain<'_>, mfa_session: &MfaSession) -> bool {
    let is_half_over = |seconds: i32| {
        chain.stored_mfa_session().is_some_and(|header| {
            header.expires - chain.context.system.clock.now() < i64::from(seconds / 2)
        })
    };
    chain.context.is_refreshing
        && chain.context.interaction.purpose == Purpose::Login
        && mfa_session
            .duration
            .is_some_and(|seconds| chain.context.interaction.has_code() || is_half_over(seconds))
}

/// Returns the error for a renewal that needs an MFA code at a time when none should be asked for.
fn not_due_yet(mfa: &Mfa) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why: NoCode::NotDueYet }.into()
}

fn is_not_due(error: &Error) -> bool {
    matches!(*error.cause, Cause::NeedsMfaCode { why: NoCode::NotDueYet, .. })
}
