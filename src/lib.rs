//! eks-token.

pub mod error;
pub mod kubeconfig;
pub mod secret;
pub mod system;
