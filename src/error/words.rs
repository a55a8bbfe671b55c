//! The message and the default advice that the user sees for each [`Cause`].

use std::fmt;

use super::{Cause, InstanceRole, NoCode, Refusal, SignInEnding, Stage};

macro_rules! ways_to_sign_in {
    () => {
        "If your company uses IAM Identity Center, run `eks-token setup`.\n\
         To use an AWS profile, pass --profile NAME.\n\
         In a pod, set up Pod Identity or IRSA and restart it. In CI, see --web-identity."
    };
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(text)
            | Self::Misconfigured(text)
            | Self::Other(text)
            | Self::Conclusion(_, text)
            | Self::SignInAbandoned(text) => f.write_str(text),
            Self::Several { job, errors } => {
                write!(f, "could not {job}, for {} reasons:", errors.len())
            }
            Self::NoCredentials(instance) => {
                f.write_str("found no AWS credentials in the environment or in a profile, and ")?;
                match instance {
                    InstanceRole::SwitchedOff => f.write_str("instance metadata is switched off"),
                    InstanceRole::NotAttached => f.write_str("this EC2 instance has no role"),
                    InstanceRole::NoAnswer(why) => write!(f, "no EC2 instance role ({why})"),
                }
            }
            Self::CredentialsExpired { source } => {
                write!(f, "the credentials have expired, or will within a minute ({source})")
            }
            Self::ProgramFailed { program, status, .. } => write!(f, "{program} failed ({status})"),
            Self::Untrusted { requested } => write!(
                f,
                "the kubeconfig asks to {requested}, which is not done unasked because a kubeconfig \
                 may be someone else's"
            ),
            Self::FilesChanged => {
                f.write_str("your AWS configuration or sign-in kept changing while it was in use")
            }
            Self::SignInEnded { name, how } => match how {
                SignInEnding::Missing => write!(f, "you are not signed in to {name}"),
                SignInEnding::Damaged(why) => {
                    write!(f, "your sign-in to {name} cannot be used: {why}")
                }
                SignInEnding::ReadOnly(path) => write!(
                    f,
                    "your sign-in to {name} has expired, and cannot be renewed here because {path} is read-only"
                ),
                SignInEnding::Expired | SignInEnding::Rejected => {
                    write!(f, "your sign-in to {name} has ended")
                }
            },
            Self::SignedOut => f.write_str("you signed out while this request was under way"),
            Self::NeedsMfaCode { serial, why } => {
                write!(f, "an MFA code for {serial} is needed")?;
                match why {
                    NoCode::NoTerminal(reason) => write!(f, ", but {reason}"),
                    NoCode::NotDueYet => Ok(()),
                    NoCode::JustAsked => f.write_str(
                        ", but the last prompt ended without one, \
                         so you are not asked again for a few seconds",
                    ),
                    NoCode::NotEntered => f.write_str(", but none was entered"),
                    NoCode::AlreadyUsed => {
                        f.write_str(", but the MFA command keeps printing one that has been used")
                    }
                }
            }
            Self::Unreachable { target, detail, .. } => {
                write!(f, "cannot reach {target}: {detail}")
            }
            Self::Unreadable { who, status } => {
                write!(f, "{who} sent a reply that cannot be understood (HTTP {status})")
            }
            Self::Failing { who, explanation } => write!(f, "{who} is failing: {explanation}"),
            Self::Throttled { who, explanation } => {
                write!(f, "{who} is limiting requests: {explanation}")
            }
            Self::Refused { who, why: Refusal::Unknown, explanation, .. } => {
                write!(
                    f,
                    "{who} answered with an error that eks-token does not know: {explanation}"
                )
            }
            Self::Refused { who, why, explanation, .. } => match why.plain_explanation() {
                Some(words) => write!(f, "{words} ({who} answered {explanation})"),
                None => write!(f, "{who} answered {explanation}"),
            },
        }
    }
}

impl Refusal {
    /// Explains the refusal in plain language. Returns `None` if the service's own message is
    /// clearer.
    fn plain_explanation(self) -> Option<&'static str> {
        Some(match self {
            Self::WrongMfaCode => "the MFA code was not accepted",
            Self::ExpiredCredentials => "your AWS credentials have expired",
            Self::UnknownCredentials => "AWS does not recognize your credentials",
            Self::BadSignature => "the secret key or this machine's clock is wrong",
            Self::BadWebToken => "AWS does not accept the OIDC token",
            Self::RegionNotEnabled => "your account does not seem to have enabled this region",
            Self::SignInRejected => "AWS no longer accepts your sign-in",
            Self::KmsKeyUnusable => "Identity Center cannot use its KMS key",
            Self::MayNotRenew => "you lack the permission to renew it",
            Self::Denied
            | Self::RegionDisabled
            | Self::ApprovalPending
            | Self::InvalidParameter
            | Self::InvalidRequest
            | Self::InvalidScope
            | Self::SessionTooLarge
            | Self::NotFound
            | Self::Other
            | Self::Unknown => return None,
        })
    }

    fn default_remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::RegionDisabled => {
                "Activate STS for this region in the IAM console, or use another --region."
            }
            Self::KmsKeyUnusable => {
                "Ask an administrator of IAM Identity Center to check that key and its policy. Signing in again will not help."
            }
            Self::MayNotRenew => {
                "Ask an administrator to allow you signin:CreateOAuth2Token. Then try again."
            }
            Self::InvalidScope => {
                "Correct sso_registration_scopes in the [sso-session]. For roles, it must have sso:account:access."
            }
            Self::SessionTooLarge => "Use fewer session tags, or shorter ones.",
            // The right advice depends on the situation, so the code that fails adds it.
            Self::Denied
            | Self::WrongMfaCode
            | Self::ExpiredCredentials
            | Self::UnknownCredentials
            | Self::BadSignature
            | Self::RegionNotEnabled
            | Self::BadWebToken
            | Self::SignInRejected
            | Self::ApprovalPending
            | Self::InvalidParameter
            | Self::InvalidRequest
            | Self::NotFound
            | Self::Other
            | Self::Unknown => return None,
        })
    }
}

impl Cause {
    /// The advice that applies wherever this cause occurs, if there is any.
    pub(super) fn default_remedy(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoCredentials(InstanceRole::NoAnswer(_)) => concat!(
                ways_to_sign_in!(),
                "\nIn a container on EC2, the instance's metadata hop limit must be at least 2."
            ),
            Self::NoCredentials(InstanceRole::SwitchedOff | InstanceRole::NotAttached) => {
                ways_to_sign_in!()
            }
            Self::CredentialsExpired { .. } => {
                "Get new ones where these came from. If they are new, check this machine's clock."
            }
            Self::ProgramFailed { .. } => "Run it by hand to see what it needs.",
            Self::FilesChanged => "Try again.",
            Self::Unreachable { stage: Stage::CheckingCertificate, .. } => {
                "If your network inspects TLS, save its CA certificate as a PEM file, and name that file in AWS_CA_BUNDLE."
            }
            Self::Unreachable { stage: Stage::Connecting | Stage::AwaitingReply, .. } => {
                "Check your network or VPN, HTTPS_PROXY and NO_PROXY, and any AWS_ENDPOINT_URL. Then try again."
            }
            Self::Unreadable { .. } => {
                "Try again in a moment. If it keeps happening, look for a proxy, a Wi-Fi sign-in page or a wrong AWS_ENDPOINT_URL."
            }
            Self::Failing { .. } | Self::Throttled { .. } => "Try again in a moment.",
            Self::Refused { why, .. } => return why.default_remedy(),
            // The right advice depends on the situation, so the code that fails adds it.
            Self::Usage(_)
            | Self::Misconfigured(_)
            | Self::Other(_)
            | Self::Conclusion(..)
            | Self::Several { .. }
            | Self::Untrusted { .. }
            | Self::SignInEnded { .. }
            | Self::SignInAbandoned(_)
            | Self::SignedOut
            | Self::NeedsMfaCode { .. } => return None,
        })
    }
}
