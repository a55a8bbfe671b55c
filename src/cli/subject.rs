//! The arguments of the commands that act on an identity: `login`, `status`, `logout`, `whoami` and
//! `doctor`.

use std::path::PathBuf;

use clap::{Arg, Args};

use super::{Format, context_name};
use crate::auth::arguments::{CacheArgs, IdentityArgs};
use crate::subject::IdentitySelector;

// Selects an identity, either by identity options or by a kubeconfig context.
#[derive(Args)]
pub struct SubjectArgs {
    /// Take the identity from this kubeconfig context
    #[arg(long, value_name = "NAME", value_parser = context_name)]
    pub context: Option<String>,

    /// The kubeconfig to read [default: KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,

    #[command(flatten)]
    pub identity: IdentityArgs,

    #[command(flatten)]
    pub cache: CacheArgs,
}

impl From<SubjectArgs> for IdentitySelector {
    fn from(SubjectArgs { context, kubeconfig, identity, cache }: SubjectArgs) -> Self {
        Self { context, kubeconfig, identity, cache }
    }
}

#[derive(Args)]
#[command(mut_args = hide_all_but("use_device_code no_browser if_needed mfa_code"))]
pub struct LoginArgs {
    /// Sign in with a code on another device [default with no display]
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
#[command(mut_args = hide_all_but("short output sso_account_id sso_role_name keyring"))]
pub struct StatusArgs {
    /// Print one line for a shell prompt: the role, the account and the time left
    #[arg(long, conflicts_with = "output")]
    pub short: bool,

    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
#[command(mut_args = hide_all_but("all ca_bundle"))]
pub struct LogoutArgs {
    /// Sign out of everything, as with no option
    #[arg(long)]
    pub all: bool,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
#[command(mut_args = hide_all_but("output region sso_account_id sso_role_name"))]
pub struct WhoamiArgs {
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub output: Format,

    #[command(flatten)]
    pub subject: SubjectArgs,
}

#[derive(Args)]
#[command(mut_args = hide_all_but("cluster_name all output region"))]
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

/// Returns a function that hides an argument from the help unless it is one of the main options
/// that select an identity, or its id is in the space-separated list `also_shown`. The hidden
/// options are still accepted, so that the arguments of `get` can be pasted.
fn hide_all_but(also_shown: &'static str) -> impl Fn(Arg) -> Arg {
    const SHOWN: &str = "context kubeconfig profile sso_session sso_start_url sso_region role_arns \
                          mfa_serial web_identity cache_dir";
    move |arg| {
        let is_shown = SHOWN.split(' ').chain(also_shown.split(' ')).any(|id| arg.get_id() == id);
        arg.hide(!is_shown)
    }
}
