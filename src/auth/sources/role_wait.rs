//! Implements `--wait-for-role`, which retries a role that AWS denies. IAM is eventually
//! consistent, so a new role or a changed trust policy takes some seconds to become usable.

use std::time::{Duration, Instant};

use super::SourceContext;
use crate::error::{Cause, Error, Refusal, RefusalHint, Result};
use crate::system::Clock;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The time at which `--wait-for-role` stops retrying. All the roles of a chain share one deadline.
#[derive(Clone, Copy)]
pub struct RoleWait(Instant);

impl RoleWait {
    pub fn begin(length: Duration, clock: Clock) -> Self {
        Self(Instant::now() + clock.timeout(length))
    }
}

/// Calls `assume` until it succeeds, fails for a reason that waiting cannot fix, or the
/// `--wait-for-role` deadline passes, and returns the last result. Without that option, `assume` is
/// called once.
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
                    log.warn_if_terminal(format_args!("AWS refuses {role_arn}, so waiting for it"));
                }
                std::thread::sleep(io.system.clock.timeout(pause).min(left));
            }
            _ => return outcome,
        }
        pause = LONGEST_PAUSE.min(pause * 2);
        io.aws.net.deadline.reset();
    }
}

/// Whether the error could mean that IAM has not yet propagated the role. Any denial counts,
/// because STS returns the same error for a missing role as for one that does not trust the caller.
fn may_be_too_new(error: &Error) -> bool {
    match &*error.cause {
        Cause::Refused { why: Refusal::Denied, .. } => true,
        // The OIDC provider may have been created together with the role, and be just as new.
        Cause::Refused { hint: Some(RefusalHint::UnknownIssuer), .. } => true,
        _ => false,
    }
}
