//! The caching algorithm for tokens and for every kind of session. It does not know how they are
//! fetched: each kind implements [`Cacheable`].
//!
//! 1. Look in the cache, and return the value if it is fresh enough.
//! 2. Take the renewal lock and look again, because another process may have renewed the value.
//! 3. Renew the value and store it.
//! 4. If the renewal fails in a way that casts no doubt on the identity, such as a network error,
//!    fall back to the cached value while it is still valid. If AWS did not answer, later runs
//!    use that value at once for a minute, so that only the first of them waits.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::auth::cache::cooldown::{Attempt, Cooldown, Failure};
use crate::auth::cache::{Cache, Entry, EntryName, Lock};
use crate::auth::identity::Digest;
use crate::auth::sign_in::sign_out_times;
use crate::error::{Error, Kind, Result};
use crate::system::System;
use crate::system::clock::{MINUTE, format_span};

/// The user is prompted for a renewal only when the cached value has fewer than this many seconds
/// left.
pub const PROMPT_BELOW: i64 = 6 * MINUTE;

/// What a caller needs from a token or a session.
#[derive(Clone, Copy)]
pub struct Requirement {
    /// How many more seconds the result should be valid for. This is a target: a result that
    /// expires sooner is returned if there is no better one.
    pub lifetime: i64,
    /// Whether a renewal may ask for an MFA code.
    pub may_prompt: bool,
    /// Whether to ignore values that were cached before this run. They stay in the cache until a
    /// new value replaces them.
    pub only_new: bool,
}

impl Requirement {
    pub fn of(lifetime: i64) -> Self {
        Self { lifetime, may_prompt: true, only_new: false }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Freshness {
    Reuse,
    /// The value should be renewed. The text is the reason, for the log.
    Renew(&'static str),
}

/// A token, a session or a source's answer that the [`Engine`] can cache and renew.
pub trait Cacheable {
    type Value: Serialize + DeserializeOwned;

    /// Returns the name of the cache entry, or `None` if the value is never cached.
    fn name(&self) -> Option<EntryName>;
    fn label(&self) -> String;
    /// Returns the digests of what the value is derived from, which `logout` uses to find it.
    fn provenance(&self) -> Vec<Digest>;
    /// Returns when `value` stops being usable, in Unix seconds by the local clock.
    fn expires_at(&self, value: &Self::Value) -> i64;
    /// Decides whether a cached entry can be reused. It may first update the entry, for example
    /// with a newer clock offset.
    fn check_freshness(
        &self,
        entry: &mut Entry<Self::Value>,
        requirement: Requirement,
    ) -> Result<Freshness>;
    /// Takes the lock that makes other processes wait for this renewal. Returns `None` if a lock
    /// would save no work.
    fn lock_renewal(&self) -> Result<Option<RenewalLock>>;
    fn renew(&self, requirement: Requirement) -> Result<Renewed<Self::Value>>;
}

pub struct RenewalLock {
    pub lock: Lock,
    /// The cooldown under which the lock's holder stores a failure, so that waiting processes
    /// report it without trying again. `None` if they should each make their own attempt.
    pub failure_cooldown: Option<Attempt>,
}

pub struct Renewed<T> {
    pub entry: Entry<T>,
    /// When the cache entry expires, or `None` if the value must not be cached.
    pub keep_until: Option<i64>,
}

pub struct Engine<'a> {
    pub system: &'a System,
    pub cache: &'a Cache<'a>,
}

enum Lookup<T> {
    Fresh(Entry<T>),
    /// The entry is due for renewal, but can be the fallback if the renewal fails.
    Stale(Entry<T>),
    Missing,
}

impl Engine<'_> {
    /// Returns the cached value of `item` if it meets `requirement`, and otherwise renews it.
    pub fn obtain<S: Cacheable>(
        &self,
        item: &S,
        requirement: Requirement,
    ) -> Result<Entry<S::Value>> {
        let mut found = self.look_up(item, requirement)?;
        let renewal_lock = match found {
            Lookup::Fresh(entry) => return Ok(entry),
            Lookup::Stale(entry) if self.is_renewal_paused(item, &entry) => return Ok(entry),
            Lookup::Stale(_) | Lookup::Missing => item.lock_renewal()?,
        };
        if renewal_lock.is_some() {
            found = self.look_up(item, requirement)?;
        }
        let stale = match found {
            Lookup::Fresh(entry) => return Ok(entry),
            Lookup::Stale(entry) => Some(entry),
            Lookup::Missing => None,
        };

        let lifetime = |entry: &Entry<S::Value>| self.time_left(item, entry);
        let may_prompt = requirement.may_prompt
            && stale.as_ref().is_none_or(|entry| lifetime(entry) < PROMPT_BELOW);
        let renewed =
            self.renew(item, Requirement { may_prompt, ..requirement }, renewal_lock.as_ref());
        let entry = match (renewed, stale) {
            (Err(error), Some(entry)) if error.cause.allows_stale() && lifetime(&entry) > 0 => {
                let reason = error.message();
                self.system
                    .log
                    .note(format_args!("what is cached is still valid, and is used: {reason}"));
                // The other failures cost no time, and a later run may have a terminal or a new
                // sign-in.
                if error.kind() == Kind::Network {
                    self.renewal_pause(item).iter().for_each(|pause| pause.start(MINUTE));
                }
                entry
            }
            (outcome, _) => outcome?,
        };
        // If the identity was signed out during this run, `logout` may have missed the entry that
        // was just stored. In that case, remove the entry and fail.
        if let Some(name) = item.name() {
            sign_out_times::check_none_since_start(self.system, &item.provenance())
                .inspect_err(|_| self.cache.remove(name))?;
        }
        Ok(entry)
    }

    fn renewal_pause(&self, item: &impl Cacheable) -> Option<Cooldown<'_>> {
        item.name().map(|entry| Cooldown::of(self.cache, &Attempt::EarlyRenewal { entry }))
    }

    fn is_renewal_paused<S: Cacheable>(&self, item: &S, stale: &Entry<S::Value>) -> bool {
        let is_paused = self.time_left(item, stale) > 0
            && self.renewal_pause(item).is_some_and(|pause| pause.is_active());
        if is_paused {
            self.system
                .log
                .note(format_args!("its renewal has just failed, so it is used as it is"));
        }
        is_paused
    }

    fn look_up<S: Cacheable>(
        &self,
        item: &S,
        requirement: Requirement,
    ) -> Result<Lookup<S::Value>> {
        let Some(name) = item.name() else { return Ok(Lookup::Missing) };
        let entry = self.cache.get(name).filter(|entry| entry.is_new || !requirement.only_new);
        let Some(mut entry) = entry else { return Ok(Lookup::Missing) };
        let (log, kind) = (&self.system.log, name.kind());
        Ok(match item.check_freshness(&mut entry, requirement)? {
            Freshness::Reuse => {
                let left =
                    std::fmt::from_fn(|f| f.write_str(&format_span(self.time_left(item, &entry))));
                log.note(format_args!("cache hit: the {kind} has {left} left"));
                Lookup::Fresh(entry)
            }
            Freshness::Renew(reason) => {
                log.note(format_args!("the cached {kind} is due for renewal, since {reason}"));
                Lookup::Stale(entry)
            }
        })
    }

    /// Renews `item`, and stores the new value or the failure for the processes that are waiting
    /// for the lock.
    fn renew<S: Cacheable>(
        &self,
        item: &S,
        requirement: Requirement,
        renewal_lock: Option<&RenewalLock>,
    ) -> Result<Entry<S::Value>> {
        if let Some(error) =
            renewal_lock.and_then(|renewal_lock| self.concurrent_failure(renewal_lock))
        {
            self.system.log.note(format_args!(
                "another eks-token has just failed at this, so it is not tried again"
            ));
            return Err(error);
        }
        let Renewed { entry, keep_until } = item.renew(requirement).inspect_err(|error| {
            let attempt =
                renewal_lock.and_then(|renewal_lock| renewal_lock.failure_cooldown.as_ref());
            if let Some(attempt) = attempt.filter(|_| error.cause.is_shared_with_waiters()) {
                let failure = Failure { process: std::process::id(), error: error.clone() };
                Cooldown::of(self.cache, attempt).start_after(failure, MINUTE);
            }
        })?;
        if let Some((name, until)) = item.name().zip(keep_until) {
            self.cache.put_with_provenance(
                &item.provenance(),
                name,
                &entry.value,
                until,
                item.label(),
            );
        }
        Ok(entry)
    }

    /// Returns the error of another process or thread that has just failed at the same renewal. A
    /// failure from before this process started is ignored, so a new command always makes its own
    /// attempt.
    fn concurrent_failure(&self, renewal_lock: &RenewalLock) -> Option<Error> {
        let Failure { process, error } =
            Cooldown::of(self.cache, renewal_lock.failure_cooldown.as_ref()?)
                .failure_during_this_run()?;
        (renewal_lock.lock.waited || process != std::process::id()).then_some(error)
    }

    fn time_left<S: Cacheable>(&self, item: &S, entry: &Entry<S::Value>) -> i64 {
        item.expires_at(&entry.value).saturating_sub(self.system.clock.now())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tempfile::TempDir;

    use super::*;
    use crate::auth::cache::CacheOptions;
    use crate::error::Cause;
    use crate::system::{Clock, Env, Log};

    /// An item whose value is its remaining lifetime in seconds. It is always due for renewal, and
    /// renewing it always fails.
    struct Failing<'a> {
        system: &'a System,
        waited: bool,
        /// Whether the renewal was allowed to prompt, if it was tried.
        prompted: Cell<Option<bool>>,
    }

    fn key() -> Digest {
        Digest::builder("test").finish()
    }

    fn attempt() -> Attempt {
        Attempt::Renewal { session: key(), sts_host: String::new() }
    }

    impl Cacheable for Failing<'_> {
        type Value = i64;

        fn name(&self) -> Option<EntryName> {
            Some(EntryName::Session(key()))
        }

        fn label(&self) -> String {
            String::new()
        }

        fn provenance(&self) -> Vec<Digest> {
            Vec::new()
        }

        fn expires_at(&self, lifetime: &i64) -> i64 {
            self.system.clock.now() + lifetime
        }

        fn check_freshness(&self, _: &mut Entry<i64>, _: Requirement) -> Result<Freshness> {
            Ok(Freshness::Renew("it is always due"))
        }

        fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
            let mut lock = Lock::default();
            lock.waited = self.waited;
            Ok(Some(RenewalLock { lock, failure_cooldown: Some(attempt()) }))
        }

        fn renew(&self, requirement: Requirement) -> Result<Renewed<i64>> {
            self.prompted.set(Some(requirement.may_prompt));
            Err(Cause::Throttled { who: "AWS".into(), explanation: String::new() }.into())
        }
    }

    /// Runs the engine on a [`Failing`] item, and returns the outcome and `Failing::prompted`.
    fn obtain(
        requirement: Requirement,
        waited: bool,
        prepare: impl Fn(&Cache<'_>),
    ) -> (Result<i64>, Option<bool>) {
        let folder = TempDir::new().unwrap();
        let env = Env::default().with([("HOME", folder.path()), ("USERPROFILE", folder.path())]);
        let system = System { clock: Clock::start(&env), log: Log::default(), env };
        let options =
            CacheOptions { folder: Some(folder.path().join("cache")), ..CacheOptions::default() };
        let cache = Cache::open_unencrypted(&system, &options);
        prepare(&cache);
        let item = Failing { system: &system, waited, prompted: Cell::new(None) };
        let outcome = Engine { system: &system, cache: &cache }.obtain(&item, requirement);
        (outcome.map(|entry| entry.value), item.prompted.get())
    }

    #[test]
    fn what_is_cached_holds_back_a_prompt_and_stands_in_while_it_lives() {
        for (lifetime, may_prompt, want_prompt, want_served) in [
            (PROMPT_BELOW + 5, true, false, true),
            (PROMPT_BELOW - 5, true, true, true),
            (PROMPT_BELOW - 5, false, false, true),
            (0, true, true, false),
        ] {
            let store = |cache: &Cache<'_>| {
                cache.put(EntryName::Session(key()), &lifetime, i64::MAX, String::new())
            };
            let (outcome, prompted) =
                obtain(Requirement { may_prompt, ..Requirement::of(1) }, false, store);
            assert_eq!((prompted, outcome.is_ok()), (Some(want_prompt), want_served), "{lifetime}");
        }
    }

    #[test]
    fn a_failure_is_taken_from_another_process_or_thread_but_not_from_our_own_earlier_try() {
        let ours = std::process::id();
        for (process, waited, want) in [
            (ours + 1, false, Kind::Other),
            (ours, true, Kind::Other),
            (ours, false, Kind::Network),
        ] {
            let failure = Failure { process, error: Error::other("earlier") };
            let store = |cache: &Cache<'_>| {
                Cooldown::of(cache, &attempt()).start_after(failure.clone(), MINUTE)
            };
            assert_eq!(obtain(Requirement::of(1), waited, store).0.unwrap_err().kind(), want);
        }
    }
}
