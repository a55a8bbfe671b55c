//! The `identity` and `sts` steps: who the plan makes the caller, and whether AWS agrees.

use super::{Finding, Proven, Report, Status, Step, Target, pod, trust};
use crate::error::{Blame, Cause, Error, Kind, Result};
use crate::mint::{Caller, LastFailure};
use crate::plan::Plan;
use crate::sessions::Sessions;
use crate::sources::sts;
use crate::system::Env;

pub fn check(
    caller: &Caller,
    sessions: &Sessions<'_>,
    target: &Target<'_>,
    last_failure: Option<&LastFailure>,
    report: &mut Report,
) -> Option<Proven> {
    let (plan, env) = (sessions.plan, &caller.system.env);
    report.add(Step::Identity, Finding::ok(format!("the plan is: {plan}")));
    if let Some(finding) = hidden_profile(caller, plan) {
        report.add(Step::Identity, finding);
    }
    let error = match prove(sessions, report) {
        Ok(proven) => {
            report.add(Step::Sts, Finding::ok(format!("the caller is {}", proven.identity.arn)));
            return Some(proven);
        }
        Err(error) => caller.with_advice(error, plan),
    };
    match error.kind() {
        _ if matches!(*error.cause, Cause::NeedsMfaCode { .. }) => {
            report.add(Step::Identity, held_back(error, plan, target, last_failure))
        }
        Kind::Refused => report.add(Step::Sts, trust::with_statement(error, sessions).into()),
        Kind::Network => report.add(Step::Sts, error.into()),
        _ => report_failure(error, env, report),
    }
    None
}

pub fn report_failure(error: Error, env: &Env, report: &mut Report) {
    if matches!(*error.cause, Cause::NoCredentials(_)) && pod::is_in_one(env) {
        report.add(Step::Identity, Finding { status: Status::Fault, ..pod::finding(env, None) });
    }
    report.add(Step::Identity, error.into());
}

/// Takes the session that `get` would, and replaces it if it came from the cache and is dead.
fn prove(sessions: &Sessions<'_>, report: &mut Report) -> Result<Proven> {
    let plan = sessions.plan;
    let attempt = || {
        let session = sessions.session(1)?;
        let identity = sessions.sts(&session).caller();
        Result::Ok(identity.map(|identity| Proven { session, identity }))
    };
    let mut outcome = attempt()?;
    if outcome.as_ref().is_err_and(|error| error.cause.blames_session() == Blame::Yes)
        && sessions.forget(plan.last_step())
    {
        report.add(
            Step::Sts,
            Finding::warning("the cached session was dead, and is now dropped with its tokens")
                .fix("Try again."),
        );
        outcome = attempt()?;
    }
    outcome.map_err(|error| sts::explain(error, &plan.source))
}

/// We did not take a step that `get` would, so only other evidence makes this a fault.
fn held_back(
    error: Error,
    plan: &Plan,
    target: &Target<'_>,
    last_failure: Option<&LastFailure>,
) -> Finding {
    let Finding { message, fix, .. } = error.into();
    let get_failed_at_it = last_failure.is_some_and(|failure| {
        failure.error.kind == Kind::Login && failure.plan == Some(plan.to_string())
    });
    let needs_a_prompt = plan.hops.iter().flat_map(|hop| &hop.mfa).any(|mfa| mfa.command.is_none());
    let cannot_prompt =
        target.exec().is_some_and(|exec| exec.interactive_mode.as_deref() == Some("Never"));
    let finding = if get_failed_at_it {
        Finding::fault(format!("{message}, which the last `get` could not obtain"))
    } else if needs_a_prompt && cannot_prompt {
        Finding::fault(format!(
            "{message}, and the entry's interactiveMode, Never, rules out a prompt"
        ))
    } else {
        Finding::warning(format!("{message}, which doctor leaves to `get` or `login`"))
    };
    Finding { fix, ..finding }
}

fn hidden_profile(caller: &Caller, plan: &Plan) -> Option<Finding> {
    let hidden = caller.hidden_profile(plan)?;
    let (variable, name, meant) = (hidden.variable, hidden.name, hidden.meant);
    Some(
        Finding::fault(format!("{variable} in the environment hides the profile {name}, which would give {meant}"))
            .fix(format!("Unset it, or put `--profile {name}` in the arguments: unlike AWS_PROFILE, that beats the environment.")),
    )
}
