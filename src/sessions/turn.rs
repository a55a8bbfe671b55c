//! Who waits for whom, and for how long.

use std::time::Duration;

use super::Sessions;
use super::engine::Turn;
use crate::cache::Name;
use crate::error::{Cause, Result};
use crate::plan::{Key, Mfa, Step};
use crate::sources::{Purpose, program};

/// Longer than a helper and a prompt together may take.
pub const PATIENCE_FOR_A_PERSON: Duration = Duration::from_secs(600);

impl Sessions<'_> {
    /// Waits until nobody else is getting the credentials of `step`, which `key` names. Turns are
    /// taken from the last role back to the source, so no two callers can wait for each other.
    pub(super) fn take_turn(&self, step: Step, key: Key) -> Result<Option<Turn>> {
        let helper = self.plan.source.traits().program;
        let programs = || {
            helper.map(|helper| helper.key).into_iter().chain(self.plan.devices(step).map(Mfa::key))
        };
        program::check_no_loop(&self.system.env, programs())?;
        if !self.cache.shares_credentials() || !self.may_store(step) {
            return Ok(None);
        }

        // A helper may ask a question, so it runs once at a time even for different regions or endpoints.
        let lock_key = helper.filter(|_| step == Step::Source).map_or(key, |helper| helper.key);
        let acquire = |patience| self.cache.lock(lock_key, patience);
        let lock = match programs().next() {
            Some(_) => acquire(PATIENCE_FOR_A_PERSON),
            None => self.aws().net.deadline.spend_on_another_process(acquire),
        };
        if lock.waited {
            self.check_plan_is_current()?;
        }
        // Regions share a session, but one region's STS can fail alone.
        let failure =
            Key::builder("failure").add(key.to_string()).add(self.plan.sts_host().name).finish();
        Ok(Some(Turn { lock, failure: Name::Failure(failure) }))
    }

    /// A diagnosis leaves the cache as it found it, except for a session that took a code.
    pub(super) fn may_store(&self, step: Step) -> bool {
        self.interaction.purpose != Purpose::Diagnosis || self.costs_a_code(step)
    }

    pub(super) fn check_plan_is_current(&self) -> Result<()> {
        let is_current = self.inputs.resolve()?.identity_key() == self.plan.identity_key();
        if is_current { Ok(()) } else { Err(Cause::FilesChanged.into()) }
    }
}
