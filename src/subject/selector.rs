//! What a command was told about the identity that it should act on.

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

    /// How an MFA code is got, and how long an answer serves, is no part of an identity.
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
