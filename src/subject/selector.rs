//! The command-line arguments that select the identity for a command to act on.

use std::path::PathBuf;

use crate::auth::arguments::{CacheArgs, IdentityArgs};
use crate::auth::identity::OptionArgs;
use crate::error::{Error, Result};

/// Either a kubeconfig context, or the same identity options that `get` takes, or neither.
#[derive(Default)]
pub struct IdentitySelector {
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
    pub identity: IdentityArgs,
    pub cache: CacheArgs,
}

impl IdentitySelector {
    pub fn names_a_context(&self) -> bool {
        self.context.is_some() || self.kubeconfig.is_some()
    }

    /// Whether any option selects an identity. Options that only say how to get an MFA code, how
    /// long to reuse credentials or when to sign in do not count.
    pub fn names_an_identity(&self) -> bool {
        let IdentityArgs { profile, region, role } = &self.identity;
        let options = OptionArgs {
            mfa_command: None,
            mfa_session: None,
            reuse_helper: None,
            sign_in: None,
            ..role.options.clone()
        };
        !profile.is_empty() || region.is_some() || options != OptionArgs::default()
    }

    /// Fails if `--context` or `--kubeconfig` was given. Call this when identity options were
    /// given, since the two conflict.
    pub fn check_no_context(&self) -> Result<()> {
        if self.names_a_context() {
            return Err(Error::usage(
                "identity options cannot be used with --context or --kubeconfig",
            )
            .remedy("The context's entry supplies them."));
        }
        Ok(())
    }
}
