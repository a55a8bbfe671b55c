//! Who waits for whom, and for how long.

use std::time::Duration;

use super::Sessions;
use super::engine::RenewalLock;
use crate::auth::cache::Name;
use crate::auth::identity::{Helper, Key, Mfa, Step};
use crate::auth::sources::{Purpose, program};
use crate::error::{Cause, Result};

/// Longer than a helper and a prompt together may take.
pub const PATIENCE_FOR_A_PERSON: Duration = Duration::from_secs(600);

impl Sessions<'_> {
    /// Waits until nobody else is getting the credentials of `step`, which `key` names. Turns are
    /// taken from the last role back to the source, so no two callers can wait for each other.
    pub(super) fn lock_renewal(&self, step: Step, key: Key) -> Result<Option<RenewalLock>> {
        let helper = self.identity.source.traits().program;
        let programs = || {
            helper
                .map(|helper| helper.key)
                .into_iter()
                .chain(self.identity.devices(step).map(Mfa::key))
        };
        program::check_no_loop(&self.system.env, programs())?;
        if !self.cache.shares_credentials() || !self.may_store(step) {
            return Ok(None);
        }

        let acquire = |patience| self.cache.lock(key, patience);
        let lock = match programs().next() {
            Some(_) => acquire(PATIENCE_FOR_A_PERSON),
            None => self.aws().net.deadline.spend_on_another_process(acquire),
        };
        if lock.waited {
            self.check_identity_is_current()?;
        }
        // Regions share a session, but one region's STS can fail alone.
        let failure = Key::builder("failure")
            .add(key.to_string())
            .add(self.identity.sts_host().name)
            .finish();
        // Another caller may have given up on a role that we are to wait for.
        let failure = self.role_wait.is_none().then_some(Name::Failure(failure));
        Ok(Some(RenewalLock { lock, failure }))
    }

    /// Runs of one helper take turns, so that only the first prompts. Each may end differently.
    pub(super) fn lock_helper(&self, helper: &Helper) -> Result<Option<RenewalLock>> {
        let env = &self.system.env;
        program::check_no_loop(env, [helper.key].into_iter())?;
        // The eks-token above us may hold this very turn.
        if program::is_nested(env) || !self.may_store(Step::Source) {
            return Ok(None);
        }
        Ok(Some(RenewalLock {
            lock: self.cache.lock(helper.command_key(), PATIENCE_FOR_A_PERSON),
            failure: None,
        }))
    }

    /// A diagnosis leaves the cache as it found it, except for a session that took a code.
    pub(super) fn may_store(&self, step: Step) -> bool {
        self.interaction.purpose != Purpose::Diagnosis || self.costs_a_code(step)
    }

    pub(super) fn check_identity_is_current(&self) -> Result<()> {
        let is_current = self.inputs.resolve()?.key() == self.identity.key();
        if is_current { Ok(()) } else { Err(Cause::FilesChanged.into()) }
    }
}
