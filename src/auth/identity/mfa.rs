//! An MFA device, and the session that lets one of its codes serve every role.

use std::fmt;

use super::profiles::Profile;
use super::values::MFA_SERIAL;
use super::{Digest, Options};
use crate::auth::aws::arn::Arn;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mfa {
    pub serial: String,
    /// A command line that prints the code.
    pub command: Option<String>,
}

/// The `GetSessionToken` session of a device. Once one is stored, it is used without any option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MfaSession {
    pub mfa: Mfa,
    /// Its length in seconds, if we are to begin one when there is none.
    pub duration: Option<i32>,
}

impl Mfa {
    pub(super) fn from_profile(profile: &Profile<'_>) -> Result<Option<Self>> {
        Self::with_serial(MFA_SERIAL.check_any(profile.get("mfa_serial")?)?, profile)
    }

    pub(super) fn from_flag(options: &Options, profile: &Profile<'_>) -> Result<Option<Self>> {
        Self::with_serial(options.mfa_serial.clone(), profile)
    }

    fn with_serial(serial: Option<String>, profile: &Profile<'_>) -> Result<Option<Self>> {
        let Some(serial) = serial else { return Ok(None) };
        let command = profile.verbatim("mfa_process")?.map(|setting| setting.value);
        Ok(Some(Self { serial, command }))
    }

    /// A command belongs to its device, so any profile of the chain that names this one can give it.
    pub(super) fn adopt_command(
        &mut self,
        of_roles: &[Self],
        source: Option<&Profile<'_>>,
    ) -> Result<()> {
        let same = of_roles.iter().filter(|other| other.serial == self.serial);
        self.command = self.command.take().or_else(|| same.rev().find_map(|it| it.command.clone()));
        if let Some(source) = source.filter(|it| self.command.is_none() && it.has("mfa_process"))
            && source.get("mfa_serial")?.is_some_and(|serial| serial.value == self.serial)
        {
            self.command = source.verbatim("mfa_process")?.map(|setting| setting.value);
        }
        Ok(())
    }

    /// A security key or a passkey works only in a browser.
    pub fn has_codes(&self) -> bool {
        !Arn::parse(&self.serial).is_some_and(|arn| arn.resource.starts_with("u2f/"))
    }

    /// Names the device, for whatever concerns all the roles that use it.
    pub fn key(&self) -> Digest {
        Digest::builder("mfa").add(&self.serial).finish()
    }
}

impl fmt::Display for Mfa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MFA device {}", self.serial)
    }
}
