//! One role hop, and what its refusals mean.

use super::sts::{self, Sts};
use super::{Broker, Session, mfa};
use crate::error::{Error, Kind, Result};
use crate::plan::{DEFAULT_SESSION_NAME, Hop, SessionName, Source};
use crate::secret::Keys;

pub fn assume(broker: &Broker<'_>, hop: &Hop, base: &Session) -> Result<Keys> {
    let sts = broker.sts(base);
    let call = || {
        let session_name = match &hop.session_name {
            SessionName::Fixed(name) => name.clone(),
            SessionName::Generated => sts::generated_session_name(&broker.aws),
            SessionName::Forwarded => {
                sts.caller()?.session_name().unwrap_or(DEFAULT_SESSION_NAME).to_owned()
            }
        };
        let code = hop.mfa.as_ref().map(|mfa| mfa::code(broker, mfa)).transpose()?;
        broker.system.log.note(format_args!("calling AssumeRole for {}", hop.role_arn));
        sts.assume_role(hop, &session_name, code.as_ref())
    };
    call().map_err(|error| {
        let error = match error.kind {
            Kind::Refused => explain(error, hop, &sts, &broker.plan.source),
            _ => error,
        };
        error.context(format_args!("cannot assume {}", hop.role_arn))
    })
}

/// Whether a refusal may mean that the calling session is dead. Revoking
/// sessions adds an explicit deny, but not every denial says which kind it is.
pub fn may_blame_the_session(error: &Error, is_cheap_to_retry: bool) -> bool {
    let is_denial = error.has_code(&["AccessDenied"]);
    error.has_code(&sts::DEAD_CREDENTIALS)
        || is_denial && (is_cheap_to_retry || error.message.contains("explicit deny"))
}

fn explain(error: Error, hop: &Hop, sts: &Sts, source: &Source) -> Error {
    let remedy = if error.has_code(&["ValidationError"])
        && hop.duration.is_some_and(|seconds| seconds > 3600)
    {
        "Role chains are capped at 1 hour: a role that is assumed from another role's session gets 3600 seconds at most.\n\
         Any role is also capped at its MaxSessionDuration. Lower --duration or duration_seconds."
            .to_owned()
    } else if hop.mfa.is_some() && error.message.contains("MultiFactorAuthentication") {
        "An MFA code works only once. Wait for the next one, and check the device's serial."
            .to_owned()
    } else if error.has_code(&["AccessDenied"]) {
        denial_remedy(hop, sts, source)
    } else {
        return sts::explain(error, source);
    };
    error.remedy(remedy)
}

fn denial_remedy(hop: &Hop, sts: &Sts, source: &Source) -> String {
    let caller = sts.caller().ok();
    if caller.as_ref().is_some_and(|caller| caller.has_role(&hop.role_arn)) {
        return "You already have this role, and a role cannot assume itself unless its trust policy says so.\n\
                Remove the --role-arn, or the profile's role_arn."
            .into();
    }
    let who = caller.map_or("the caller".into(), |caller| caller.iam_arn());
    let mut remedy = format!(
        "The role must exist, and its trust policy must allow sts:AssumeRole to {who},\n\
         with any external id or MFA that it asks for. Across accounts, the caller's own policy must allow it too."
    );
    if matches!(source, Source::Container(_)) {
        remedy += "\nPod Identity passes its session tags along, so both policies must allow sts:TagSession as well.";
    } else if !hop.tags.is_empty() {
        remedy += "\nTags need sts:TagSession as well.";
    }
    if hop.source_identity.is_some() {
        remedy += "\nA source identity needs sts:SetSourceIdentity as well.";
    }
    remedy
}
