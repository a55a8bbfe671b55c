//! The clap definitions of the command line, including the commands that accept the arguments of
//! the AWS CLI and aws-iam-authenticator. Doc comments on clap's fields and variants are the help
//! text.

mod kubeconfig;
mod parse;
mod setup;
mod subject;
mod tunnel;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::auth::arguments::{AuthenticatorArgs, AwsCliArgs, FolderArgs, GetArgs};

pub use kubeconfig::{AddArgs, KubeconfigCommand, SwitchArgs, SyncArgs, UpdateArgs};
pub use parse::parse;
pub use setup::SetupArgs;
pub use subject::{DoctorArgs, LoginArgs, LogoutArgs, StatusArgs, WhoamiArgs};
pub use tunnel::{TunnelChoiceArgs, TunnelCommand, TunnelStartArgs, TunnelStopArgs};

/// Sign kubectl, Helm and Terraform in to Amazon EKS
#[derive(Parser)]
#[command(
    name = "eks-token",
    bin_name = "eks-token",
    version,
    args_override_self = true,
    after_help = "\
More commands: tunnel, cache, verify, completions, man, eks get-token, token

Example: eks-token setup https://acme.awsapps.com/start --sso-region eu-west-1
Or switch a kubeconfig from the AWS CLI with: eks-token kubeconfig convert"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Explain each step on stderr
    #[arg(long, global = true, display_order = 100)]
    pub verbose: bool,
}

// The commands are listed in the order in which a user typically needs them. The hidden ones are
// named at the end of the top-level help. `defer` builds a command's options only when it is used,
// so that `get` does not pay for the others.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Sign in to IAM Identity Center, and add all your clusters
    #[command(after_help = "\
Examples:
  eks-token setup https://acme.awsapps.com/start --sso-region eu-west-1
  eks-token setup --from acme.yaml
  eks-token setup --account 'acme-*,!acme-audit' --role-name Developer --write-profiles
  eks-token setup --prune")]
    Setup(SetupArgs),

    /// Sign in, or enter an MFA code
    #[command(after_help = "\
The other identity options of `eks-token get --help` work here too.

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

The other identity options of `eks-token get --help` work here too.

Examples:
  eks-token status
  eks-token status --profile dev --output json")]
    Status(StatusArgs),

    /// Find out why kubectl cannot use a cluster
    #[command(after_help = "\
The other identity options of `eks-token get --help` work here too.

Examples:
  eks-token doctor
  eks-token doctor --all
  eks-token doctor --context prod --verbose
  eks-token doctor --cluster-name prod --role-arn arn:aws:iam::111122223333:role/deploy")]
    Doctor(DoctorArgs),

    /// Sign out, and remove the cached sessions and tokens
    #[command(after_help = "\
With no option, it ends every sign-in on this machine, as `aws sso logout` does.

The other identity options of `eks-token get --help` work here too.

Examples:
  eks-token logout
  eks-token logout --profile dev
  eks-token logout --context prod")]
    Logout(LogoutArgs),

    /// Add or update clusters, or switch them from the AWS CLI
    #[command(
        subcommand,
        after_help = "\
Examples:
  eks-token kubeconfig add --cluster-name prod --profile dev
  eks-token kubeconfig convert"
    )]
    Kubeconfig(KubeconfigCommand),

    /// Ask AWS who you are, and show the ARN to grant access to
    #[command(after_help = "\
With no option, it is about the current context.

The other identity options of `eks-token get --help` work here too.

Examples:
  eks-token whoami
  eks-token whoami --profile dev
  eks-token whoami --context prod")]
    Whoami(WhoamiArgs),

    /// Print a token for a cluster. This is what kubectl runs
    #[command(
        after_help = "\
Examples:
  eks-token get --cluster-name prod --region eu-west-1
  eks-token get --cluster-name prod --profile dev --output token",
        after_long_help = "\
Exit codes:
  0 success, 1 other, 2 usage, 3 configuration or no credentials,
  4 needs a sign-in or an MFA code, 5 refused by AWS, 6 network

Examples:
  eks-token get --cluster-name prod --region eu-west-1
  eks-token get --cluster-name prod --role-arn arn:aws:iam::111122223333:role/deploy --output token"
    )]
    Get(GetArgs),

    /// Start, show or stop the tunnels to private clusters
    #[command(
        hide = true,
        subcommand,
        after_help = "\
To give a cluster a tunnel, pass --tunnel ssh:DESTINATION or --tunnel ssm:INSTANCE_ID
to `eks-token kubeconfig add`. It then opens whenever the cluster is used.

Examples:
  eks-token tunnel start --context prod
  eks-token tunnel list
  eks-token tunnel stop --context prod"
    )]
    Tunnel(TunnelCommand),

    /// Show or remove cached tokens and sessions
    #[command(
        hide = true,
        subcommand,
        after_help = "\
Example:
  eks-token cache list"
    )]
    Cache(CacheCommand),

    /// Check a token as a cluster would
    #[command(
        hide = true,
        after_help = "\
Example:
  eks-token get --cluster-name prod --output token | eks-token verify -i prod"
    )]
    Verify(VerifyArgs),

    /// Print a shell's completion script
    #[command(
        hide = true,
        after_help = "\
Example:
  eval \"$(eks-token completions bash)\""
    )]
    Completions(CompletionsArgs),

    /// Print the man page
    #[command(
        hide = true,
        after_help = "\
Example:
  eks-token man | man -l -"
    )]
    Man,

    /// Stand in for `aws eks get-token` and `aws eks update-kubeconfig`
    #[command(
        hide = true,
        subcommand,
        after_help = "\
Example:
  eks-token --region eu-west-1 eks get-token --cluster-name prod"
    )]
    Eks(EksCommand),

    /// Print a token, with the arguments of aws-iam-authenticator
    #[command(
        hide = true,
        after_help = "\
Example:
  eks-token token -i prod -r arn:aws:iam::111122223333:role/deploy"
    )]
    Token(AuthenticatorArgs),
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

    // The background process that `get` starts after a 401. `parse` recognises it without clap.
    #[command(skip)]
    CheckSession,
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

    /// Do not call AWS, and so check only its form and age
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

/// Parses the value of `--context`. An empty value is an error, because treating it as absent would
/// silently select the current context.
fn context_name(value: &str) -> Result<String, &'static str> {
    match value.trim() {
        "" => Err("it is empty, and an unset shell variable is the usual cause"),
        _ => Ok(value.into()),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_definitions_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
