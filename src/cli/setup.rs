//! The command that goes from a start URL to a context for every cluster.

use clap::Args;

use super::identity::FolderArgs;
use super::kubeconfig::FileArgs;

#[derive(Args)]
pub struct SetupArgs {
    /// The address of your AWS access portal [default: that of the only [sso-session] in your AWS config file]
    pub start_url: Option<String>,

    /// The region of IAM Identity Center, which need not be that of your clusters
    #[arg(long, value_name = "REGION")]
    pub sso_region: Option<String>,

    /// Look only in this account. Repeat the option for more
    #[arg(long, value_name = "ID_OR_NAME", help_heading = "Where to look")]
    pub account: Vec<String>,

    /// Use only this role. Repeat the option for more
    #[arg(long, value_name = "NAME", help_heading = "Where to look")]
    pub role_name: Vec<String>,

    /// Look only in this region. Repeat the option, or give a comma list, for more [default: all]
    #[arg(long, value_name = "NAME", help_heading = "Where to look")]
    pub region: Vec<String>,

    /// Name the contexts with {cluster}, {account}, {account_name}, {region} and {role} [default: the shortest name that is unique]
    #[arg(long, value_name = "TEMPLATE", help_heading = "Entries")]
    pub alias: Option<String>,

    /// What the contexts do when your sign-in has ended: ask, auto or never. Use auto for k9s, Lens and IDEs
    #[arg(long, value_name = "WHEN", help_heading = "Entries")]
    pub sign_in: Option<String>,

    /// Have the contexts encrypt their cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]
    #[arg(long, help_heading = "Entries")]
    pub keyring: bool,

    #[command(flatten, next_help_heading = "Entries")]
    pub folder: FolderArgs,

    /// Sign in by confirming a code on any device, as a remote shell must
    #[arg(long, help_heading = "Signing in")]
    pub use_device_code: bool,

    /// Print the sign-in address, and do not open it
    #[arg(long, help_heading = "Signing in")]
    pub no_browser: bool,

    /// PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]
    #[arg(long, value_name = "FILE", help_heading = "Signing in")]
    pub ca_bundle: Option<String>,

    #[command(flatten)]
    pub file: FileArgs,
}
