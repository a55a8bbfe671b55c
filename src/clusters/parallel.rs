//! Runs blocking jobs on several threads, and provides a progress bar for them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Runs `work` on each item, using at most `max_threads` threads. The results are in the same order
/// as the items.
pub fn in_parallel<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    max_threads: usize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    in_parallel_numbered(items, max_threads, |item, _| work(item))
}

/// Like [`in_parallel`], but `work` also receives the number of the thread that it runs on,
/// counting from 0.
pub fn in_parallel_numbered<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    max_threads: usize,
    work: impl Fn(&'a T, usize) -> R + Sync,
) -> Vec<R> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let run_worker = |number| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results[index].get_or_init(|| work(item, number));
        }
    };
    thread::scope(|scope| {
        for number in 1..max_threads.min(items.len()) {
            // If a thread cannot be spawned, the remaining threads do its share of the work.
            let _ = thread::Builder::new().spawn_scoped(scope, move || run_worker(number));
        }
        run_worker(0);
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Whether to show a progress bar.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// The bar is drawn on stderr, if stderr is a terminal.
    Shown,
    Hidden,
}

impl Progress {
    /// Creates a progress bar that is cleared from the terminal when it is dropped.
    pub(super) fn bar(self, label: &'static str, steps: usize) -> ProgressBar {
        if self == Self::Hidden || steps == 0 {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("{msg:20} [{bar:30}] {pos}/{len}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar = ProgressBar::new(steps as u64).with_style(style).with_message(label);
        bar.tick();
        bar.with_finish(ProgressFinish::AndClear)
    }
}
