//! Whether and how eks-token may prompt the user, and any MFA code that was passed in advance.

use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::system::locked;
use crate::system::secret::Secret;
use crate::system::terminal::Terminal;

/// Why eks-token was run, which decides whether it may prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The calling program says that nobody can answer a prompt.
    Unattended,
    /// The user may be prompted, if there is a terminal.
    Attended,
    /// The user ran `login` and expects prompts, so a prompt that was recently cancelled is shown
    /// again.
    Login,
    /// The user ran `doctor` to see what fails. Nothing is cached that can be fetched again at no
    /// cost, so that the failure can be reproduced.
    Diagnosis,
}

/// The rules for prompting during one run. Clones share the MFA code, so only one of them can use
/// it.
#[derive(Clone)]
pub struct Interaction {
    pub purpose: Purpose,
    /// The MFA code from `--mfa-code`. AWS accepts a code only once, so it is removed when it is
    /// used.
    code: Arc<Mutex<Option<Secret>>>,
}

impl Interaction {
    pub fn new(purpose: Purpose, mfa_code: Option<&str>) -> Result<Self> {
        let code = mfa_code.filter(|code| !code.trim().is_empty()).map(|code| {
            parse_code(code).ok_or_else(|| {
                Error::usage("--mfa-code is not six digits")
                    .remedy("Copy the current code from the device.")
            })
        });
        Ok(Self { purpose, code: Arc::new(Mutex::new(code.transpose()?)) })
    }

    /// An `Interaction` that never prompts and has no MFA code.
    pub fn unattended() -> Self {
        Self { purpose: Purpose::Unattended, code: Arc::default() }
    }

    pub fn is_attended(&self) -> bool {
        match self.purpose {
            Purpose::Unattended => false,
            Purpose::Attended | Purpose::Login | Purpose::Diagnosis => true,
        }
    }

    /// Opens the terminal for a prompt, or returns the reason why the user cannot be prompted.
    pub fn terminal(&self) -> std::result::Result<Terminal, &'static str> {
        if self.is_attended() { Terminal::open() } else { Err("the caller is not interactive") }
    }

    pub fn has_code(&self) -> bool {
        locked(&self.code).is_some()
    }

    pub fn take_code(&self) -> Option<Secret> {
        locked(&self.code).take()
    }
}

/// Parses a six-digit MFA code. Whitespace is ignored, because authenticator apps show the digits
/// in groups.
pub fn parse_code(text: &str) -> Option<Secret> {
    let digits: String = text.split_whitespace().collect();
    (digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| Secret::new(digits))
}
