//! Why something failed, and every decision that depends on it.
//!
//! No `match` here has a wildcard, so a new cause does not compile until each decision is made.

use serde::{Deserialize, Serialize};

use super::Error;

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

/// `who` is a service's name, and `said` is its own explanation, with secrets removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cause {
    Usage(String),
    Misconfigured(String),
    Other(String),
    /// What a command concludes from other failures. Only its exit code is decided from it.
    Conclusion(Kind, String),
    /// The failures of several parts of one `job`, which completes "could not …".
    Several {
        job: String,
        errors: Vec<Error>,
    },

    NoCredentials(InstanceRole),
    CredentialsExpired {
        source: String,
    },
    ProgramFailed {
        program: String,
        status: String,
        /// We cannot vouch for what a program wrote, so it is shown and never stored.
        #[serde(skip)]
        stderr: String,
    },
    /// A kubeconfig asks for something that we do only when a person names its context.
    Untrusted {
        wish: String,
    },
    /// The configuration or the sign-in was replaced while we were using it.
    FilesChanged,

    SignInEnded {
        name: String,
        how: SignInEnding,
    },
    /// A person was asked to sign in, and did not.
    SignInAbandoned(String),
    /// `logout` ended the identity while this run was under way.
    SignedOut,
    NeedsMfaCode {
        serial: String,
        why: NoCode,
    },

    Unreachable {
        target: String,
        stage: Stage,
        detail: String,
    },
    Unreadable {
        who: String,
        status: u16,
    },
    Failing {
        who: String,
        said: String,
    },
    Throttled {
        who: String,
        said: String,
    },
    Refused {
        who: String,
        why: Refusal,
        /// The service's error code, such as `AccessDenied`, or else the HTTP status.
        code: String,
        hint: Option<RefusalHint>,
        said: String,
    },
}

/// Something that only the text of a refusal tells, beyond its error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefusalHint {
    /// A policy has a `Deny` statement for the action, so no further permission would help.
    ExplicitDeny,
    /// The account has no OIDC provider for the token's issuer.
    UnknownIssuer,
}

/// What became of the last place in which we look for credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InstanceRole {
    SwitchedOff,
    NotAttached,
    /// Most likely this is no EC2 instance.
    NoAnswer(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignInEnding {
    Missing,
    /// The file is there, and this is what is wrong with it.
    Damaged(String),
    Expired,
    /// It has expired, and this file is read-only, so renewing it is for someone else to do.
    ReadOnly(String),
    /// AWS no longer accepts it, which may mean that an administrator has revoked it.
    Rejected,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NoCode {
    /// Nobody can be asked, for this reason.
    NoTerminal(String),
    /// What is cached has enough time left that a person should not be disturbed.
    NotDueYet,
    JustCancelled,
    NotEntered,
    /// The MFA command keeps printing a code that has been used.
    AlreadyUsed,
}

/// How far a request had come when it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Connecting,
    CheckingCertificate,
    /// The server may have acted on the request.
    AwaitingReply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    Denied,
    WrongMfaCode,
    ExpiredCredentials,
    /// The keys were deleted or revoked, or the region is not enabled for their account.
    UnknownCredentials,
    /// The secret key is wrong, or the clock is.
    BadSignature,
    /// STS is switched off in a region that the account has.
    RegionDisabled,
    /// A region that needs an opt-in does not know the keys, and no other region has refused them.
    RegionNotEnabled,
    BadWebToken,
    /// An access token, a refresh token or their registration is no longer valid.
    SignInRejected,
    /// The person has yet to confirm a device code.
    ApprovalPending,
    /// Identity Center is encrypted with the company's own KMS key, and cannot use it.
    KmsKeyUnusable,
    /// The person behind an `aws login` lacks the permission to renew it.
    MayNotRenew,
    /// A value is outside its limits. From STS, it is the session's duration.
    InvalidParameter,
    InvalidRequest,
    InvalidScope,
    /// The session tags would make the session token too large.
    SessionTooLarge,
    NotFound,
    /// The service's own words say all that there is to say.
    Other,
    /// An error code that is in none of the API models that we know. Nothing is concluded from it.
    Unknown,
}

/// Whether a failure is the fault of the session that made the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    No,
    /// Revoking a role's sessions adds a deny to it, which looks like any other denial.
    Perhaps,
    Yes,
}

impl Cause {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Conclusion(kind, _) => *kind,
            Self::Several { errors, .. } => errors
                .iter()
                .map(Error::kind)
                .reduce(|a, b| if a == b { a } else { Kind::Other })
                .unwrap_or(Kind::Other),
            Self::Other(_) | Self::FilesChanged => Kind::Other,
            Self::Usage(_) => Kind::Usage,
            Self::Misconfigured(_)
            | Self::NoCredentials(_)
            | Self::CredentialsExpired { .. }
            | Self::ProgramFailed { .. }
            | Self::Untrusted { .. } => Kind::Config,
            Self::SignInEnded { .. }
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::NeedsMfaCode { .. } => Kind::Login,
            Self::Refused { .. } => Kind::Refused,
            Self::Unreachable { .. }
            | Self::Unreadable { .. }
            | Self::Failing { .. }
            | Self::Throttled { .. } => Kind::Network,
        }
    }

    /// Whether to send the request again. One that `works_once` is repeated only if it was not acted on.
    pub fn allows_retry(&self, works_once: bool) -> bool {
        match self {
            Self::Failing { .. }
            | Self::Throttled { .. }
            | Self::Unreachable { stage: Stage::Connecting, .. } => true,
            Self::Unreadable { .. } | Self::Unreachable { stage: Stage::AwaitingReply, .. } => {
                !works_once
            }
            Self::Unreachable { stage: Stage::CheckingCertificate, .. }
            | Self::Usage(_)
            | Self::Misconfigured(_)
            | Self::Other(_)
            | Self::Conclusion(..)
            | Self::Several { .. }
            | Self::NoCredentials(_)
            | Self::CredentialsExpired { .. }
            | Self::ProgramFailed { .. }
            | Self::Untrusted { .. }
            | Self::FilesChanged
            | Self::SignInEnded { .. }
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::NeedsMfaCode { .. }
            | Self::Refused { .. } => false,
        }
    }

    /// Whether what is cached and still valid may stand in, since nothing speaks against the identity.
    pub fn allows_stale(&self) -> bool {
        match self {
            Self::Unreachable { .. }
            | Self::Unreadable { .. }
            | Self::Failing { .. }
            | Self::Throttled { .. }
            | Self::NeedsMfaCode { .. }
            | Self::NoCredentials(InstanceRole::NoAnswer(_))
            | Self::SignInEnded {
                how: SignInEnding::Expired | SignInEnding::ReadOnly(_), ..
            } => true,
            Self::SignInEnded {
                how: SignInEnding::Missing | SignInEnding::Damaged(_) | SignInEnding::Rejected,
                ..
            }
            | Self::NoCredentials(InstanceRole::SwitchedOff | InstanceRole::NotAttached)
            | Self::Usage(_)
            | Self::Misconfigured(_)
            | Self::Other(_)
            | Self::Conclusion(..)
            | Self::Several { .. }
            | Self::CredentialsExpired { .. }
            | Self::ProgramFailed { .. }
            | Self::Untrusted { .. }
            | Self::FilesChanged
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::Refused { .. } => false,
        }
    }

    /// Whether the callers that waited for us would fail in the same way, and so need not try.
    pub fn is_shared_with_waiters(&self) -> bool {
        match self {
            Self::Misconfigured(_)
            | Self::Other(_)
            | Self::NoCredentials(_)
            | Self::CredentialsExpired { .. }
            | Self::ProgramFailed { .. }
            | Self::Unreachable { .. }
            | Self::Unreadable { .. }
            | Self::Failing { .. }
            | Self::Throttled { .. }
            | Self::Refused { .. } => true,
            // Another caller may have a terminal, a code or newer files.
            Self::Usage(_)
            | Self::Conclusion(..)
            | Self::Several { .. }
            | Self::Untrusted { .. }
            | Self::FilesChanged
            | Self::SignInEnded { .. }
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::NeedsMfaCode { .. } => false,
        }
    }

    pub fn blames_session(&self) -> Blame {
        match self {
            Self::Refused { why, .. } => match why {
                Refusal::ExpiredCredentials | Refusal::UnknownCredentials => Blame::Yes,
                Refusal::Denied => Blame::Perhaps,
                Refusal::WrongMfaCode
                | Refusal::BadSignature
                | Refusal::RegionDisabled
                | Refusal::RegionNotEnabled
                | Refusal::BadWebToken
                | Refusal::SignInRejected
                | Refusal::ApprovalPending
                | Refusal::KmsKeyUnusable
                | Refusal::MayNotRenew
                | Refusal::InvalidParameter
                | Refusal::InvalidRequest
                | Refusal::InvalidScope
                | Refusal::SessionTooLarge
                | Refusal::NotFound
                | Refusal::Other
                | Refusal::Unknown => Blame::No,
            },
            Self::Usage(_)
            | Self::Misconfigured(_)
            | Self::Other(_)
            | Self::Conclusion(..)
            | Self::Several { .. }
            | Self::NoCredentials(_)
            | Self::CredentialsExpired { .. }
            | Self::ProgramFailed { .. }
            | Self::Untrusted { .. }
            | Self::FilesChanged
            | Self::SignInEnded { .. }
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::NeedsMfaCode { .. }
            | Self::Unreachable { .. }
            | Self::Unreadable { .. }
            | Self::Failing { .. }
            | Self::Throttled { .. } => Blame::No,
        }
    }
}
