//! Gets an identity's credentials and tokens. This module decides when cached ones are reused, and
//! which process waits for which.
//!
//! A request for a token passes through these modules in order:
//!
//! 1. [`token`] returns a cached token, or signs a new one with the last session of the chain.
//! 2. [`chain`] holds the sessions, from the credential source's to the last role's. Each is
//!    obtained with the one before it.
//! 3. [`source`] provides the first credentials, which [`fetch`] requests from their issuer.
//!
//! All three cache their results through [`engine`]. [`rejection`] handles a cluster's 401, and
//! [`aws_cli`] shares with the AWS CLI the sessions that cost an MFA code.

mod aws_cli;
mod chain;
mod clock_offset;
mod context;
mod engine;
mod fetch;
mod locks;
mod mfa_code;
pub mod rejection;
mod session;
mod source;
mod source_answer;
mod status;
pub mod token;

pub use chain::SessionChain;
pub use clock_offset::aws_client;
pub use context::IdentityContext;
pub use session::Session;
pub use status::{SessionStatus, status};
