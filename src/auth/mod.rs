//! All that `get` needs to turn its arguments into a token. It imports only `system` and `error`.
//!
//! Begin with [`caller`], which drives the rest. docs/architecture.md gives an order for reading.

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
