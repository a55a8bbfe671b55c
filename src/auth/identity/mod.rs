//! Decides who the caller becomes, from arguments, the environment and local files alone.
//!
//! An [`Identity`] holds everything that decides the identity, as contents rather
//! than file names, so its digest is a safe cache key.

mod assume_role;
mod digest;
mod helper;
pub mod ini;
mod issuer;
mod job;
mod mfa;
mod oidc_token;
mod options;
mod partition;
mod pinning;
mod portal;
mod precedence;
pub mod profiles;
mod provenance;
mod setting;
mod settings;
mod sign_in_file;
mod source;
mod start_url_record;
mod stored_sign_in;
mod untrusted_entry;
mod values;
mod workload;

use std::fmt;

use crate::auth::aws::settings::{Service, Settings};
use crate::auth::token::host::{Partition, StsHost};
use crate::error::Result;
use crate::system::Env;
use crate::system::secret::Secret;
pub use assume_role::{AssumeRole, CHAINED_SECONDS, DEFAULT_SESSION_NAME, SessionName};
pub use digest::Digest;
pub use helper::{Helper, RUNNING_VARIABLE};
pub use mfa::{Mfa, MfaSession};
pub use oidc_token::OidcToken;
pub use options::{OptionArgs, Options, SignInMode, given, not_empty};
pub use pinning::{PINNED_VARIABLES, pinned_files};
use portal::ProfileSettings;
pub use portal::{ACCOUNT_SCOPE, Console, Portal, SETUP_PREFIX, SignIn, is_same_portal};
use profiles::Profiles;
pub use sign_in_file::{SignInFile, aws_folder, own_aws_folder};
pub use source::{Container, Instance, KeysOrigin, Source, Sso, WebIdentity};
pub use stored_sign_in::{AccessToken, ConsoleKeys, StoredSignIn};
pub use untrusted_entry::safe_environment;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub source: Source,
    pub roles: Vec<AssumeRole>,
    /// It spares the first role its code. With no role, it is the identity itself.
    pub mfa_session: Option<MfaSession>,
    /// `None` means the global STS endpoint, or the instance's region if the source is one.
    pub region: Option<String>,
    pub settings: Settings,
    /// The profile that a flag or a variable named.
    pub profile: Option<String>,
    /// The surrounding CI job's secret, for a source that has none of its own.
    ambient_job_secret: Option<Secret>,
}

/// One of the sets of credentials that an identity passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Source,
    MfaSession,
    /// The role at this index of `roles`.
    Role(usize),
}

/// What an identity is made from.
#[derive(Clone, Copy)]
pub struct IdentityInputs<'a> {
    pub options: &'a Options,
    pub env: &'a Env,
    /// If the options come from a kubeconfig entry that may be a stranger's, the environment that
    /// this entry asks for. `env` is then the [`safe_environment`].
    pub untrusted_env: Option<&'a Env>,
}

impl IdentityInputs<'_> {
    pub fn resolve(self) -> Result<Identity> {
        let Self { options, env, untrusted_env } = self;
        match untrusted_env {
            Some(asked) => untrusted_entry::restrain(options, asked, env),
            None => Identity::resolve(options, env),
        }
    }
}

impl Identity {
    pub fn resolve(options: &Options, env: &Env) -> Result<Self> {
        let profiles = Profiles::load(env)?;
        let (profile, is_named) = profiles.select(options, env)?;
        let region = settings::region(options, env, &profile)?;
        let settings = settings::network(options, env, &profiles, &profile, region.fips)?;
        let name = is_named.then(|| profile.name.clone());
        let (source, roles, mfa_session) =
            precedence::choose(options, env, &profiles, profile, region.name.as_deref())?;
        let mut identity = Self {
            source,
            roles,
            mfa_session,
            region: region.name,
            settings,
            profile: name,
            ambient_job_secret: job::secret(env),
        };
        if !identity.needs_ambient_job_secret() {
            identity.ambient_job_secret = None;
        }
        match partition::better_region(&identity, options)? {
            // The region also decides an OIDC token's audience.
            Some(region) => {
                Self::resolve(&Options { region: Some(region), ..options.clone() }, env)
            }
            None => Ok(identity),
        }
    }

    pub fn sts_host(&self) -> StsHost {
        self.sts_host_in(self.region.as_deref())
    }

    pub fn sts_host_in(&self, region: Option<&str>) -> StsHost {
        StsHost::new(region, self.settings.fips, self.settings.dual_stack)
    }

    /// The step whose credentials sign the token.
    pub fn last_step(&self) -> Step {
        match (self.roles.len().checked_sub(1), &self.mfa_session) {
            (Some(index), _) => Step::Role(index),
            (None, Some(_)) => Step::MfaSession,
            (None, None) => Step::Source,
        }
    }

    /// The device whose code `step` itself may need.
    pub fn device(&self, step: Step) -> Option<&Mfa> {
        match step {
            Step::Source => None,
            Step::MfaSession => self.mfa_session.as_ref().map(|session| &session.mfa),
            Step::Role(index) => self.roles[index].mfa.as_ref(),
        }
    }

    /// The devices whose codes may be needed on the way to `step`.
    pub fn devices(&self, step: Step) -> impl Iterator<Item = &Mfa> {
        std::iter::successors(Some(step), |step| step.before()).filter_map(|step| self.device(step))
    }

    /// Names the credentials of `step`. No cluster or region is in it, so all of them share one
    /// session and one MFA prompt. Stored entries are found by it, so it must not change.
    ///
    /// `answer` names whoever the source has turned out to be, if it can change unseen.
    pub fn session_key(&self, step: Step, answer: Option<Digest>) -> Digest {
        // A session from the global STS endpoint does not work in opt-in regions, so it has a key of its own.
        // One that takes an MFA code never comes from there.
        let is_global = self.sts_host().is_global() && self.device(step).is_none();
        let Self {
            source,
            roles: _,
            mfa_session,
            region,
            settings,
            profile: _,
            ambient_job_secret,
        } = self;
        let mut key = Digest::builder("session");
        key.add(Partition::of(region.as_deref()).name).add_flag(is_global);
        for service in [Service::Sts, Service::Sso, Service::SsoOidc, Service::Signin] {
            key.add_optional(settings.endpoints.get(&service));
        }
        source.add_to(&mut key, answer);
        if let Some(secret) = ambient_job_secret {
            key.add("job").add(secret.expose());
        }
        if let (Step::MfaSession, Some(MfaSession { mfa, duration: _ })) = (step, mfa_session) {
            key.add("mfa session").add(&mfa.serial);
        }
        self.roles_up_to(step).iter().for_each(|role| role.add_to(&mut key));
        key.finish()
    }

    /// Two identities with the same key ask for the same identity.
    pub fn key(&self) -> Digest {
        self.session_key(self.last_step(), None)
    }

    /// Whether the credentials of `step` are cached on disk. Those of every role are.
    pub fn is_cached(&self, step: Step) -> bool {
        step != Step::Source || self.source.traits().is_stored
    }

    /// Whether each token is signed with credentials that are got for it alone.
    pub fn caches_nothing(&self) -> bool {
        let traits = self.source.traits();
        let is_reused = traits.program.is_some_and(|helper| helper.reuse.is_some());
        self.last_step() == Step::Source
            && traits.is_asked_every_time
            && !traits.is_stored
            && !is_reused
    }

    /// Tells one session's tokens apart.
    pub fn audience_key(&self, cluster: &str) -> Digest {
        Digest::builder("token")
            .add(cluster)
            .add_optional(self.region.as_ref())
            .add(self.sts_host().name)
            .finish()
    }

    /// The way to the credentials of `step`, with no secret in it.
    pub fn describe(&self, step: Step) -> String {
        let mfa = self.device(step).filter(|_| step == Step::MfaSession);
        let mut parts = vec![self.source.to_string()];
        parts.extend(mfa.map(|mfa| format!("session of {mfa}")));
        parts.extend(self.roles_up_to(step).iter().map(ToString::to_string));
        parts.join(" -> ")
    }

    fn roles_up_to(&self, step: Step) -> &[AssumeRole] {
        match step {
            Step::Source | Step::MfaSession => &[],
            Step::Role(index) => &self.roles[..=index],
        }
    }
}

impl Step {
    /// The step whose credentials make the call for this one.
    pub fn before(self) -> Option<Self> {
        match self {
            Self::Source => None,
            Self::MfaSession | Self::Role(0) => Some(Self::Source),
            Self::Role(index) => Some(Self::Role(index - 1)),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(self.last_step()))
    }
}

/// How to reach AWS, for work that needs no identity.
pub fn network_settings(options: &Options, env: &Env) -> Result<Settings> {
    let profiles = Profiles::load(env)?;
    let (profile, _) = profiles.select(options, env)?;
    settings::network(options, env, &profiles, &profile, false)
}

/// The same for a sign-in that nothing names. No fault in the AWS files stands in its way.
pub fn network_settings_of_a_sign_in(env: &Env) -> Result<Settings> {
    let options = Options { sso_session: Some(String::new()), ..Options::default() };
    network_settings(&options, env).or_else(|_| {
        settings::network(&options, env, &Profiles::none(), &Default::default(), false)
    })
}

/// The portal that the options or the profile name, whether or not they name a role in it.
pub fn named_portal(options: &Options, env: &Env) -> Result<Option<Portal>> {
    let profiles = Profiles::load(env)?;
    if options.names_identity_center() {
        return Portal::from_flags(options, env, &profiles).map(Some);
    }
    let (profile, _) = profiles.select(options, env)?;
    let settings = ProfileSettings::find(&profiles, &profile, ["sso_session", "sso_start_url"])?;
    settings.map(|settings| settings.portal(env)).transpose()
}

/// `~/.aws/config`, or the file that the environment names instead.
pub fn config_file(env: &Env) -> Result<std::path::PathBuf> {
    Ok(Profiles::load(env)?.config_path().into())
}
