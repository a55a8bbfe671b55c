//! Calls to AWS. Runs the SDK's clients over our own HTTP stack, and classifies the errors that AWS
//! returns.

pub mod arn;
pub mod client;
pub mod reply;
pub mod settings;
