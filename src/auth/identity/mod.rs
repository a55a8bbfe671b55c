//! Resolves the options, the environment and local files into an [`Identity`]: one source of
//! credentials and the roles to assume from it. Nothing here uses the network.
//!
//! An [`Identity`] holds every input that decides which AWS principal signs the token. It holds the
//! contents of files rather than their names, so its digest is a safe cache key.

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

use crate::auth::aws::arn::Arn;
use crate::auth::aws::settings::{Service, Settings};
use crate::auth::token::host::{Partition, StsHost};
use crate::error::Result;
use crate::system::Env;
use crate::system::secret::Secret;
pub use assume_role::{AssumeRole, DEFAULT_SESSION_NAME, MAX_CHAINED_SESSION_SECONDS, SessionName};
pub use digest::Digest;
pub use helper::{Helper, RUNNING_VARIABLE, SUGGESTED_REUSE};
pub use job::is_ci_job;
pub use mfa::{Mfa, MfaSession};
pub use oidc_token::OidcToken;
pub use options::{OptionArgs, Options, SignInMode, non_blank, reject_empty};
pub use pinning::{PINNED_VARIABLES, SHARED_FILES, pinned_files};
use portal::ProfileSettings;
pub use portal::{ACCOUNT_SCOPE, Console, Portal, SETUP_PREFIX, SignIn, is_same_portal};
use profiles::Profiles;
pub use sign_in_file::{SignInFile, aws_folder, own_aws_folder};
pub use source::{Container, Instance, KeysOrigin, Source, Sso, WebIdentity};
pub use stored_sign_in::{AccessToken, ConsoleKeys, StoredSignIn};
pub use untrusted_entry::safe_environment;

/// A description of how to get the credentials that sign a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub source: Source,
    /// The roles to assume, in order, starting from the source's credentials.
    pub roles: Vec<AssumeRole>,
    /// A `GetSessionToken` session. The first role is assumed from it without a new MFA code. If
    /// there is no role, this session signs the token.
    pub mfa_session: Option<MfaSession>,
    /// `None` means the global STS endpoint, or the EC2 instance's own region if the source is
    /// instance metadata.
    pub region: Option<String>,
    pub settings: Settings,
    /// The profile's name, if `--profile` or an environment variable selected it.
    pub profile: Option<String>,
    /// The secret of the CI job that we run in. It is set only if the source has no secret of its
    /// own.
    ambient_job_secret: Option<Secret>,
}

/// One stage on the way from an identity's source to its last role. Each has its own credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Source,
    MfaSession,
    /// The role at this index of [`Identity::roles`].
    Role(usize),
}

/// The inputs from which an [`Identity`] is resolved.
#[derive(Clone, Copy)]
pub struct IdentityInputs<'a> {
    pub options: &'a Options,
    pub env: &'a Env,
    /// The environment that an untrusted kubeconfig entry asks for, if the options come from such
    /// an entry. In that case `env` is the [`safe_environment`].
    pub untrusted_env: Option<&'a Env>,
}

impl IdentityInputs<'_> {
    pub fn resolve(self) -> Result<Identity> {
        let Self { options, env, untrusted_env } = self;
        match untrusted_env {
            Some(entry_env) => untrusted_entry::resolve(options, entry_env, env),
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
        match partition::corrected_region(&identity, options)? {
            // Resolve again from the start, because the region also decides an OIDC token's
            // audience.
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

    /// The MFA device whose code `step` itself may need.
    pub fn device(&self, step: Step) -> Option<&Mfa> {
        match step {
            Step::Source => None,
            Step::MfaSession => self.mfa_session.as_ref().map(|session| &session.mfa),
            Step::Role(index) => self.roles[index].mfa.as_ref(),
        }
    }

    /// The MFA devices whose codes may be needed for `step` or for the steps before it.
    pub fn devices(&self, step: Step) -> impl Iterator<Item = &Mfa> {
        std::iter::successors(Some(step), |step| step.before()).filter_map(|step| self.device(step))
    }

    /// The cache key for the credentials of `step`. It includes no cluster or region, so all
    /// clusters and regions share one session and one MFA prompt. Entries on disk are found by this
    /// key, so the way it is computed must not change.
    ///
    /// `principal` is a digest of who the source turned out to be in this run. It is needed only
    /// for a source that is asked every time, such as a `credential_process`.
    pub fn session_key(&self, step: Step, principal: Option<Digest>) -> Digest {
        // A session from the global STS endpoint does not work in opt-in regions, so it gets a
        // separate key. A session that needs an MFA code always comes from a regional endpoint.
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
        source.add_to(&mut key, principal);
        if let Some(secret) = ambient_job_secret {
            key.add("job").add(secret.expose());
        }
        if let (Step::MfaSession, Some(MfaSession { mfa, duration: _ })) = (step, mfa_session) {
            key.add("mfa session").add(&mfa.serial);
        }
        self.roles_up_to(step).iter().for_each(|role| role.add_to(&mut key));
        key.finish()
    }

    /// A digest for comparing identities. Two with the same key request the same credentials.
    pub fn key(&self) -> Digest {
        self.session_key(self.last_step(), None)
    }

    /// Whether the credentials of `step` are cached on disk. Role sessions and MFA sessions always
    /// are.
    pub fn is_cached(&self, step: Step) -> bool {
        step != Step::Source || self.source.traits().is_cached
    }

    /// Whether credentials are fetched again for every token, so that there is nothing to cache.
    pub fn caches_nothing(&self) -> bool {
        let traits = self.source.traits();
        let is_reused = traits.program.is_some_and(|helper| helper.reuse().is_some());
        self.last_step() == Step::Source
            && traits.is_asked_every_time
            && !traits.is_cached
            && !is_reused
    }

    /// The part of a token's cache key that distinguishes it from other tokens of the same session.
    pub fn token_key(&self, cluster: &str) -> Digest {
        Digest::builder("token")
            .add(cluster)
            .add_optional(self.region.as_ref())
            .add(self.sts_host().name)
            .finish()
    }

    /// Describes the chain from the source to `step`, for display. The text contains no secret.
    pub fn describe(&self, step: Step) -> String {
        let mfa = self.device(step).filter(|_| step == Step::MfaSession);
        let mut parts = vec![self.source.to_string()];
        parts.extend(mfa.map(|mfa| format!("session of {mfa}")));
        parts.extend(self.roles_up_to(step).iter().map(ToString::to_string));
        parts.join(" -> ")
    }

    /// Returns the account and the name of the role that signs the token, if the settings show them.
    pub fn account_and_role(&self) -> (Option<&str>, Option<&str>) {
        let arn = match (self.roles.last(), &self.source) {
            (Some(AssumeRole { role_arn, .. }), _)
            | (None, Source::WebIdentity(WebIdentity { role_arn, .. })) => role_arn,
            (None, Source::Sso(sso)) => return (Some(&sso.account_id), Some(&sso.role_name)),
            (None, Source::Console(console)) => &console.session,
            (None, _) => return (None, None),
        };
        let arn = Arn::parse(arn);
        (arn.as_ref().map(|arn| arn.account), arn.and_then(|arn| arn.role_name()))
    }

    fn roles_up_to(&self, step: Step) -> &[AssumeRole] {
        match step {
            Step::Source | Step::MfaSession => &[],
            Step::Role(index) => &self.roles[..=index],
        }
    }
}

impl Step {
    /// The step whose credentials sign the STS request for this step.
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

/// Resolves only the network settings, for work that needs no identity.
pub fn network_settings(options: &Options, env: &Env) -> Result<Settings> {
    let profiles = Profiles::load(env)?;
    let (profile, _) = profiles.select(options, env)?;
    settings::network(options, env, &profiles, &profile, false)
}

/// Like [`network_settings`], for a sign-in that no option or profile names. If the AWS config or
/// credentials file has an invalid setting, this falls back to the environment alone.
pub fn network_settings_without_profile(env: &Env) -> Result<Settings> {
    let options = Options { sso_session: Some(String::new()), ..Options::default() };
    network_settings(&options, env).or_else(|_| {
        settings::network(&options, env, &Profiles::none(), &Default::default(), false)
    })
}

/// The access portal that the options or the profile name, even if they name no role in it.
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
