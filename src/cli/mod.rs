//! The command line, and the two borrowed dialects that map onto `get`.

mod cluster;
mod get;
mod identity;
mod kubeconfig;
mod parse;
mod setup;
mod words;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

pub use crate::plan::given;
pub use cluster::{cluster_name, eks_name};
use get::{AuthenticatorArgs, AwsCliArgs, GetArgs};
pub use get::{Get, Output};
use identity::FolderArgs;
pub use identity::{CacheArgs, IdentityArgs, RoleArgs};
pub use kubeconfig::{AddArgs, EntryArgs, KubeconfigCommand, SwitchArgs, SyncArgs, UpdateArgs};
pub use parse::{parse, parse_get, usage_error};
pub use setup::SetupArgs;
pub use words::command_words;

/// Get bearer tokens for Amazon EKS, as a kubectl credential plugin
#[derive(Parser)]
#[command(
    name = "eks-token",
    bin_name = "eks-token",
    version,
    args_override_self = true,
    after_help = "\
Example:
  eks-token get --cluster-name prod --region eu-west-1

Exit codes:
  0 success, 1 other, 2 usage, 3 configuration or no credentials,
  4 needs a login or an MFA code, 5 refused by AWS, 6 network"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Show each decision and its timing on stderr [env: EKS_TOKEN_LOG=FILE writes them to a file]
    #[arg(long, global = true, display_order = 100)]
    pub verbose: bool,
}

// Deferred, so that a `get` does not pay for building the other commands' options.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Sign in to IAM Identity Center, find every cluster, and add a context for each
    #[command(after_help = "\
Examples:
  eks-token setup https://acme.awsapps.com/start --sso-region eu-west-1
  eks-token setup --account Shop --role-name Admin --alias '{account_name}/{cluster}'")]
    Setup(SetupArgs),

    /// Print a token for a cluster
    #[command(after_help = "\
Examples:
  eks-token get --cluster-name prod --region eu-west-1
  eks-token get --cluster-name prod --role-arn arn:aws:iam::111122223333:role/deploy --output token")]
    Get(GetArgs),

    /// The AWS CLI's eks commands, with its arguments
    #[command(
        subcommand,
        after_help = "\
Example:
  eks-token --region eu-west-1 eks get-token --cluster-name prod"
    )]
    Eks(EksCommand),

    /// Print a token, with the arguments of aws-iam-authenticator
    #[command(after_help = "\
Example:
  eks-token token -i prod -r arn:aws:iam::111122223333:role/deploy")]
    Token(AuthenticatorArgs),

    /// Sign in, or enter an MFA code
    #[command(after_help = "\
Examples:
  eks-token login
  eks-token login --profile dev --if-needed
  eks-token login --sso-session acme
  eks-token login --context prod --use-device-code")]
    Login(LoginArgs),

    /// Show who you are signed in as, and for how long
    #[command(after_help = "\
It makes no network call, so it suits a shell prompt. With no option, it is about the current context.
It exits with 4 if you need to sign in or enter an MFA code.

Examples:
  eks-token status
  eks-token status --profile dev --output json")]
    Status(StatusArgs),

    /// Sign out, and remove the cached sessions and tokens
    #[command(after_help = "\
Examples:
  eks-token logout
  eks-token logout --all")]
    Logout(LogoutArgs),

    /// Show which identity is used, and the ARN that a cluster must map
    #[command(after_help = "\
Examples:
  eks-token whoami --profile dev
  eks-token whoami --context prod")]
    Whoami(WhoamiArgs),

    /// Check a token as a cluster would
    #[command(after_help = "\
Example:
  eks-token get --cluster-name prod --output token | eks-token verify -i prod")]
    Verify(VerifyArgs),

    /// Find out why a context, or an identity given by options, cannot use its cluster
    #[command(after_help = "\
Examples:
  eks-token doctor
  eks-token doctor --all
  eks-token doctor --context prod --verbose
  eks-token doctor --cluster-name prod --role-arn arn:aws:iam::111122223333:role/deploy")]
    Doctor(DoctorArgs),

    /// Add clusters to a kubeconfig, keep them up to date, or switch its entries to eks-token and back
    #[command(
        subcommand,
        after_help = "\
Examples:
  eks-token kubeconfig add --cluster-name prod --profile dev
  eks-token kubeconfig convert"
    )]
    Kubeconfig(KubeconfigCommand),

    /// Show or remove cached tokens and sessions
    #[command(
        subcommand,
        after_help = "\
Example:
  eks-token cache list"
    )]
    Cache(CacheCommand),

    /// Print a shell's completion script
    #[command(after_help = "\
Example:
  eval \"$(eks-token completions bash)\"")]
    Completions(CompletionsArgs),

    /// Print the man page
    #[command(after_help = "\
Example:
  eks-token man | man -l -")]
    Man,
}

#[derive(Subcommand)]
#[command(defer = true)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one value")]
pub enum EksCommand {
    /// Print a token, with the arguments of `aws eks get-token`
    #[command(
        version,
        infer_long_args = true,
        after_help = "\
Example:
  eks-token --region eu-west-1 eks get-token --cluster-name prod --output json"
    )]
    GetToken(AwsCliArgs),

    /// Add a cluster to a kubeconfig, with the arguments of `aws eks update-kubeconfig`
    #[command(
        infer_long_args = true,
        after_help = "\
Example:
  eks-token eks update-kubeconfig --name prod --region eu-west-1"
    )]
    UpdateKubeconfig(UpdateArgs),
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// List tokens and sessions, without their secrets
    #[command(after_help = "\
Example:
  eks-token cache list")]
    List(FolderArgs),

    /// Remove all of eks-token's entries, and nothing else in the folder
    #[command(after_help = "\
Example:
  eks-token cache clear")]
    Clear(FolderArgs),
}

// An identity, given by options or by a kubeconfig's entry.
#[derive(Args, Default)]
pub struct SubjectArgs {
    /// Take the identity from this kubeconfig context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,

    /// The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    #[command(flatten)]
    pub identity: IdentityArgs,

    #[command(flatten)]
    pub cache: CacheArgs,
}

#[derive(Args)]
pub struct LoginArgs {
    /// Sign in by confirming a code on any device, as a remote shell must
    #[arg(long)]
    pub use_device_code: bool,

    /// Print the sign-in address, and do not open it
    #[arg(long)]
    pub no_browser: bool,

    /// Do nothing if you are still signed in
    #[arg(long)]
    pub if_needed: bool,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
pub struct StatusArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
pub struct LogoutArgs {
    /// Sign out of everything, and empty the cache
    #[arg(long)]
    pub all: bool,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
pub struct WhoamiArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
pub struct DoctorArgs {
    /// Check this cluster with the identity options, in place of a context
    #[arg(long, short = 'i', visible_alias = "cluster-id", value_name = "NAME", conflicts_with_all = ["context", "kubeconfig"])]
    pub cluster_name: Option<String>,

    /// Check every context that is for EKS
    #[arg(long, conflicts_with_all = ["context", "cluster_name"])]
    pub all: bool,

    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
pub struct CompletionsArgs {
    /// The shell to print the script for
    #[arg(required_unless_present = "names")]
    pub shell: Option<Shell>,

    /// Print the names that the scripts offer, one on each line
    #[arg(long, value_name = "KIND", conflicts_with = "shell")]
    pub names: Option<Names>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Names {
    Profile,
    Context,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// The cluster that the token should be for
    #[arg(long, short = 'i', visible_alias = "cluster-name", value_name = "CLUSTER")]
    pub cluster_id: String,

    /// The token, or any output of `get` [default: read from stdin]
    #[arg(long, short)]
    pub token: Option<String>,

    /// Check only its form and age. Its signature and cluster take a call to STS
    #[arg(long)]
    pub offline: bool,

    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_definitions_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
