//! Finds accounts, roles and clusters, with many calls in flight.
//!
//! Each region, and the access portal, has its own threads and its own pace. So a slow or failing
//! one holds back no other, and the limits on calls and connections need no further bookkeeping.

mod clusters;
mod overlap;
mod portal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use clusters::{Access, Miss, Seeker, Sighting, Survey, Worker, in_regions, survey};
pub use overlap::overlap;
pub use portal::{Account, Portal, Role};

/// A bar on stderr, if that is a terminal. It is wiped when it is dropped.
fn progress(doing: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:20} [{bar:30}] {pos}/{len}");
    let bar = ProgressBar::new(steps as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
