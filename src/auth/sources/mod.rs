//! Gets credentials from where they are issued: one file for each source, and one for roles.
//!
//! Nothing here knows of a cache or a lock. `credentials` decides when to call it.

pub mod assume_role;
mod claims;
mod console;
mod container;
mod fetch;
pub mod helper;
mod instance;
mod interaction;
pub mod issuers;
mod principal;
pub mod program;
pub mod renewal;
pub mod replay;
mod role_wait;
pub mod sso;
pub mod sts;
pub mod web_identity;

use serde_json::Value;

use crate::auth::aws::client::Aws;
use crate::auth::identity::{Identity, Source};
use crate::error::Result;
use crate::system::System;
use crate::system::secret::Keys;
pub use interaction::{Interaction, Purpose, parse_code};
pub use principal::Principal;
pub use role_wait::RoleWait;

/// What a source may use to reach the world.
#[derive(Clone, Copy)]
pub struct Io<'a> {
    pub system: &'a System,
    pub aws: &'a Aws,
    pub interaction: &'a Interaction,
    pub role_wait: Option<RoleWait>,
}

pub struct Issued {
    pub keys: Keys,
    /// Learned with an instance's credentials, if no region is configured.
    pub instance_region: Option<String>,
}

/// The credentials of the identity's source. `sign_in` is the contents of its sign-in, if it has one.
pub fn fetch(io: Io<'_>, identity: &Identity, sign_in: &Value) -> Result<Issued> {
    let mut instance_region = None;
    let keys = match &identity.source {
        Source::Keys(keys, _) => keys.clone(),
        Source::WebIdentity(web) => web_identity::exchange(io, &identity.sts_host(), web, || {
            issuers::fetch_token(io, &web.token)
        })?,
        Source::Sso(sso) => sso::credentials(io.aws, sso, sign_in)?,
        Source::Console(console) => console::credentials(console, sign_in)?,
        Source::Helper(helper) => helper::credentials(io, helper)?,
        Source::Container(container) => container::credentials(&io.aws.net, container)?,
        Source::Instance(instance) => {
            let metadata = instance::Metadata::new(&io.aws.net, instance)?;
            if identity.region.is_none() {
                instance_region = metadata.region()?;
            }
            metadata.credentials(io.aws.now())?
        }
    };
    Ok(Issued { keys, instance_region })
}
