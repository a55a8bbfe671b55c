//! The arguments of the `kubeconfig` commands and of `eks update-kubeconfig`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{TunnelChoiceArgs, context_name};
use crate::auth::arguments::{AwsGlobalArgs, CacheArgs, RoleArgs};
use crate::auth::aws::settings::Service;
use crate::auth::identity::{OptionArgs, Options, reject_empty};
use crate::clusters::entry_template::EntrySettings;
use crate::clusters::sync::SyncRequest;
use crate::clusters::tunnels::TunnelChoice;
use crate::error::{Error, Result};
use crate::system::shell;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum KubeconfigCommand {
    /// Look clusters up in EKS, and write their entries
    #[command(after_help = "\
Examples:
  eks-token kubeconfig add --cluster-name prod --profile dev
  eks-token kubeconfig add --all --profile dev --region all
  eks-token kubeconfig add --all --profile dev --profile ops --alias '{profile}/{cluster}'
  eks-token kubeconfig add --cluster-name prod --tunnel ssh:bastion.example.com")]
    Add(Box<AddArgs>),

    /// Bring each cluster's address and certificate authority up to date
    #[command(after_help = "\
Examples:
  eks-token kubeconfig sync --prune
  eks-token kubeconfig sync --context prod --dry-run
  eks-token kubeconfig sync --context prod --tunnel ssm:i-0123456789abcdef0")]
    Sync(SyncArgs),

    /// Switch entries from the AWS CLI or aws-iam-authenticator to eks-token
    #[command(after_help = "\
Examples:
  eks-token kubeconfig convert --dry-run
  eks-token kubeconfig convert --context prod
  eks-token kubeconfig convert --reuse-helper 15m
  eks-token kubeconfig convert --wrapped")]
    Convert {
        /// Also switch entries that run the old command through a program such as aws-vault or env
        #[arg(long)]
        wrapped: bool,

        /// Add this option to each entry: ask, auto or never. With auto, k9s, Lens and IDEs open the browser when your sign-in has ended
        #[arg(long, value_name = "WHEN")]
        sign_in: Option<String>,

        /// Add this option to each entry whose credentials come from a credential_process, so that
        /// the program runs at most once in this time, such as 15m
        #[arg(long, value_name = "DURATION")]
        reuse_helper: Option<String>,

        #[command(flatten)]
        switch: SwitchArgs,
    },

    /// Switch converted entries back
    #[command(after_help = "\
Example:
  eks-token kubeconfig revert")]
    Revert(SwitchArgs),
}

#[derive(Args, Clone)]
#[command(next_help_heading = "File")]
pub struct EditArgs {
    /// The kubeconfig to edit [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    /// Print the change, and leave the kubeconfig as it is
    #[arg(long)]
    pub dry_run: bool,
}

// The file options of the commands that write an exec entry's `command`.
#[derive(Args, Clone)]
#[command(next_help_heading = "File")]
pub struct FileArgs {
    #[command(flatten)]
    pub edit: EditArgs,

    /// Write the program's full path, for clients that lack the shell's PATH
    #[arg(long)]
    pub absolute: bool,
}

#[derive(Args)]
pub struct AddArgs {
    /// The cluster to add
    #[arg(long, value_name = "NAME")]
    pub cluster_name: Option<String>,

    /// Add every cluster of each --profile in each --region
    #[arg(long)]
    pub all: bool,

    /// The context's name. It may hold {profile}, {cluster}, {region} and {account} [default: the cluster's ARN]
    #[arg(long, value_name = "NAME")]
    pub alias: Option<String>,

    #[command(flatten)]
    pub entry: EntryArgs,

    /// The AWS profile. With --all, repeat it for more
    #[arg(long, value_name = "NAME", help_heading = "Identity")]
    pub profile: Vec<String>,

    /// The AWS region, a comma list of regions, or all
    #[arg(long, value_name = "NAME", help_heading = "Identity")]
    pub region: Vec<String>,

    #[command(flatten)]
    pub role: RoleArgs,

    #[command(flatten)]
    pub cache: CacheArgs,

    #[command(flatten)]
    pub tunnel: TunnelChoiceArgs,

    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args, Clone, Default)]
pub struct EntryArgs {
    /// The context's default namespace
    #[arg(long, short, value_name = "NAME")]
    pub namespace: Option<String>,

    /// The proxy through which clients reach the cluster
    #[arg(long, value_name = "URL")]
    pub proxy_url: Option<String>,

    /// The name that clients expect in the API server's certificate
    #[arg(long, value_name = "HOST")]
    pub tls_server_name: Option<String>,
}

#[derive(Args)]
pub struct SyncArgs {
    /// Remove the contexts of clusters that EKS says no longer exist
    #[arg(long)]
    pub prune: bool,

    /// Sync only this context
    #[arg(long, value_name = "NAME", value_parser = context_name)]
    pub context: Option<String>,

    #[command(flatten)]
    pub tunnel: TunnelChoiceArgs,

    #[command(flatten)]
    pub edit: EditArgs,
}

#[derive(Args)]
pub struct SwitchArgs {
    /// Switch only this context's user
    #[arg(long, value_name = "NAME", value_parser = context_name)]
    pub context: Option<String>,

    #[command(flatten)]
    pub file: FileArgs,
}

#[derive(Args)]
pub struct UpdateArgs {
    /// The cluster to add
    #[arg(long)]
    pub name: String,

    /// The role that the entry assumes
    #[arg(long, value_name = "ARN")]
    pub role_arn: Option<String>,

    /// A role for looking the cluster up, which the entry does not get
    #[arg(long, value_name = "ARN")]
    pub assume_role_arn: Option<String>,

    /// The proxy through which clients reach the cluster
    #[arg(long, value_name = "URL")]
    pub proxy_url: Option<String>,

    /// The context's name [default: the user's name]
    #[arg(long, value_name = "NAME")]
    pub alias: Option<String>,

    /// The user's name [default: the cluster's ARN]
    #[arg(long, value_name = "NAME")]
    pub user_alias: Option<String>,

    /// The AWS profile
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,

    /// The AWS region
    #[arg(long, value_name = "NAME")]
    pub region: Option<String>,

    /// PEM certificates to trust beside the system's [env: AWS_CA_BUNDLE]
    #[arg(long, value_name = "FILE")]
    pub ca_bundle: Option<String>,

    /// Send the call to EKS here
    #[arg(long, value_name = "URL")]
    pub endpoint_url: Option<String>,

    #[arg(long = "output", alias = "query", hide = true)]
    ignored_output: Vec<String>,

    #[command(flatten)]
    pub globals: AwsGlobalArgs,

    #[command(flatten)]
    pub file: FileArgs,
}

impl EditArgs {
    /// Returns ` --kubeconfig FILE` for a suggested command, or nothing if that was not given.
    pub fn file_option(&self) -> String {
        let option =
            |file: &PathBuf| format!(" --kubeconfig {}", shell::quote(&file.to_string_lossy()));
        self.kubeconfig.as_ref().map(option).unwrap_or_default()
    }
}

impl EntryArgs {
    pub fn into_settings(self) -> Result<EntrySettings> {
        let Self { namespace, proxy_url, tls_server_name } = self;
        EntrySettings { namespace, proxy_url, tls_server_name }.checked()
    }
}

impl SyncArgs {
    pub fn to_request(&self) -> Result<SyncRequest> {
        let tunnel = self.tunnel.to_choice(false)?;
        if tunnel != TunnelChoice::Keep && self.context.is_none() {
            return Err(Error::usage("the options for a tunnel need --context")
                .remedy("Name a context of the cluster. Its other contexts follow."));
        }
        Ok(SyncRequest { context: self.context.clone(), prune: self.prune, tunnel })
    }
}

impl UpdateArgs {
    /// Returns two sets of identity options: first those to write into the exec entry, and then
    /// those with which to look the cluster up in EKS.
    pub fn identities(&self) -> Result<(Options, Options)> {
        let options_with_role = |role: Option<String>| {
            let options = OptionArgs {
                role_arns: role.into_iter().collect(),
                ca_bundle: self.ca_bundle.clone(),
                endpoint_url: self.endpoint_url.clone(),
                ..OptionArgs::default()
            };
            let (profile, region) = (self.profile.clone(), self.region.clone());
            RoleArgs { options, mfa_code: None }.into_options(profile, region, Service::Eks)
        };
        let entry = options_with_role(self.role_arn.clone())?;
        let lookup =
            options_with_role(reject_empty("--assume-role-arn", self.assume_role_arn.clone())?)?;
        let session_name = lookup.role_arns.first().map(|_| "EKSDescribeClusterSession".into());
        Ok((entry, Options { session_name, ..lookup }))
    }
}
