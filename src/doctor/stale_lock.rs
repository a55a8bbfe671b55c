//! Detects a kubeconfig lock file that a program left behind, which stops kubectl from changing the
//! kubeconfig.

use std::time::UNIX_EPOCH;

use super::Finding;
use crate::kubeconfig::{Kubeconfig, lock_paths};
use crate::system::clock::format_span;
use crate::system::{System, shell};

/// The age at which a lock file counts as stale. A running writer holds the lock for milliseconds.
const STALE_AFTER_SECONDS: i64 = 10;

pub fn find(config: &Kubeconfig, system: &System) -> Option<Finding> {
    config.files.iter().flat_map(|file| lock_paths(&file.path)).find_map(|lock| {
        let modified =
            lock.symlink_metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let age = system.clock.now() - i64::try_from(modified.as_secs()).ok()?;
        let message = format!(
            "{} was left behind {} ago. Until it is removed, kubectl cannot change the kubeconfig.",
            lock.display(),
            format_span(age)
        );
        let remove = shell::command_line(&[], &["rm", &lock.to_string_lossy()]);
        (age >= STALE_AFTER_SECONDS).then(|| Finding::warning(message).fix("Run:").paste(remove))
    })
}
