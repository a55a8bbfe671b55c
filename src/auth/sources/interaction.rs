//! Why we were run, which says how far a person can be involved.

use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::system::locked;
use crate::system::secret::Secret;
use crate::system::terminal::Terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The caller says that nobody can answer a question.
    Unattended,
    /// A person can be asked, if there is a terminal.
    Attended,
    /// A person has come to answer, so a question that was cancelled earlier is asked again.
    Login,
    /// A person wants to see what fails, so nothing is stored that is free to get again.
    Diagnosis,
}

/// Clones share one code.
#[derive(Clone)]
pub struct Interaction {
    pub purpose: Purpose,
    /// From `--mfa-code`. It works once, so it is taken on use.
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

    /// For a run that must not involve anyone.
    pub fn unattended() -> Self {
        Self { purpose: Purpose::Unattended, code: Arc::default() }
    }

    pub fn is_attended(&self) -> bool {
        match self.purpose {
            Purpose::Unattended => false,
            Purpose::Attended | Purpose::Login | Purpose::Diagnosis => true,
        }
    }

    /// The terminal at which a person can answer, or the reason why there is none.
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

/// Six digits, however an authenticator app has spaced them.
pub fn parse_code(text: &str) -> Option<Secret> {
    let digits: String = text.split_whitespace().collect();
    (digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| Secret::new(digits))
}
