//! The one error type: what failed, why, what to do, and the exit code.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// The discriminants are the exit codes, which are all that Terraform shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Other = 1,
    Usage = 2,
    Config = 3,
    Login = 4,
    Refused = 5,
    Network = 6,
}

/// What a caller may do about an error, short of reporting it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recovery {
    None,
    /// Nothing speaks against the identity, so what is cached and still valid may be served.
    ServeCached,
    /// The files behind the plan changed under us.
    ResolveAgain,
}

/// Holds no secret, so it may be logged, and stored for other processes to read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    pub recovery: Recovery,
    pub message: String,
    pub remedy: Option<String>,
    /// A name for the cause that code can match on, such as a service's `AccessDenied`.
    pub code: Option<Box<str>>,
    /// What a helper program wrote to stderr. We cannot vouch for it, so it is
    /// shown to the caller and kept nowhere.
    #[serde(skip)]
    pub helper_stderr: Option<Box<str>>,
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        let recovery = match kind {
            Kind::Network => Recovery::ServeCached,
            _ => Recovery::None,
        };
        Self {
            kind,
            recovery,
            message: message.into(),
            remedy: None,
            code: None,
            helper_stderr: None,
        }
    }

    pub fn other(message: impl Into<String>) -> Self {
        Self::new(Kind::Other, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn config(message: impl Into<String>) -> Self {
        Self::new(Kind::Config, message)
    }

    pub fn login(message: impl Into<String>) -> Self {
        Self::new(Kind::Login, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Kind::Refused, message)
    }

    pub fn network(message: impl Into<String>) -> Self {
        Self::new(Kind::Network, message)
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn code(self, code: impl Into<Box<str>>) -> Self {
        Self { code: Some(code.into()), ..self }
    }

    pub fn recovery(self, recovery: Recovery) -> Self {
        Self { recovery, ..self }
    }

    /// Puts what we were doing in front of why it failed.
    pub fn context(self, doing: impl fmt::Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }

    pub fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_deref().is_some_and(|code| codes.contains(&code))
    }

    pub fn exit_code(&self) -> u8 {
        self.kind as u8
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in self.remedy.iter().flat_map(|remedy| remedy.lines()) {
            write!(f, "\n  {line}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
