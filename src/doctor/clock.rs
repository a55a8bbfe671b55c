//! The `clock` step: whether this machine's clock agrees with AWS's. AWS refuses a token whose
//! signing time is too far off.

use super::Finding;
use crate::auth::aws::client::LARGE_OFFSET;
use crate::system::clock::format_span;

/// `offset` is AWS's clock minus the local one, in seconds. `is_corrected` is true if tokens are
/// signed with AWS's time anyway, which makes a large offset only a warning.
pub fn check(offset: i64, is_corrected: bool) -> Finding {
    if offset.abs() <= LARGE_OFFSET {
        return Finding::ok("This machine's clock is within a minute of AWS's.");
    }
    let direction = if offset > 0 { "behind" } else { "ahead of" };
    let message = format!("This machine's clock is {} {direction} AWS's", format_span(offset));
    let finding = match is_corrected {
        true => Finding::warning(format!(
            "{message}. eks-token corrects for that with this identity, but other tools may not."
        )),
        false => Finding::fault(format!("{message}, so tokens are signed for the wrong time.")),
    };
    finding.fix("Turn on time synchronisation. If this is WSL or a virtual machine whose host has slept, restart it.")
}
