//! The settings for an MFA device, and for the MFA session that lets one code serve every role.

use std::fmt;

use super::profiles::Profile;
use super::values::MFA_SERIAL;
use super::{Digest, Options};
use crate::auth::aws::arn::Arn;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mfa {
    pub serial: String,
    /// A command line that prints the MFA code.
    pub command: Option<String>,
}

/// The `GetSessionToken` session of an MFA device. Once such a session is cached, it is used even
/// if no option asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MfaSession {
    pub mfa: Mfa,
    /// The lifetime in seconds of a new session. `None` means that a cached session may be used,
    /// but no new one is started.
    pub duration: Option<i32>,
}

impl Mfa {
    pub(super) fn from_profile(profile: &Profile<'_>) -> Result<Option<Self>> {
        Self::with_serial(MFA_SERIAL.check_optional(profile.get("mfa_serial")?)?, profile)
    }

    pub(super) fn from_flag(options: &Options, profile: &Profile<'_>) -> Result<Option<Self>> {
        Self::with_serial(options.mfa_serial.clone(), profile)
    }

    fn with_serial(serial: Option<String>, profile: &Profile<'_>) -> Result<Option<Self>> {
        let Some(serial) = serial else { return Ok(None) };
        let command = profile.verbatim("mfa_process")?.map(|setting| setting.value);
        Ok(Some(Self { serial, command }))
    }

    /// If this device has no MFA command, takes one from another profile in the chain that names
    /// the same device. The roles' profiles are searched from the last to the first, and then the
    /// source profile.
    pub(super) fn inherit_command(
        &mut self,
        role_devices: &[Self],
        source: Option<&Profile<'_>>,
    ) -> Result<()> {
        let matching = role_devices.iter().filter(|other| other.serial == self.serial);
        self.command =
            self.command.take().or_else(|| matching.rev().find_map(|it| it.command.clone()));
        if let Some(source) = source.filter(|it| self.command.is_none() && it.has("mfa_process"))
            && source.get("mfa_serial")?.is_some_and(|serial| serial.value == self.serial)
        {
            self.command = source.verbatim("mfa_process")?.map(|setting| setting.value);
        }
        Ok(())
    }

    /// Whether the device produces MFA codes. A security key or passkey does not, and works only in
    /// a browser.
    pub fn has_codes(&self) -> bool {
        !Arn::parse(&self.serial).is_some_and(|arn| arn.resource.starts_with("u2f/"))
    }

    /// A digest of the device's serial, for state that all the roles using the device share.
    pub fn key(&self) -> Digest {
        Digest::builder("mfa").add(&self.serial).finish()
    }
}

impl fmt::Display for Mfa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MFA device {}", self.serial)
    }
}
