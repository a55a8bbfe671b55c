//! Decides who the caller becomes, from arguments, the environment and local files alone.
//!
//! A [`Plan`] holds everything that decides the identity, as contents rather
//! than file names, so its digest is a safe cache key.

mod hop;
pub mod ini;
mod key;
mod login_file;
mod options;
mod precedence;
pub mod profiles;
mod setting;
mod settings;
mod source;
mod workload;

use std::fmt;

use crate::error::{Error, Result};
use crate::net::settings::{Service, Settings};
use crate::system::Env;
use crate::token::host::{Partition, StsHost};
pub use hop::{DEFAULT_SESSION_NAME, Hop, Mfa, SessionName};
pub use key::Key;
pub use login_file::LoginFile;
pub use options::{Options, WebIdentityOption};
use profiles::Profiles;
pub use source::{
    Console, Container, Helper, Instance, KeysOrigin, OidcToken, Source, Sso, WebIdentity,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub source: Source,
    pub hops: Vec<Hop>,
    /// `None` means the global STS endpoint, or the instance's region if the source is one.
    pub region: Option<String>,
    pub settings: Settings,
    /// The profile that a flag or a variable named.
    pub profile: Option<String>,
}

impl Plan {
    pub fn resolve(options: &Options, env: &Env) -> Result<Self> {
        let profiles = Profiles::load(env)?;
        let (profile, named) = profiles.select(options, env)?;
        let region = settings::region(options, env, &profile)?;
        let settings = settings::network(options, env, &profiles, &profile, region.fips)?;
        let (source, hops) =
            precedence::identity(options, env, &profiles, &profile, region.name.as_deref())?;
        Ok(Self {
            source,
            hops,
            region: region.name,
            settings,
            profile: named.then_some(profile.name),
        })
    }

    pub fn sts_host(&self) -> StsHost {
        self.sts_host_in(self.region.as_deref())
    }

    pub fn sts_host_in(&self, region: Option<&str>) -> StsHost {
        StsHost::new(region, self.settings.fips, self.settings.dual_stack)
    }

    /// Names the credentials that the source and the first `depth` hops give.
    /// No cluster or region is in it, so all of them share one session and one MFA prompt.
    pub fn session_key(&self, depth: usize) -> Key {
        let Self { source, hops, region, settings, profile: _ } = self;
        let mut key = Key::builder("session");
        // Sessions from the global endpoint do not work in opt-in regions.
        key.add(Partition::of(region.as_deref()).name).add_flag(self.sts_host().is_global());
        for service in [Service::Sts, Service::Sso, Service::SsoOidc, Service::Signin] {
            key.add_optional(settings.endpoints.get(&service));
        }
        source.add_to(&mut key);
        hops[..depth].iter().for_each(|hop| hop.add_to(&mut key));
        key.finish()
    }

    /// The key of every step, from the source on.
    pub fn session_keys(&self) -> Vec<Key> {
        (0..=self.hops.len()).map(|depth| self.session_key(depth)).collect()
    }

    /// Tells one session's tokens apart.
    pub fn audience_key(&self, cluster: &str) -> Key {
        Key::builder("token")
            .add(cluster)
            .add_optional(self.region.as_ref())
            .add(self.sts_host().name)
            .finish()
    }

    /// The way to the credentials at `depth`, with no secret in it.
    pub fn describe(&self, depth: usize) -> String {
        let hops = self.hops[..depth].iter().map(ToString::to_string);
        std::iter::once(self.source.to_string()).chain(hops).collect::<Vec<_>>().join(" -> ")
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(self.hops.len()))
    }
}

pub const NO_CREDENTIALS: &str = "NoCredentials";

/// The end of the search. `last_try` says what became of the instance role.
pub fn no_credentials(last_try: &str) -> Error {
    Error::config(format!(
        "found no AWS credentials in the environment, the profile or a container, and {last_try}"
    ))
    .code(NO_CREDENTIALS)
    .remedy(
        "Pass --profile NAME, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.\n\
         In a pod, set up Pod Identity or IRSA and restart it. In CI, see --web-identity.",
    )
}

/// How to reach AWS, for a command that needs no identity.
pub fn network_settings(env: &Env) -> Result<Settings> {
    let (options, profiles) = (Options::default(), Profiles::load(env)?);
    let (profile, _) = profiles.select(&options, env)?;
    settings::network(&options, env, &profiles, &profile, false)
}
