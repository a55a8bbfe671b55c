//! The options that choose an identity and a cache, which several commands share.

use clap::Args;

use crate::auth::aws::settings::Service;
use crate::auth::cache::{self, CacheMode};
use crate::auth::identity::{OptionArgs, Options, non_blank};
use crate::error::{Error, Result};
use crate::system::{Env, text};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Identity")]
pub struct IdentityArgs {
    /// The AWS profile to use
    ///
    /// Unlike AWS_PROFILE, this option also overrides access keys in the environment.
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,

    /// The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]
    #[arg(long, value_name = "NAME")]
    pub region: Option<String>,

    #[command(flatten)]
    pub role: RoleArgs,
}

// All the identity options except --profile and --region.
#[derive(Args, Clone, Default, PartialEq)]
pub struct RoleArgs {
    #[command(flatten)]
    pub options: OptionArgs,

    /// The MFA code, in place of a prompt
    #[arg(long, value_name = "CODE", help_heading = "MFA")]
    pub mfa_code: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cache")]
pub struct CacheArgs {
    /// Get new credentials in place of the cached ones
    #[arg(long)]
    pub refresh: bool,

    /// Neither read nor write the cache
    #[arg(long, hide_short_help = true)]
    pub no_cache: bool,

    /// Encrypt the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]
    #[arg(long, hide_short_help = true)]
    pub keyring: bool,

    #[command(flatten)]
    pub folder: FolderArgs,
}

#[derive(Args, Clone, Default)]
pub struct FolderArgs {
    /// The cache folder [env: EKS_TOKEN_CACHE_DIR]
    ///
    /// The default is eks-token in your system's cache folder, such as ~/.cache.
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<String>,
}

impl IdentityArgs {
    /// Converts the arguments to [`Options`]. If `--profile` is repeated, the last one wins, as in
    /// the AWS CLI. `service` is the service to which `--endpoint-url` applies.
    pub fn into_options(mut self, service: Service) -> Result<Options> {
        self.role.into_options(self.profile.pop(), self.region, service)
    }
}

impl RoleArgs {
    /// Converts the arguments to [`Options`]. `service` is the service to which `--endpoint-url`
    /// applies.
    pub fn into_options(
        self,
        profile: Option<String>,
        region: Option<String>,
        service: Service,
    ) -> Result<Options> {
        let mut options = self.options.parse(profile, region)?;
        if service == Service::Eks {
            options.eks_endpoint_url = options.endpoint_url.take();
        }
        Ok(options)
    }
}

impl CacheArgs {
    pub fn into_options(self, env: &Env) -> Result<cache::CacheOptions> {
        const KEYRING: &str = "EKS_TOKEN_KEYRING";
        // Reject an unrecognized value. Treating a mistyped "true" as false would store credentials
        // unencrypted.
        if env.get(KEYRING).is_some_and(|value| !text::is_true(value) && !text::is_false(value)) {
            return Err(Error::config(format!("{KEYRING} is neither true nor false"))
                .remedy("Set it to 1 or 0."));
        }
        let mode = match (self.no_cache, self.refresh) {
            (true, _) => CacheMode::Off,
            (false, true) => CacheMode::Refresh,
            (false, false) => CacheMode::Normal,
        };
        Ok(cache::CacheOptions {
            mode,
            keyring: self.keyring || env.is_true(KEYRING),
            ..self.folder.into_options(env)
        })
    }
}

impl FolderArgs {
    pub fn into_options(self, env: &Env) -> cache::CacheOptions {
        let flag = non_blank(self.cache_dir).map(|folder| env.expand_path(&folder));
        cache::CacheOptions {
            folder: flag.or_else(|| env.path("EKS_TOKEN_CACHE_DIR")),
            ..cache::CacheOptions::default()
        }
    }
}
