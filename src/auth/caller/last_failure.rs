//! The last failed `get`, kept for `doctor`: its caller's environment is hard to reproduce in a shell.

use serde::{Deserialize, Serialize};

use super::Caller;
use crate::auth::cache::{Cache, EntryName};
use crate::error::{Advice, Error, Kind};

const KEPT_FOR: i64 = 24 * 60 * 60;

#[derive(Serialize, Deserialize)]
pub struct LastFailure {
    pub time: i64,
    pub cluster: String,
    /// `None` if resolving it is what failed.
    #[serde(rename = "plan")]
    pub identity: Option<String>,
    pub error: ShownError,
}

/// An error as it was shown. This is a stored format.
#[derive(Serialize, Deserialize)]
pub struct ShownError {
    pub kind: Kind,
    pub message: String,
    pub advice: Option<Advice>,
}

impl LastFailure {
    pub fn record(caller: &Caller, cluster: &str, error: &Error) {
        let time = caller.system.clock.now();
        let identity = caller.identity().ok().map(|identity| identity.to_string());
        let error =
            ShownError { kind: error.kind(), message: error.message(), advice: error.advice() };
        let failure = Self { time, cluster: cluster.into(), identity, error };
        Cache::open_unsealed(&caller.system, &caller.cache).put(
            EntryName::LastFailure,
            &failure,
            time + KEPT_FOR,
            String::new(),
        );
    }

    pub fn read(cache: &Cache<'_>) -> Option<Self> {
        cache.get(EntryName::LastFailure).map(|entry| entry.value)
    }
}
