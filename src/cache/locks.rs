//! Lets one caller do the work that many want. A lock saves calls and
//! prompts, and guards no data, so one that cannot be had is done without.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::time::Duration;

use super::{Cache, Name};
use crate::error::{Error, Result};
use crate::plan::Key;
use crate::system::Env;
use crate::system::lock::FileLock;

/// Tells a helper's own runs of eks-token which locks its ancestors hold.
const HELD_VARIABLE: &str = "EKS_TOKEN_HELD_LOCKS";
/// Ends a loop of helpers that never repeats itself exactly.
const MAX_HELD: usize = 40;
/// Longer than a helper and a prompt together may take.
const PATIENCE_FOR_A_PERSON: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// The holder only talks to AWS.
    Brief,
    /// The holder may prompt, or run a helper.
    ForAPerson,
}

/// Released when dropped.
pub struct Lock<'a> {
    /// The world may have changed in the meantime.
    pub waited: bool,
    _file: Option<FileLock>,
    /// The list to leave, unless an outer `Lock` has the same key.
    listed_in: Option<&'a RefCell<Vec<Key>>>,
}

impl Cache<'_> {
    /// Fails only if waiting would be a deadlock.
    pub fn lock(&self, key: Key, patience: Patience) -> Result<Lock<'_>> {
        if self.held_locks.borrow().contains(&key) {
            return Ok(Lock { waited: false, _file: None, listed_in: None });
        }
        let ancestors = self.held_by_ancestors();
        if ancestors.contains(&key) || ancestors.len() >= MAX_HELD {
            return Err(Error::config("a helper that eks-token started has called eks-token back for the same identity, which is a loop")
                .remedy("Have the credential_process or MFA command use another profile."));
        }
        let (file, waited) = self.take(key, patience);
        self.held_locks.borrow_mut().push(key);
        Ok(Lock { waited, _file: file, listed_in: Some(&self.held_locks) })
    }

    /// The environment for a helper that we start.
    pub fn helper_environment(&self) -> Env {
        let held: Vec<_> = self
            .held_by_ancestors()
            .iter()
            .chain(&*self.held_locks.borrow())
            .map(Key::to_string)
            .collect();
        self.system.env.with([(HELD_VARIABLE, held.join(","))])
    }

    fn held_by_ancestors(&self) -> Vec<Key> {
        self.system
            .env
            .get(HELD_VARIABLE)
            .unwrap_or_default()
            .split(',')
            .filter_map(Key::parse)
            .collect()
    }

    fn take(&self, key: Key, patience: Patience) -> (Option<FileLock>, bool) {
        let (Ok(folder), true) = (&self.folder, self.may_write()) else {
            return (None, false);
        };
        let (log, deadline) = (&self.system.log, &self.system.deadline);
        let path = folder.path.join(Name::Lock(key).to_string());
        let mut lock = folder.prepare().and_then(|()| FileLock::acquire(&path, Duration::ZERO));
        let is_taken = lock.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::WouldBlock);
        if is_taken {
            log.note(format_args!("waiting for another eks-token to finish"));
            lock = match patience {
                Patience::Brief => FileLock::acquire(&path, deadline.left_for_locks()),
                Patience::ForAPerson => {
                    let lock = FileLock::acquire(&path, PATIENCE_FOR_A_PERSON);
                    deadline.restart();
                    lock
                }
            };
        }
        (
            lock.inspect_err(|cause| log.note(format_args!("going on without the lock: {cause}")))
                .ok(),
            is_taken,
        )
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Locks are scoped, so the last one taken is the first to go.
        if let Some(held) = self.listed_in {
            held.borrow_mut().pop();
        }
    }
}
