//! The options that choose an identity and a cache, which several commands share.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;

use crate::cache::{self, Mode};
use crate::error::{Error, Result};
use crate::net::settings::Service;
use crate::plan::Options;
use crate::system::{Env, text};

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Identity")]
pub struct IdentityArgs {
    /// The AWS profile. It switches off keys in the environment [env: AWS_PROFILE, which does not]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,

    /// The AWS region [env: AWS_REGION, AWS_DEFAULT_REGION]
    #[arg(long, value_name = "NAME")]
    pub region: Option<String>,

    #[command(flatten)]
    pub role: RoleArgs,
}

// All of an identity but its profile and region.
#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Identity")]
pub struct RoleArgs {
    /// Assume this role. Repeat it for a chain; an empty value means none
    #[arg(long, short, alias = "role", value_name = "ARN")]
    pub role_arn: Vec<String>,

    /// The session name for each --role-arn [default: EKSGetTokenAuth]
    #[arg(long, short, value_name = "NAME")]
    pub session_name: Option<String>,

    /// Give each --role-arn the name of the session that assumes it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new(), value_name = "BOOL", hide_possible_values = true)]
    pub forward_session_name: Option<bool>,

    /// The external id for the last role
    #[arg(long, short, value_name = "ID")]
    pub external_id: Option<String>,

    /// The last role's session length, from 900 to 43200
    #[arg(long, value_name = "SECONDS")]
    pub duration: Option<String>,

    /// The source identity for the last role
    #[arg(long, value_name = "NAME")]
    pub source_identity: Option<String>,

    /// A session tag for the last role. Repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    pub tag: Vec<String>,

    /// A --tag that passes on to roles assumed later. Repeat it for more
    #[arg(long, value_name = "KEY")]
    pub transitive_tag: Vec<String>,

    /// The MFA device for the first role
    #[arg(long, value_name = "ARN")]
    pub mfa_serial: Option<String>,

    /// The MFA code, in place of a prompt
    #[arg(long, value_name = "CODE")]
    pub mfa_code: Option<String>,

    /// A command that prints the MFA code, run without a shell [profile: mfa_process]
    #[arg(long, value_name = "COMMAND")]
    pub mfa_command: Option<String>,

    /// Assume the first --role-arn with an OIDC token: github, azure, azure-msi, file:PATH or env:NAME
    #[arg(long, value_name = "SOURCE")]
    pub web_identity: Option<String>,

    /// The audience to request from GitHub [default: sts.amazonaws.com] or Azure
    #[arg(long, value_name = "AUDIENCE")]
    pub audience: Option<String>,

    /// PEM certificates to trust beside the system's [env: AWS_CA_BUNDLE]
    #[arg(long, value_name = "FILE", help_heading = "Network")]
    pub ca_bundle: Option<String>,

    /// Send this command's own calls here. Tokens still name the public STS host
    #[arg(long, value_name = "URL", help_heading = "Network")]
    pub endpoint_url: Option<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cache")]
pub struct CacheArgs {
    /// Drop this identity's cached sessions and tokens first
    #[arg(long)]
    pub refresh: bool,

    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,

    /// Seal the cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]
    #[arg(long)]
    pub keyring: bool,

    #[command(flatten)]
    pub folder: FolderArgs,
}

#[derive(Args, Clone, Default)]
pub struct FolderArgs {
    /// The cache folder [env: EKS_TOKEN_CACHE_DIR] [default: eks-token in the platform's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<String>,
}

impl IdentityArgs {
    /// `service` is the one that `--endpoint-url` stands for.
    pub fn into_options(self, service: Service) -> Result<Options> {
        Ok(Options {
            profile: given(self.profile),
            region: given(self.region),
            ..self.role.into_options(service)?
        })
    }
}

impl RoleArgs {
    fn into_options(self, service: Service) -> Result<Options> {
        let all_given = |values: Vec<String>| {
            values.into_iter().filter_map(|value| given(Some(value))).collect::<Vec<_>>()
        };
        let is_role_flag_used = !self.role_arn.is_empty();
        let duration = given(self.duration).map(|seconds| {
            seconds.parse().map_err(|_| {
                Error::usage(format!("--duration is {seconds:?}, which is not a whole number"))
                    .remedy("Use 900 to 43200 seconds.")
            })
        });
        let options = Options {
            role_arns: all_given(self.role_arn),
            session_name: given(self.session_name),
            forward_session_name: self.forward_session_name.unwrap_or(false),
            external_id: given(self.external_id),
            duration: duration.transpose()?,
            source_identity: given(self.source_identity),
            tags: all_given(self.tag),
            transitive_tags: all_given(self.transitive_tag),
            mfa_serial: given(self.mfa_serial),
            mfa_command: given(self.mfa_command),
            web_identity: given(self.web_identity)
                .map(|text| {
                    let remedy = "For GitLab and HCP Terraform use env:NAME, with the variable's name and not its value.";
                    text.parse().map_err(|problem| Error::usage(problem).remedy(remedy))
                })
                .transpose()?,
            audience: given(self.audience),
            ca_bundle: given(self.ca_bundle).map(PathBuf::from),
            endpoint_url: given(self.endpoint_url).map(|url| (service, url)),
            ..Options::default()
        };
        if options.forward_session_name && options.session_name.is_some() {
            return Err(Error::usage("--session-name cannot be used with --forward-session-name")
                .remedy("Remove one of the two."));
        }
        if options.audience.is_some() && options.web_identity.is_none() {
            return Err(Error::usage("--audience would have no effect")
                .remedy("Remove it, or add --web-identity."));
        }
        if is_role_flag_used && options.role_arns.is_empty() {
            // A conditional has blanked the role, and the options that were meant for it go with it.
            let (tags, transitive_tags) = Default::default();
            return Ok(Options {
                external_id: None,
                duration: None,
                source_identity: None,
                mfa_serial: None,
                tags,
                transitive_tags,
                ..options
            });
        }
        Ok(options)
    }
}

impl CacheArgs {
    pub fn into_options(self, env: &Env) -> Result<cache::Options> {
        const KEYRING: &str = "EKS_TOKEN_KEYRING";
        // Reading a mistyped "true" as false would store credentials in the clear.
        if env.get(KEYRING).is_some_and(|value| !text::is_true(value) && !text::is_false(value)) {
            return Err(Error::config(format!("{KEYRING} is neither true nor false"))
                .remedy("Set it to 1 or 0."));
        }
        let mode = match (self.no_cache, self.refresh) {
            (true, _) => Mode::Off,
            (false, true) => Mode::Refresh,
            (false, false) => Mode::Normal,
        };
        Ok(cache::Options {
            mode,
            keyring: self.keyring || env.is_true(KEYRING),
            ..self.folder.into_options(env)
        })
    }
}

impl FolderArgs {
    pub fn into_options(self, env: &Env) -> cache::Options {
        let flag = given(self.cache_dir).map(|folder| env.expand_path(&folder));
        cache::Options {
            folder: flag.or_else(|| env.path("EKS_TOKEN_CACHE_DIR")),
            ..cache::Options::default()
        }
    }
}

/// Terraform and CI templates pass an empty value where they mean none.
pub fn given(value: Option<String>) -> Option<String> {
    value.map(|value| text::trim(&value).to_owned()).filter(|value| !value.is_empty())
}
