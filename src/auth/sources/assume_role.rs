//! Assumes one IAM role, and adds a remedy to the error if STS refuses.

use super::SourceContext;
use super::role_wait::until_assumable;
use super::sts::{self, Sts};
use crate::auth::aws::arn::Arn;
use crate::auth::identity::{
    AssumeRole, DEFAULT_SESSION_NAME, MAX_CHAINED_SESSION_SECONDS, SessionName, Source,
};
use crate::error::{Error, Refusal, Result};
use crate::system::secret::{AccessKeys, Secret};

/// Assumes `role`, with the MFA code `code` if the role needs one. `sts` must sign with the
/// previous credentials in the role chain. `source` is the start of that chain, and is used only in
/// error messages.
pub fn assume(
    io: SourceContext<'_>,
    sts: &Sts,
    role: &AssumeRole,
    code: Option<&Secret>,
    source: &Source,
) -> Result<AccessKeys> {
    let call = || {
        let session_name = match &role.session_name {
            SessionName::Fixed(name) => name.clone(),
            SessionName::Generated => sts::generated_session_name(io.aws),
            SessionName::Forwarded => {
                sts.caller()?.session_name().unwrap_or(DEFAULT_SESSION_NAME).to_owned()
            }
        };
        io.system.log.note(format_args!("calling AssumeRole for {}", role.role_arn));
        let assume = || sts.assume_role(role, &session_name, code);
        // An MFA code works only once, so `--wait-for-role` cannot repeat a call that has one.
        if code.is_some() { assume() } else { until_assumable(io, &role.role_arn, assume) }
    };
    call().map_err(|error| {
        explain(error, role, sts, source).context(format_args!("cannot assume {}", role.role_arn))
    })
}

fn explain(error: Error, role: &AssumeRole, sts: &Sts, source: &Source) -> Error {
    match error.refusal() {
        Some(Refusal::InvalidParameter) if role.duration > Some(MAX_CHAINED_SESSION_SECONDS) => error.remedy(
            "Role chains are capped at 1 hour: a role that is assumed from another role's session gets 3600 seconds at most.\n\
             Any role is also capped at its MaxSessionDuration. Lower --duration or duration_seconds.",
        ),
        Some(Refusal::Denied) => error.remedy(denial_remedy(role, sts, source)),
        _ => sts::explain(error, source),
    }
}

fn denial_remedy(role: &AssumeRole, sts: &Sts, source: &Source) -> String {
    let caller = sts.caller().ok();
    if caller.as_ref().is_some_and(|caller| Arn::is_same_principal(&caller.arn, &role.role_arn)) {
        return "You already have this role, and a role cannot assume itself unless its trust policy says so.\n\
                Remove the --role-arn, or the profile's role_arn."
            .into();
    }
    let who = caller.map_or("you".into(), |caller| caller.iam_arn());
    let mut remedy = format!(
        "Check the role's ARN. Then ask its owner whether its trust policy allows sts:AssumeRole to {who}.\n\
         The policy may also ask for an external id or for MFA. For a role in another account, your own policy must allow the call too."
    );
    if matches!(source, Source::Container(_)) {
        remedy += "\nPod Identity passes its session tags along, so both policies must allow sts:TagSession as well.";
    } else if !role.tags.is_empty() {
        remedy += "\nTags need sts:TagSession as well.";
    }
    if role.source_identity.is_some() {
        remedy += "\nA source identity needs sts:SetSourceIdentity as well.";
    }
    remedy
}
