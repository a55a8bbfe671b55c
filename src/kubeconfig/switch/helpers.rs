//! Finds the credential helper from which an `exec` entry's identity comes.

use std::cell::RefCell;
use std::collections::HashMap;

use super::decision::{ExecEntry, PluginCommand};
use crate::auth::identity::{Helper, Identity};
use crate::kubeconfig::Arguments;

/// The identity options and the `env` of an entry.
type IdentityKey = (Vec<String>, Vec<(String, String)>);

/// Remembers each answer, because thousands of entries may share a few identities, and resolving
/// one reads the AWS config files.
#[derive(Default)]
pub struct HelperFinder(RefCell<HashMap<IdentityKey, Option<Helper>>>);

impl HelperFinder {
    /// Returns `None` for a command behind a wrapper, which may choose any identity.
    pub fn find(&self, entry: &ExecEntry<'_>, command: &PluginCommand<'_>) -> Option<Helper> {
        if command.wrapped_at.is_some() {
            return None;
        }
        let args = Arguments(command.args);
        let key = (args.without(&["cluster-name", "cluster-id", "region"]), entry.exec.env.clone());
        let resolve = || {
            let env = entry.environment();
            let options = args.request(&env).ok()?.0.options;
            Identity::resolve(&options, &env).ok()?.source.traits().program.cloned()
        };
        self.0.borrow_mut().entry(key).or_insert_with(resolve).clone()
    }
}
