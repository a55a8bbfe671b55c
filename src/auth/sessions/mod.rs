//! Gets an identity's credentials and tokens, and decides what is reused and who waits for whom.
//!
//! A token passes through these files in one direction:
//!
//! 1. [`token`] looks for a cached token, and otherwise signs one with the last session of the chain.
//! 2. [`chain`] holds the sessions, from the source's own to the last role's. It gets each from the one before.
//! 3. [`source`] gives the first of them, which [`fetch`] gets from where it is issued.
//!
//! All three keep their results through [`engine`]. [`rejection`] handles a cluster's 401.

mod chain;
mod clock_offset;
mod context;
mod engine;
mod fetch;
mod locks;
mod mfa_code;
mod rejection;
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
