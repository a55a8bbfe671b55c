//! The `identity` and `sts` steps: who the plan makes the caller, and whether AWS agrees.

use super::{Finding, Proven, Report, Status, Step, Target, pod, trust};
use crate::credentials::sts::{self, DEAD_CREDENTIALS};
use crate::credentials::{Broker, Need, WITHHELD};
use crate::error::{Error, Kind, Result};
use crate::mint::{Caller, LastFailure, with_login_line};
use crate::plan::{KeysOrigin, NO_CREDENTIALS, Options, Plan, Source};
use crate::system::Env;

pub fn check(
    caller: &Caller,
    broker: &Broker<'_>,
    target: &Target<'_>,
    last_failure: Option<&LastFailure>,
    report: &mut Report,
) -> Option<Proven> {
    let (plan, env) = (broker.plan, &caller.system.env);
    report.add(Step::Identity, Finding::ok(format!("the plan is: {plan}")));
    if let Some(finding) = hidden_profile(plan, &caller.options, env) {
        report.add(Step::Identity, finding);
    }
    let error = match prove(broker, report) {
        Ok(proven) => {
            report.add(Step::Sts, Finding::ok(format!("the caller is {}", proven.identity.arn)));
            return Some(proven);
        }
        Err(error) => with_login_line(error, caller, plan),
    };
    match error.kind {
        _ if error.has_code(&[WITHHELD]) => {
            report.add(Step::Identity, held_back(error, plan, target, last_failure))
        }
        Kind::Refused => report.add(Step::Sts, trust::with_statement(error, broker).into()),
        Kind::Network => report.add(Step::Sts, error.into()),
        _ => report_failure(error, env, report),
    }
    None
}

pub fn report_failure(error: Error, env: &Env, report: &mut Report) {
    if error.has_code(&[NO_CREDENTIALS]) && pod::is_in_one(env) {
        report.add(Step::Identity, Finding { status: Status::Fault, ..pod::finding(env, None) });
    }
    report.add(Step::Identity, error.into());
}

/// Takes the session that `get` would, and replaces it if it came from the cache and is dead.
fn prove(broker: &Broker<'_>, report: &mut Report) -> Result<Proven> {
    let plan = broker.plan;
    let key = plan.session_key(plan.hops.len());
    let attempt = || {
        let session = broker.session(Need { life: 1, may_prompt: true })?;
        let identity = broker.sts(&session).caller();
        Ok(identity.map(|identity| Proven { session, identity }))
    };
    let mut outcome = attempt()?;
    if outcome.as_ref().is_err_and(|error| error.has_code(&DEAD_CREDENTIALS))
        && broker.cache.forget(&[key]) > 0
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

/// `AWS_PROFILE` loses to an identity in the environment, and says nothing when it does.
fn hidden_profile(plan: &Plan, options: &Options, env: &Env) -> Option<Finding> {
    let name = plan.profile.as_ref()?;
    let variable = match plan.source {
        Source::Keys(_, KeysOrigin::Environment) => "AWS_ACCESS_KEY_ID",
        Source::WebIdentity(_) => "AWS_WEB_IDENTITY_TOKEN_FILE",
        _ => return None,
    };
    let meant =
        Plan::resolve(&Options { profile: Some(name.clone()), ..options.clone() }, env).ok()?;
    let has_own_identity = !matches!(meant.source, Source::Container(_) | Source::Instance(_))
        || meant.hops.len() > plan.hops.len();
    (has_own_identity && meant.session_keys() != plan.session_keys()).then(|| {
        Finding::fault(format!("{variable} in the environment hides the profile {name}, which would give {meant}"))
            .fix(format!("Unset it, or put `--profile {name}` in the arguments: unlike AWS_PROFILE, that beats the environment."))
    })
}
