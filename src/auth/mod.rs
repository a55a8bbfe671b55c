//! Everything that `get` needs to turn its arguments into a token. This module imports only
//! `system` and `error`.
//!
//! Start reading at [`caller`], which drives the other modules. docs/architecture.md suggests an
//! order for the rest.

pub mod arguments;
pub mod aws;
pub mod cache;
pub mod caller;
pub mod exec_credential;
pub mod identity;
pub mod net;
pub mod sessions;
pub mod sign_in;
pub mod sign_out;
pub mod sources;
pub mod token;
