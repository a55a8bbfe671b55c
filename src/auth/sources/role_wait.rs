//! `--wait-for-role`: IAM takes some seconds to show a new role, or a change to its trust policy.

use std::time::{Duration, Instant};

use super::SourceContext;
use crate::error::{Cause, Error, Refusal, RefusalHint, Result};
use crate::system::Clock;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// When to stop trying. All the roles of a chain share it.
#[derive(Clone, Copy)]
pub struct RoleWait(Instant);

impl RoleWait {
    pub fn begin(length: Duration, clock: Clock) -> Self {
        Self(Instant::now() + clock.timeout(length))
    }
}

/// Repeats `assume` while AWS refuses the role and time remains, and gives its last outcome.
pub fn until_assumable<T>(
    io: SourceContext<'_>,
    role_arn: &str,
    assume: impl Fn() -> Result<T>,
) -> Result<T> {
    let mut pause = FIRST_PAUSE;
    loop {
        let outcome = assume();
        let left = io.role_wait.map(|RoleWait(end)| end.saturating_duration_since(Instant::now()));
        match (&outcome, left) {
            (Err(error), Some(left)) if may_be_too_new(error) && !left.is_zero() => {
                if pause == FIRST_PAUSE {
                    let log = &io.system.log;
                    log.warn_if_watched(format_args!("AWS refuses {role_arn}, so waiting for it"));
                }
                std::thread::sleep(io.system.clock.timeout(pause).min(left));
            }
            _ => return outcome,
        }
        pause = LONGEST_PAUSE.min(pause * 2);
        io.aws.net.deadline.begin_job();
    }
}

/// STS does not tell a role that is missing from one that does not trust the caller.
fn may_be_too_new(error: &Error) -> bool {
    match &*error.cause {
        Cause::Refused { why: Refusal::Denied, .. } => true,
        // The issuer may have been registered along with the role.
        Cause::Refused { hint: Some(RefusalHint::UnknownIssuer), .. } => true,
        _ => false,
    }
}
