//! Records the last failed `get` in the cache, for `doctor` to show. The environment in which a
//! client ran `get` is hard to reproduce in a shell, so `doctor` may not hit the same failure
//! itself.

use serde::{Deserialize, Serialize};

use super::Caller;
use crate::auth::cache::{Cache, EntryName};
use crate::error::{Advice, Error, Kind};

const RECORD_LIFETIME: i64 = 24 * 60 * 60;

#[derive(Serialize, Deserialize)]
pub struct LastFailure {
    pub time: i64,
    pub cluster: String,
    /// A description of the identity, or `None` if the identity could not be resolved.
    #[serde(rename = "plan")]
    pub identity: Option<String>,
    pub error: ShownError,
}

/// An error as it was shown to the user. It is stored in the cache, so its fields must stay
/// compatible between releases.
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
        Cache::open_unencrypted(&caller.system, &caller.cache).put(
            EntryName::LastFailure,
            &failure,
            time + RECORD_LIFETIME,
            String::new(),
        );
    }

    pub fn read(cache: &Cache<'_>) -> Option<Self> {
        cache.get(EntryName::LastFailure).map(|entry| entry.value)
    }
}
