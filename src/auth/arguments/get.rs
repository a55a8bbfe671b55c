//! The options of `get`, and the mapping onto them of the arguments of `aws eks get-token` and
//! `aws-iam-authenticator token`.
//!
//! A flag of those tools is accepted if it is harmless to ignore. A flag whose meaning eks-token
//! cannot honour is an error.

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::cluster::{self, cluster_id, cluster_name};
use super::identity::{CacheArgs, IdentityArgs};
use super::tunnel::TunnelArgs;
use crate::auth::aws::settings::Service;
use crate::auth::cache;
use crate::auth::exec_credential::ExecInfo;
use crate::auth::identity::{Options, non_blank};
use crate::error::{Error, Result};
use crate::system::Env;

/// A validated request for a token, whether it was written with eks-token's arguments or with
/// another tool's.
pub struct TokenRequest {
    pub cluster: String,
    pub options: Options,
    pub cache: cache::CacheOptions,
    pub mfa_code: Option<String>,
    pub output: Output,
    pub query: Option<String>,
    pub tunnel: TunnelArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    /// An ExecCredential, for kubectl and other clients
    Json,
    /// The bare token
    Token,
    /// An Authorization header
    Header,
    /// Flat JSON, for Terraform's external data source
    External,
    /// The AWS CLI's text format, for use with --query
    Text,
}

#[derive(Args)]
pub struct GetArgs {
    /// The cluster to sign the token for
    ///
    /// If no option names a cluster, its name is taken from clusterName in the cluster's
    /// client.authentication.k8s.io/exec extension, which a client passes in KUBERNETES_EXEC_INFO.
    #[arg(long, value_name = "NAME")]
    pub cluster_name: Option<String>,

    /// The same, for a cluster that goes by an id: on Outposts, or with aws-iam-authenticator
    #[arg(long, short = 'i', value_name = "ID", hide_short_help = true)]
    pub cluster_id: Option<String>,

    /// json (the default), token, header, external or text
    ///
    /// Use json for kubectl and other clients, token for the bare token, header for an Authorization
    /// header, external for Terraform's external data source, and text for the AWS CLI's text format.
    #[arg(long, value_name = "FORMAT", hide_possible_values = true)]
    pub output: Option<Output>,

    /// Print one field of the ExecCredential, such as status.token
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    pub query: Option<String>,

    #[command(flatten)]
    pub identity: IdentityArgs,

    #[command(flatten)]
    pub cache: CacheArgs,

    #[command(flatten)]
    pub tunnel: TunnelArgs,
}

#[derive(Args)]
pub struct AwsCliArgs {
    #[command(flatten)]
    get: GetArgs,

    #[command(flatten)]
    globals: AwsGlobalArgs,
}

// The AWS CLI's global flags that eks-token has no equivalent for.
#[derive(Args)]
pub struct AwsGlobalArgs {
    #[arg(long = "color", aliases = ["cli-read-timeout", "cli-connect-timeout", "cli-binary-format", "cli-error-format"], hide = true)]
    ignored_options: Vec<String>,

    #[arg(long = "debug", aliases = ["no-paginate", "no-cli-pager", "no-cli-auto-prompt"], hide = true)]
    ignored_switches: bool,

    #[arg(long, hide = true)]
    no_verify_ssl: bool,

    #[arg(long, hide = true)]
    no_sign_request: bool,

    #[arg(long, hide = true)]
    cli_auto_prompt: bool,
}

#[derive(Args)]
pub struct AuthenticatorArgs {
    /// Print the bare token
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new(), value_name = "BOOL", hide_possible_values = true)]
    token_only: Option<bool>,

    #[command(flatten)]
    get: GetArgs,

    // aws-iam-authenticator's --cache turns on its own credential cache. The flag is ignored
    // because eks-token's cache is always on unless --no-cache is given.
    #[arg(long = "cache", num_args = 0..=1, require_equals = true, hide = true)]
    ignored_cache: Option<Option<String>>,

    #[arg(long = "log-format", short = 'l', short_alias = 'v', aliases = ["log-verbosity", "feature-gates"], hide = true)]
    ignored_options: Vec<String>,

    #[arg(long, short, hide = true)]
    config: Option<String>,
}

impl GetArgs {
    pub fn into_request(self, env: &Env) -> Result<TokenRequest> {
        let (cluster, region) = match (non_blank(self.cluster_name), non_blank(self.cluster_id)) {
            (Some(name), None) => (cluster_name(name)?, None),
            (None, Some(id)) => (cluster_id(id)?, None),
            (None, None) => cluster::from_config(&ExecInfo::read(env).cluster_config)?,
            (Some(_), Some(_)) => {
                return Err(Error::usage("--cluster-name cannot be used with --cluster-id")
                    .remedy("Remove one of the two."));
            }
        };
        let (output, query) = (self.output.unwrap_or(Output::Json), non_blank(self.query));
        if query.is_some() && !matches!(output, Output::Json | Output::Text) {
            return Err(Error::usage("--query works only with --output json or text")
                .remedy("Remove one of the two."));
        }
        Ok(TokenRequest {
            cluster,
            mfa_code: non_blank(self.identity.role.mfa_code.clone()),
            options: Options { server_region: region, ..self.identity.into_options(Service::Sts)? },
            cache: self.cache.into_options(env)?,
            output,
            query,
            tunnel: self.tunnel,
        })
    }
}

impl AwsCliArgs {
    pub fn into_request(self, env: &Env) -> Result<TokenRequest> {
        self.globals.check()?;
        self.get.into_request(env)
    }
}

impl AwsGlobalArgs {
    /// Fails if a flag was passed that eks-token can neither honour nor safely ignore.
    pub fn check(&self) -> Result<()> {
        let unsupported = [
            (
                self.no_verify_ssl,
                "--no-verify-ssl",
                "Credentials never go to an unverified server. Name its CA with --ca-bundle.",
            ),
            (
                self.no_sign_request,
                "--no-sign-request",
                "A cluster accepts nothing unsigned. Remove it.",
            ),
            (self.cli_auto_prompt, "--cli-auto-prompt", "Remove it."),
        ];
        match unsupported.into_iter().find(|(given, ..)| *given) {
            Some((_, flag, remedy)) => {
                Err(Error::usage(format!("{flag} is not supported")).remedy(remedy))
            }
            None => Ok(()),
        }
    }
}

impl AuthenticatorArgs {
    pub fn into_request(mut self, env: &Env) -> Result<TokenRequest> {
        if non_blank(self.config).is_some() {
            return Err(Error::usage("--config is not supported")
                .remedy("Pass the file's clusterID as -i, and its role as -r."));
        }
        let get = &mut self.get;
        if get.cluster_name.is_none() && get.cluster_id.is_none() {
            get.cluster_id = env.get("KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID").map(Into::into);
        }
        let role = &mut get.identity.role.options;
        if role.role_arns.is_empty() {
            role.role_arns.extend(env.get("DEFAULT_ROLE").map(Into::into));
        }
        // As in aws-iam-authenticator, an empty role means no role, and an external ID applies only
        // to the role from -r.
        role.role_arns.retain(|arn| !arn.trim().is_empty());
        if role.role_arns.is_empty() {
            role.external_id = None;
        }
        if self.token_only == Some(true) {
            get.output = Some(Output::Token);
        }
        let get = self.get.into_request(env)?;
        Ok(TokenRequest { options: Options { reads_go_variables: true, ..get.options }, ..get })
    }
}
