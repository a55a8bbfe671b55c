//! Raises the limit on how many files and connections this process may have open.

/// The limit that we ask for. It is below the maximum that macOS accepts.
const TARGET_LIMIT: u64 = 4096;

/// Raises the open file limit, and returns the resulting limit, capped at `TARGET_LIMIT`. macOS
/// starts a process with a limit of 256, which a search of every region can use up.
pub fn raise_limit() -> usize {
    #[cfg(unix)]
    let limit = {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let raised = current.map(|now| now.max(TARGET_LIMIT.min(maximum.unwrap_or(TARGET_LIMIT))));
        let outcome = setrlimit(Resource::Nofile, Rlimit { current: raised, maximum });
        outcome.map_or(current, |()| raised).unwrap_or(TARGET_LIMIT).min(TARGET_LIMIT)
    };
    #[cfg(not(unix))]
    let limit = TARGET_LIMIT;
    limit as usize
}
