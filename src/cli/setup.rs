//! The arguments of `setup`.

use clap::Args;
use clap::builder::BoolishValueParser;

use super::kubeconfig::FileArgs;
use crate::auth::arguments::FolderArgs;
use crate::auth::identity::{non_blank, reject_empty};
use crate::clusters::entry_template::absolute;
use crate::clusters::setup::Choices;
use crate::error::Result;
use crate::system::Env;

/// The options that apply only when `setup` searches for clusters, and so conflict with `--print`
/// and `--remove`.
const SEARCH_OPTIONS: [&str; 7] =
    ["account", "role_name", "region", "alias", "current_context", "write_profiles", "prune"];

#[derive(Args, Clone)]
pub struct SetupArgs {
    /// The address of your AWS access portal [default: each portal and file of earlier runs, else the portal in your AWS config file]
    pub start_url: Option<String>,

    /// The region of IAM Identity Center, which need not be that of your clusters
    #[arg(long, value_name = "REGION")]
    pub sso_region: Option<String>,

    /// Use the portal and the sign-in of this [sso-session] in your AWS config file
    #[arg(long, value_name = "NAME")]
    pub sso_session: Option<String>,

    /// Take the choices from your team's YAML file. Options win over it. Several files add up
    #[arg(long, value_name = "FILE")]
    pub from: Vec<String>,

    /// Print the choices that were last applied, as a file for --from, and do nothing else
    #[arg(long, conflicts_with_all = SEARCH_OPTIONS, conflicts_with = "remove")]
    pub print: bool,

    /// Also remove the contexts and profiles that are gone or no longer asked for, and update their names
    #[arg(long)]
    pub prune: bool,

    /// Remove the contexts, profiles and choices that setup wrote, or only those of a start URL or --from
    #[arg(long, conflicts_with_all = SEARCH_OPTIONS)]
    pub remove: bool,

    /// Look only in these accounts. It takes commas, *, and a leading ! to leave one out
    #[arg(long, value_name = "ID_OR_NAME", help_heading = "Where to look")]
    pub account: Vec<String>,

    /// Use only these roles. It takes commas, *, and a leading ! to leave one out
    #[arg(long, value_name = "NAME", help_heading = "Where to look")]
    pub role_name: Vec<String>,

    /// Look only in this region. Repeat the option, or give a comma list, for more [default: all]
    #[arg(long, value_name = "NAME", help_heading = "Where to look")]
    pub region: Vec<String>,

    /// Name the contexts with {cluster}, {account}, {account_name}, {region} and {role} [default: {account_name}/{cluster}@{role}]
    #[arg(long, value_name = "TEMPLATE", help_heading = "Entries")]
    pub alias: Option<String>,

    /// Select this context, if there is no current one
    #[arg(long, value_name = "NAME", help_heading = "Entries")]
    pub current_context: Option<String>,

    /// Also keep a profile for each account and role in your AWS config file, for the AWS CLI and Terraform
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true, help_heading = "Entries")]
    pub write_profiles: Option<bool>,

    /// What the contexts do when your sign-in has ended: ask, auto or never. Use auto for k9s, Lens and IDEs
    #[arg(long, value_name = "WHEN", help_heading = "Entries")]
    pub sign_in: Option<String>,

    /// Have the contexts encrypt their cache with a key held in the OS keyring [env: EKS_TOKEN_KEYRING]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new(), hide_possible_values = true, help_heading = "Entries")]
    pub keyring: Option<bool>,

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

impl SetupArgs {
    /// Returns the absolute path of each team's file, with no repeats.
    pub fn files(&self, env: &Env) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for file in &self.from {
            let file = reject_empty("--from", Some(file.clone()))?
                .map(|it| absolute(env.expand_path(&it)));
            files.extend(file.filter(|file| !files.contains(file)));
        }
        Ok(files)
    }

    /// Converts the arguments to the choices that `setup` saves for its next run. Paths are made
    /// absolute, since that run may be in another directory.
    pub fn to_choices(&self, env: &Env) -> Result<Choices> {
        let args = self.clone();
        let list =
            |values: Vec<String>| values.into_iter().filter_map(|it| non_blank(Some(it))).collect();
        let path =
            |path: Option<String>| non_blank(path).map(|path| absolute(env.expand_path(&path)));
        // An empty setting is kept, because it turns off the one that an earlier run saved.
        let setting = |value: Option<String>, read: &dyn Fn(Option<String>) -> Option<String>| {
            value.map(|value| read(Some(value)).unwrap_or_default())
        };
        Ok(Choices {
            start_url: non_blank(args.start_url),
            sso_region: reject_empty("--sso-region", args.sso_region)?,
            region: list(args.region),
            account: list(args.account),
            role_name: list(args.role_name),
            alias: setting(args.alias, &non_blank),
            current_context: non_blank(args.current_context),
            write_profiles: args.write_profiles,
            from: None,
            sso_session: reject_empty("--sso-session", args.sso_session)?,
            sign_in: setting(args.sign_in, &non_blank),
            keyring: args.keyring,
            cache_dir: setting(args.folder.cache_dir, &path),
            ca_bundle: setting(args.ca_bundle, &path),
            kubeconfig: path(args.file.edit.kubeconfig.map(|it| it.to_string_lossy().into())),
            absolute: args.file.absolute,
        })
    }
}
