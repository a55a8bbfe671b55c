//! Calls to AWS: the SDK's clients over our own HTTP stack, and what AWS's errors mean.

pub mod arn;
pub mod client;
pub mod reply;
pub mod settings;
