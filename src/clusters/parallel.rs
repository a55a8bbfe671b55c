//! Runs blocking jobs side by side.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Gives `work`'s result for each item, in their order, with at most `width` under way at once.
pub fn in_parallel<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    width: usize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    in_parallel_numbered(items, width, |item, _| work(item))
}

/// The same, where `work` is also told which of the `width` threads it runs on.
pub fn in_parallel_numbered<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    width: usize,
    work: impl Fn(&'a T, usize) -> R + Sync,
) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_turns = |number| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results[index].get_or_init(|| work(item, number));
        }
    };
    thread::scope(|scope| {
        for number in 1..width.min(items.len()) {
            // If the system refuses a thread, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, move || take_turns(number));
        }
        take_turns(0);
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// On stderr, if that is a terminal.
    Shown,
    Hidden,
}

impl Progress {
    /// The bar is wiped when it is dropped.
    pub(super) fn bar(self, doing: &'static str, steps: usize) -> ProgressBar {
        if self == Self::Hidden || steps == 0 {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("{msg:20} [{bar:30}] {pos}/{len}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar = ProgressBar::new(steps as u64).with_style(style).with_message(doing);
        bar.tick();
        bar.with_finish(ProgressFinish::AndClear)
    }
}
