//! What one source thinks of one entry, and why.

#[derive(Clone, Copy, PartialEq)]
pub enum Opinion {
    Wanted,
    /// Only a filter of this run selects the entry.
    WantedForThisRun,
    Unwanted(Reason),
    /// This run did not look, or got no answer.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    ClusterGone,
    RoleGone,
    NotAskedFor,
    /// The user passed `--remove`.
    Removed,
}

impl Reason {
    /// Completes "2 contexts …".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::ClusterGone => " whose cluster no longer exists",
            Self::RoleGone => " whose role you no longer have",
            Self::NotAskedFor => " that your choices no longer ask for",
            Self::Removed => "",
        }
    }
}
