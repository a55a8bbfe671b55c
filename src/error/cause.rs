//! The causes of failure, and every decision that depends on the cause: the exit code, retries, and
//! falling back to the cache.
//!
//! No `match` here has a wildcard arm, so a new cause does not compile until each decision has been
//! made for it.

use serde::{Deserialize, Serialize};

use super::Error;

/// The broad category of a failure. The discriminants are the exit codes, which matter because
/// Terraform shows nothing else about a failed plugin.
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

/// Why an operation failed. In every variant, `who` is the name of a service, and `explanation` is
/// that service's own error message with secrets removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Cause {
    Usage(String),
    Misconfigured(String),
    Other(String),
    /// A command's summary of other failures. It determines only the exit code, and never leads to
    /// a retry or a fallback.
    Conclusion(Kind, String),
    /// Several parts of one task failed. `job` describes the task, and completes the sentence
    /// "could not …".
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
        /// A program's output may contain secrets, so it is shown to the user but never stored.
        #[serde(skip)]
        stderr: String,
    },
    /// An untrusted kubeconfig asks for something that we do only when the user names its context
    /// explicitly. `requested` completes the sentence "the kubeconfig asks to …".
    Untrusted {
        requested: String,
    },
    /// The AWS configuration or the sign-in was replaced while we were using it.
    FilesChanged,

    SignInEnded {
        name: String,
        how: SignInEnding,
    },
    /// The user was asked to sign in, but did not complete the sign-in.
    SignInAbandoned(String),
    /// `logout` signed this identity out while this process was running.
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
    /// The service's response could not be parsed. `status` is its HTTP status.
    Unreadable {
        who: String,
        status: u16,
    },
    /// The service reported a failure on its own side.
    Failing {
        who: String,
        explanation: String,
    },
    Throttled {
        who: String,
        explanation: String,
    },
    Refused {
        who: String,
        why: Refusal,
        /// The service's error code, such as `AccessDenied`, or else the HTTP status.
        code: String,
        hint: Option<RefusalHint>,
        explanation: String,
    },
}

/// A detail that appears only in the message of a refusal, and not in its error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefusalHint {
    /// A policy has a `Deny` statement for the action, so no further permission would help.
    ExplicitDeny,
    /// The account has no OIDC provider for the token's issuer.
    UnknownIssuer,
}

/// Why the EC2 instance role, which is the last source that we try, provided no credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum InstanceRole {
    SwitchedOff,
    NotAttached,
    /// The instance metadata service did not answer, so this machine is probably not an EC2
    /// instance.
    NoAnswer(String),
}

/// Why a sign-in cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignInEnding {
    Missing,
    /// The sign-in's file exists but is unusable, for the reason given.
    Damaged(String),
    Expired,
    /// The sign-in has expired, and its file, at this path, is read-only. It must be refreshed by
    /// someone who can write to the file.
    ReadOnly(String),
    /// AWS no longer accepts the sign-in, possibly because an administrator has revoked it.
    Rejected,
}

/// Why no MFA code was obtained.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum NoCode {
    /// The user cannot be prompted, for the reason given.
    NoTerminal(String),
    /// The cached credentials are valid for long enough that the user should not be prompted yet.
    NotDueYet,
    /// The last prompt has just been cancelled, or AWS has refused every code typed at it.
    JustAsked,
    NotEntered,
    /// The MFA command keeps printing an MFA code that has already been used.
    AlreadyUsed,
}

/// How far a request had progressed when it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Connecting,
    CheckingCertificate,
    /// The server may have acted on the request.
    AwaitingReply,
}

/// Why a service refused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    Denied,
    WrongMfaCode,
    ExpiredCredentials,
    /// The keys were deleted or revoked, or the region is not enabled for their account.
    UnknownCredentials,
    /// The secret key is wrong, or the clock is.
    BadSignature,
    /// The account has enabled the region, but STS is deactivated there.
    RegionDisabled,
    /// An opt-in region does not recognize the keys, and another region did not refuse them. The
    /// account has probably not enabled the opt-in region.
    RegionNotEnabled,
    BadWebToken,
    /// An access token, a refresh token or their OIDC client registration is no longer valid.
    SignInRejected,
    /// The user has not yet confirmed the device code.
    ApprovalPending,
    /// Identity Center is encrypted with a customer managed KMS key, and cannot use that key.
    KmsKeyUnusable,
    /// The principal that signed in with `aws login` lacks permission to refresh the sign-in.
    MayNotRenew,
    /// A parameter is outside its limits. When STS reports this, the parameter is the session
    /// duration.
    InvalidParameter,
    InvalidRequest,
    InvalidScope,
    /// The session tags would make the session token too large.
    SessionTooLarge,
    NotFound,
    /// A known error that needs no special handling, because the service's message explains it.
    Other,
    /// An error code that is in none of the API models that we know. No decision is based on it.
    Unknown,
}

/// Whether a call failed because the session that signed it is no longer valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    No,
    /// Access was denied. The session may have been revoked, because revoking a role's sessions
    /// adds a `Deny` policy to the role, and the result looks like any other denial.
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

    /// Whether to send the request again. Pass `works_once` for a request that uses up something,
    /// such as an MFA code or a refresh token. Such a request is not repeated if its response was
    /// lost or unreadable, because the server may have acted on it.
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

    /// Whether cached credentials that are still valid may be used as a fallback. They may if the
    /// failure does not suggest that anything is wrong with the identity.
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

    /// Whether other processes that were waiting for our lock would fail in the same way, and so
    /// can report this error instead of trying themselves.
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
            // Another process may succeed, because it may have a terminal, an MFA code or newer
            // files.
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
