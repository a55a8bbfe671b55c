//! The limit on how many files and connections a process may have open.

/// Below the most that macOS accepts.
#[cfg(unix)]
const WANTED: u64 = 4096;

/// macOS starts a process with 256, which connections to every region can use up.
pub fn raise_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.map(|now| now.max(WANTED.min(maximum.unwrap_or(WANTED))));
        // The present limit may well be enough.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
