//! The `cache` step: whether sessions can be stored, and what the last failed `get` left there.

use super::{Finding, Report, Step};
use crate::cache::{Cache, Mode};
use crate::mint::{Caller, LastFailure};
use crate::system::clock::format_span;

pub fn check(
    caller: &Caller,
    cache: &Cache<'_>,
    last_failure: Option<&LastFailure>,
    report: &mut Report,
) {
    let finding = match cache.check_writable(false) {
        _ if caller.cache.mode == Mode::Off => Finding::skipped("--no-cache or --refresh is given"),
        Ok(folder) if caller.cache.keyring => {
            Finding::ok(format!("{} is writable, and the keyring answers", folder.display()))
        }
        Ok(folder) => Finding::ok(format!("{} is writable", folder.display())),
        // Tokens still come, so this is no fault. It is why they come slowly, or with a prompt each.
        Err(error) => {
            let Finding { message, fix, .. } = error.into();
            Finding {
                fix,
                ..Finding::warning(format!(
                    "{message}; nothing is cached, so every call goes to AWS"
                ))
            }
        }
    };
    report.add(Step::Cache, finding);

    if let Some(LastFailure { time, cluster, plan, error }) = last_failure {
        let age = format_span(caller.system.clock.now() - time);
        let plan = plan.as_ref().map(|plan| format!(" with {plan}")).unwrap_or_default();
        let message = format!("a `get` for {cluster}{plan} failed {age} ago: {}", error.message);
        report.add(Step::Cache, Finding { fix: error.remedy.clone(), ..Finding::warning(message) });
    }
}
