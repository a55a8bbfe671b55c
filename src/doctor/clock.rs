//! The `clock` step.

use super::{Finding, Proven, Target};
use crate::net::aws::LARGE_OFFSET;
use crate::system::clock::format_span;

/// `offset` is AWS's clock minus ours.
pub fn check(offset: Option<i64>, proven: Option<&Proven>, target: &Target<'_>) -> Finding {
    let Some(offset) = offset else {
        return Finding::skipped("no reply from AWS has shown its time");
    };
    if offset.abs() <= LARGE_OFFSET {
        return Finding::ok("it is within a minute of AWS's");
    }
    let direction = if offset > 0 { "behind" } else { "ahead of" };
    let message = format!("this machine's clock is {} {direction} AWS's", format_span(offset));
    // Only credentials that came from a call to AWS carry the offset with them.
    let is_corrected =
        target.peer().is_none() && proven.is_some_and(|proven| proven.session.offset != 0);
    let finding = match is_corrected {
        true => {
            Finding::warning(format!("{message}, which eks-token corrects for with this identity"))
        }
        false => Finding::fault(format!("{message}, so tokens are signed for the wrong time")),
    };
    finding.fix("Turn on time synchronisation. In a virtual machine or WSL, restart it after the host has slept.")
}
