//! Fetches credentials from the services and programs that issue them. Each kind of source has its
//! own module, and `assume_role` assumes the roles that follow the source.
//!
//! The code here does no caching or locking. The `sessions` module decides when to call it.

pub mod assume_role;
mod claims;
pub mod console;
pub mod container;
pub mod helper;
pub mod instance;
mod interaction;
pub mod issuers;
mod platform_request;
mod principal;
pub mod program;
pub mod renewal;
pub mod replay;
mod role_wait;
pub mod sso;
pub mod sts;
pub mod web_identity;

use crate::auth::aws::client::AwsClient;
use crate::system::System;
pub use interaction::{Interaction, Purpose, parse_code};
pub use principal::Principal;
pub use role_wait::RoleWait;

/// What a source needs in order to fetch credentials: the system, the AWS client, the rules for
/// prompting, and the deadline of any `--wait-for-role`.
#[derive(Clone, Copy)]
pub struct SourceContext<'a> {
    pub system: &'a System,
    pub aws: &'a AwsClient,
    pub interaction: &'a Interaction,
    pub role_wait: Option<RoleWait>,
}
