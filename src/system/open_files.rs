//! The limit on how many files and connections a process may have open.

/// Below the most that macOS accepts.
const WANTED: u64 = 4096;

/// macOS starts a process with 256, which connections to every region can use up. Gives the limit
/// that holds afterwards.
pub fn raise_limit() -> usize {
    #[cfg(unix)]
    let limit = {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let raised = current.map(|now| now.max(WANTED.min(maximum.unwrap_or(WANTED))));
        let outcome = setrlimit(Resource::Nofile, Rlimit { current: raised, maximum });
        outcome.map_or(current, |()| raised).unwrap_or(WANTED).min(WANTED)
    };
    #[cfg(not(unix))]
    let limit = WANTED;
    limit as usize
}
