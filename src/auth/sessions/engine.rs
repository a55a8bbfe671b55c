//! Look, lock, look again, renew, store, fall back: the one way that anything is kept.
//!
//! It serves tokens and every kind of session, and knows nothing of where they come from.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::auth::cache::cooldown::{Attempt, Cooldown, Failure};
use crate::auth::cache::{Cache, Entry, EntryName, Lock};
use crate::auth::identity::Digest;
use crate::auth::sign_in::sign_out_times;
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::clock::{MINUTE, format_span};

/// A person is not asked for anything while this much life remains.
pub const PROMPT_BELOW: i64 = 6 * MINUTE;

#[derive(Clone, Copy)]
pub struct Requirement {
    /// Seconds that the result should still be good for. A target, not a promise.
    pub lifetime: i64,
    pub may_prompt: bool,
    /// What was stored before this run will not do. It stays where it is until it can be replaced.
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
    Renew(&'static str),
}

/// Something that can be kept, and got anew.
pub trait Cacheable {
    type Value: Serialize + DeserializeOwned;

    /// `None` if it is never stored.
    fn name(&self) -> Option<EntryName>;
    fn label(&self) -> String;
    /// What it comes from, by which `logout` finds it.
    fn provenance(&self) -> Vec<Digest>;
    /// The local time after which `value` is of no use.
    fn ends(&self, value: &Self::Value) -> i64;
    /// It may correct the entry first.
    fn judge(&self, entry: &mut Entry<Self::Value>, need: Requirement) -> Result<Freshness>;
    /// Holds off the other callers that want the same. `None` if nothing would be saved by that.
    fn lock_renewal(&self) -> Result<Option<RenewalLock>>;
    fn renew(&self, may_prompt: bool) -> Result<Renewed<Self::Value>>;
}

pub struct RenewalLock {
    pub lock: Lock,
    /// Where the holder leaves its failure for those who wait, if they would fail alike.
    pub failure: Option<Attempt>,
}

pub struct Renewed<T> {
    pub entry: Entry<T>,
    /// `None` if it is not to be stored.
    pub keep_until: Option<i64>,
}

pub struct Engine<'a> {
    pub system: &'a System,
    pub cache: &'a Cache<'a>,
}

enum Lookup<T> {
    Good(Entry<T>),
    /// It may still stand in, if it cannot be renewed.
    Stale(Entry<T>),
    Nothing,
}

impl Engine<'_> {
    pub fn obtain<S: Cacheable>(&self, item: &S, need: Requirement) -> Result<Entry<S::Value>> {
        let mut found = self.look(item, need)?;
        let renewal_lock = match found {
            Lookup::Good(entry) => return Ok(entry),
            Lookup::Stale(_) | Lookup::Nothing => item.lock_renewal()?,
        };
        if renewal_lock.is_some() {
            found = self.look(item, need)?;
        }
        let stale = match found {
            Lookup::Good(entry) => return Ok(entry),
            Lookup::Stale(entry) => Some(entry),
            Lookup::Nothing => None,
        };

        let lifetime = |entry: &Entry<S::Value>| self.time_left(item, entry);
        let may_prompt =
            need.may_prompt && stale.as_ref().is_none_or(|entry| lifetime(entry) < PROMPT_BELOW);
        let entry = match (self.renew(item, may_prompt, renewal_lock.as_ref()), stale) {
            (Err(error), Some(entry)) if error.cause.allows_stale() && lifetime(&entry) > 0 => {
                let reason = error.message();
                self.system
                    .log
                    .note(format_args!("what is cached is still valid, and is used: {reason}"));
                entry
            }
            (outcome, _) => outcome?,
        };
        if let Some(name) = item.name() {
            sign_out_times::check_none_since_start(self.system, &item.provenance())
                .inspect_err(|_| self.cache.remove(name))?;
        }
        Ok(entry)
    }

    fn look<S: Cacheable>(&self, item: &S, need: Requirement) -> Result<Lookup<S::Value>> {
        let Some(name) = item.name() else { return Ok(Lookup::Nothing) };
        let entry = self.cache.get(name).filter(|entry| entry.is_new || !need.only_new);
        let Some(mut entry) = entry else { return Ok(Lookup::Nothing) };
        let (log, kind) = (&self.system.log, name.kind());
        Ok(match item.judge(&mut entry, need)? {
            Freshness::Reuse => {
                let left =
                    std::fmt::from_fn(|f| f.write_str(&format_span(self.time_left(item, &entry))));
                log.note(format_args!("cache hit: the {kind} has {left} left"));
                Lookup::Good(entry)
            }
            Freshness::Renew(reason) => {
                log.note(format_args!("the cached {kind} is due for renewal, since {reason}"));
                Lookup::Stale(entry)
            }
        })
    }

    /// Renews, and leaves the outcome for the callers that are waiting for our turn to end.
    fn renew<S: Cacheable>(
        &self,
        item: &S,
        may_prompt: bool,
        renewal_lock: Option<&RenewalLock>,
    ) -> Result<Entry<S::Value>> {
        if let Some(error) =
            renewal_lock.and_then(|renewal_lock| self.failure_of_another(renewal_lock))
        {
            self.system.log.note(format_args!(
                "another eks-token has just failed at this, so it is not tried again"
            ));
            return Err(error);
        }
        let Renewed { entry, keep_until } = item.renew(may_prompt).inspect_err(|error| {
            let attempt = renewal_lock.and_then(|renewal_lock| renewal_lock.failure.as_ref());
            if let Some(attempt) = attempt.filter(|_| error.cause.is_shared_with_waiters()) {
                let failure = Failure { process: std::process::id(), error: error.clone() };
                Cooldown::of(self.cache, attempt).start_after(failure, MINUTE);
            }
        })?;
        if let Some((name, until)) = item.name().zip(keep_until) {
            self.cache.put_from(&item.provenance(), name, &entry.value, until, item.label());
        }
        Ok(entry)
    }

    /// A failure counts only if it came after we began, so the next command always tries afresh.
    fn failure_of_another(&self, renewal_lock: &RenewalLock) -> Option<Error> {
        let Failure { process, error } =
            Cooldown::of(self.cache, renewal_lock.failure.as_ref()?).failure_during_this_run()?;
        (renewal_lock.lock.waited || process != std::process::id()).then_some(error)
    }

    fn time_left<S: Cacheable>(&self, item: &S, entry: &Entry<S::Value>) -> i64 {
        item.ends(&entry.value).saturating_sub(self.system.clock.now())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tempfile::TempDir;

    use super::*;
    use crate::auth::cache::CacheOptions;
    use crate::error::{Cause, Kind};
    use crate::system::{Clock, Env, Log};

    /// Its value is its own life in seconds. It is always due, and renewing it always fails.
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

        fn ends(&self, lifetime: &i64) -> i64 {
            self.system.clock.now() + lifetime
        }

        fn judge(&self, _: &mut Entry<i64>, _: Requirement) -> Result<Freshness> {
            Ok(Freshness::Renew("it is always due"))
        }

        fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
            let mut lock = Lock::default();
            lock.waited = self.waited;
            Ok(Some(RenewalLock { lock, failure: Some(attempt()) }))
        }

        fn renew(&self, may_prompt: bool) -> Result<Renewed<i64>> {
            self.prompted.set(Some(may_prompt));
            Err(Cause::Throttled { who: "AWS".into(), said: String::new() }.into())
        }
    }

    /// Gives the outcome, and `Failing::prompted`.
    fn obtain(
        need: Requirement,
        waited: bool,
        prepare: impl Fn(&Cache<'_>),
    ) -> (Result<i64>, Option<bool>) {
        let folder = TempDir::new().unwrap();
        let env = Env::default().with([("HOME", folder.path()), ("USERPROFILE", folder.path())]);
        let system = System { clock: Clock::start(&env), log: Log::default(), env };
        let options =
            CacheOptions { folder: Some(folder.path().join("cache")), ..CacheOptions::default() };
        let cache = Cache::open_unsealed(&system, &options);
        prepare(&cache);
        let item = Failing { system: &system, waited, prompted: Cell::new(None) };
        let outcome = Engine { system: &system, cache: &cache }.obtain(&item, need);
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
