//! The `identity` and `sts` steps: where the credentials come from, and whether AWS accepts them.

use std::time::Duration;

use super::{Check, CheckedCluster, Finding, Report, manual_command, pod, trust};
use crate::auth::caller::Caller;
use crate::auth::identity::profiles::Profiles;
use crate::auth::identity::{Identity, KeysOrigin, SUGGESTED_REUSE, Source};
use crate::auth::sessions::{Session, SessionChain};
use crate::auth::sources::sts::{self, CallerIdentity};
use crate::error::{Blame, Cause, Error, Kind, Result};
use crate::system::clock::format_span;
use crate::system::shell;

/// A credential helper, such as a `credential_process`, gets a warning if it takes longer than
/// this.
const SLOW_HELPER: Duration = Duration::from_secs(1);

/// Credentials that STS has just accepted.
pub struct ConfirmedIdentity {
    pub session: Session,
    pub caller: CallerIdentity,
}

/// Runs both steps and adds their findings to `report`. Returns the credentials if STS accepts
/// them.
pub fn check(
    caller: &Caller,
    chain: &SessionChain<'_>,
    target: &CheckedCluster<'_>,
    report: &mut Report,
) -> Option<ConfirmedIdentity> {
    let identity = chain.context.identity;
    report.add(Check::Identity, Finding::ok(format!("Your credentials come from: {identity}.")));
    if let Some(fault) = hidden_profile(caller, identity, target) {
        report.add_root_cause(Check::Identity, fault);
    }
    let error = match confirm_identity(chain, report) {
        Ok(confirmed) => {
            report.add(
                Check::Sts,
                Finding::ok(format!("AWS knows you as {}.", confirmed.caller.arn)),
            );
            if let Some((profile, age)) = past_expiry(caller, identity) {
                let message = format!(
                    "The profile {profile} says that its keys expired {age} ago, but they still work."
                );
                report.add(
                    Check::Identity,
                    Finding::warning(message).fix("Remove that expiry from the credentials file."),
                );
            }
            slow_helper(chain, target).into_iter().for_each(|it| report.add(Check::Identity, it));
            return Some(confirmed);
        }
        Err(error) => caller.with_advice(error, identity),
    };
    if let Some(fault) = expired_profile_keys(&error, caller, identity) {
        report.add_root_cause(Check::Identity, fault);
    }
    match error.kind() {
        Kind::Refused => report.add(Check::Sts, trust::with_statement(error, chain).into()),
        Kind::Network => report.add(Check::Sts, error.into()),
        Kind::Login | Kind::Config | Kind::Usage | Kind::Other => {
            report_failure(error, caller, target, report)
        }
    }
    None
}

/// Reports an error in getting the credentials, as opposed to a refusal by AWS or a network
/// failure.
pub fn report_failure(
    error: Error,
    caller: &Caller,
    target: &CheckedCluster<'_>,
    report: &mut Report,
) {
    let finding = match &*error.cause {
        Cause::NoCredentials(_) if pod::is_running_in_pod(&caller.system().env) => {
            pod::finding(&caller.system().env, false, None)
        }
        Cause::NeedsMfaCode { serial, .. } => {
            let due = format!("An MFA code for {serial} is due");
            match (target.forbids_prompts(), caller.interaction().is_attended()) {
                (true, _) => Finding::fault(format!(
                    "{due}, but the entry's interactiveMode, Never, rules out asking for it."
                ))
                .advised(error.advice()),
                (false, false) => {
                    Finding::unchecked(format!("{due}, and --all does not ask for one."))
                        .advised(error.advice())
                }
                (false, true) => error.into(),
            }
        }
        Cause::Untrusted { requested } => refused_as_untrusted(requested, target),
        _ => {
            // A credential helper's output may contain secrets, so it goes to stderr and not into
            // the report, which users share.
            caller.system().log.show_program_output(&error);
            error.into()
        }
    };
    report.add(Check::Identity, finding);
}

fn slow_helper(chain: &SessionChain<'_>, target: &CheckedCluster<'_>) -> Option<Finding> {
    let seconds = chain.time_of_helper().filter(|time| *time > SLOW_HELPER)?.as_secs_f64();
    let program = &chain.context.identity.source.traits().program?.words[0];
    let finding = Finding::warning(format!(
        "{program} took {seconds:.1} seconds, and runs each time that a token is needed."
    ));
    Some(finding.fix(format!(
        "If it always gives the same identity, put `--reuse-helper {SUGGESTED_REUSE}` in {}, or `reuse_helper = {SUGGESTED_REUSE}` in its profile.",
        place_of_options(target)
    )))
}

fn place_of_options(target: &CheckedCluster<'_>) -> &'static str {
    if target.context.is_some() { "the `args` of the kubeconfig entry" } else { "the arguments" }
}

/// Returns the finding for something that an untrusted exec entry asks for and `doctor` refuses to
/// do. `requested` describes it, as a verb phrase.
fn refused_as_untrusted(requested: &str, target: &CheckedCluster<'_>) -> Finding {
    let finding = Finding::unchecked(format!(
        "The kubeconfig asks to {requested}. doctor does not do that, because a kubeconfig may be someone else's."
    ));
    let Some(context) = target.context else { return finding };
    let whoami = context.command(&["whoami"]);
    match target.exec().and_then(|exec| manual_command::command(exec, &target.client_env)) {
        Some(line) => finding
            .fix("If you trust it, run:")
            .paste(line)
            .detail(format!("`{whoami}` checks only the credentials.")),
        None => finding.fix("If you trust it, check its credentials with:").paste(whoami),
    }
}

/// Gets the session that `get` would use, and calls `GetCallerIdentity` with it. If the session was
/// cached and STS rejects it, removes it and tries once more with a new one.
fn confirm_identity(chain: &SessionChain<'_>, report: &mut Report) -> Result<ConfirmedIdentity> {
    let identity = chain.context.identity;
    let attempt = || {
        let session = chain.session(1)?;
        let caller = chain.context.sts(&session).caller();
        Result::Ok(caller.map(|caller| ConfirmedIdentity { session, caller }))
    };
    let mut outcome = attempt()?;
    if outcome.as_ref().is_err_and(|error| error.cause.blames_session() == Blame::Yes)
        && chain.drop_dead_session()
    {
        let message =
            "AWS no longer accepted the cached session, so doctor has removed it, with its tokens.";
        report.add(Check::Sts, Finding::warning(message).fix("Try your command again.").symptom());
        outcome = attempt()?;
    }
    outcome.map_err(|error| sts::explain(error, &identity.source))
}

/// Returns a fault if credentials in an environment variable take precedence over the selected
/// profile.
fn hidden_profile(
    caller: &Caller,
    identity: &Identity,
    target: &CheckedCluster<'_>,
) -> Option<Finding> {
    let hidden = caller.hidden_profile(identity)?;
    let (variable, name) = (hidden.variable, &hidden.name);
    let place = place_of_options(target);
    Some(
        Finding::fault(format!(
            "{variable} is set in the environment, and hides the profile {name}."
        ))
        .fix(format!("Unset it, or put `--profile {}` in {place}.", shell::quote(name)))
        .fix("Unlike AWS_PROFILE, that option overrides the environment.")
        .detail(format!("The profile would give: {}.", hidden.meant)),
    )
}

/// Returns a fault if `error` is explained by expired or revoked keys in the credentials file. Such
/// keys take precedence over a profile's `login_session` and `credential_process` even after they
/// expire.
fn expired_profile_keys(error: &Error, caller: &Caller, identity: &Identity) -> Option<Finding> {
    let Source::AccessKeys(_, KeysOrigin::Profile { name, .. }) = &identity.source else {
        return None;
    };
    if error.cause.blames_session() != Blame::Yes
        && !matches!(*error.cause, Cause::CredentialsExpired { .. })
    {
        return None;
    }
    let profiles = Profiles::load(caller.identity_env()).ok()?;
    let profile = profiles.find(name).ok()??;
    let hidden = ["login_session", "credential_process"].into_iter().find(|key| profile.has(key));
    let expired = past_expiry(caller, identity).map(|(_, age)| format!("expired {age} ago"));
    let file = profiles.credentials_path().display();
    let keys = format!("The keys of the profile {name} in {file}");
    Some(match (hidden, expired) {
        (Some(key), expired) => {
            let state = expired.unwrap_or_else(|| "have expired or were revoked".into());
            Finding::fault(format!("{keys} {state}, and they hide its {key}."))
                .fix(format!("Remove aws_access_key_id, aws_secret_access_key and aws_session_token from [{name}] in that file."))
        }
        (None, Some(expired)) => Finding::fault(format!("{keys} {expired}."))
            .fix("Sign in again with the tool that wrote them."),
        (None, None) => return None,
    })
}

/// Returns the profile's name and how long ago its keys expired, if the tool that wrote the keys
/// noted an expiry and that time has passed.
fn past_expiry<'a>(caller: &Caller, identity: &'a Identity) -> Option<(&'a str, String)> {
    let Source::AccessKeys(_, KeysOrigin::Profile { name, noted_expiry }) = &identity.source else {
        return None;
    };
    let age = caller.system().clock.now() - (*noted_expiry)?;
    (age >= 0).then(|| (name.as_str(), format_span(age)))
}
