//! eks-token.

pub mod error;
pub mod secret;
pub mod system;
