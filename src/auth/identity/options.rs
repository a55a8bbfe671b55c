//! The command-line options that select an identity. Each is declared once in the `options!` table,
//! which generates its flag, its help, its type, its validation, and the arguments that we write
//! for it into a kubeconfig.

use std::fmt;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::issuer::WebIdentityOption;
use super::setting::{Origin, Setting, Span};
use super::values::{self, EXTERNAL_ID, MFA_SERIAL, SESSION_NAME, SOURCE_IDENTITY, Tag};
use crate::error::{Error, Result};
use crate::system::{Env, text};

const ROLES: &str = "Assuming a role";
const MFA: &str = "MFA";
const IDENTITY_CENTER: &str = "IAM Identity Center";
const WEB_IDENTITY: &str = "OIDC tokens";
const NETWORK: &str = "Network";

macro_rules! options {
    ($($(#[$($attribute:tt)*])* $flag:literal $field:ident: $given:ty => $type:ty = $read:expr,)*) => {
        // The options as given on the command line, before validation. `--profile` and `--region`
        // are not here: some commands accept several of them, so each command declares its own.
        #[derive(Args, Clone, Default, PartialEq, Eq)]
        pub struct OptionArgs {
            $($(#[$($attribute)*])* #[arg(long = $flag)] pub $field: $given,)*
        }

        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Options {
            pub profile: Option<String>,
            pub region: Option<String>,
            /// The cluster's region, which is used if no option, variable or profile sets a region.
            pub server_region: Option<String>,
            /// The value of `--endpoint-url` in commands where it applies to EKS rather than to
            /// STS.
            pub eks_endpoint_url: Option<String>,
            /// Whether to also read `AWS_ACCESS_KEY` and `AWS_SECRET_KEY`, as the Go SDK in
            /// aws-iam-authenticator does.
            pub reads_go_variables: bool,
            $(pub $field: $type,)*
        }

        impl OptionArgs {
            /// Validates the options, as far as that is possible without reading files or
            /// variables.
            pub fn parse(self, profile: Option<String>, region: Option<String>) -> Result<Options> {
                Options {
                    profile: reject_empty("--profile", profile)?,
                    region: non_blank(region),
                    $($field: Field::read(self.$field, concat!("--", $flag), $read)?,)*
                    ..Options::default()
                }
                .check_consistency()
            }
        }

        impl Options {
            /// Returns the arguments that make `get` use these options.
            pub fn to_arguments(&self) -> Vec<String> {
                let named = [self.profile.arguments("profile"), self.region.arguments("region")];
                named.into_iter().chain([$(self.$field.arguments($flag)),*]).flatten().collect()
            }
        }
    };
}

// Kubeconfig users are named by a digest of their arguments, so do not reorder these.
options! {
    /// Use this [sso-session] of your AWS config file
    ///
    /// With --sso-start-url and --sso-region, it only names the sign-in, and needs no config file.
    #[arg(value_name = "NAME", help_heading = IDENTITY_CENTER)]
    "sso-session" sso_session: Option<String> => Option<String> = as_text,

    /// Sign in at this AWS access portal, with no config file
    #[arg(value_name = "URL", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-start-url" sso_start_url: Option<String> => Option<String> = |it| values::http_url(&it).map(|_| it.value),

    /// The region of that portal
    #[arg(value_name = "REGION", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-region" sso_region: Option<String> => Option<String> = |it| values::region_name(&it),

    /// The account of the role to use. Like --profile, this overrides access keys in the environment
    #[arg(value_name = "ID", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-account-id" sso_account_id: Option<String> => Option<String> = values::account_id,

    /// The name of the role to use in that account
    #[arg(value_name = "NAME", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-role-name" sso_role_name: Option<String> => Option<String> = as_text,

    /// Use an OIDC token to assume the first --role-arn
    ///
    /// SOURCE is one of these:
    ///   github                      GitHub Actions
    ///   azure-devops:CONNECTION_ID  Azure DevOps, with the ID of a service connection
    ///   gcp                         Compute Engine, GKE or Cloud Run
    ///   azure                       AKS Workload Identity
    ///   azure-msi                   an Azure managed identity
    ///   command:LINE                a program that prints the token, as on Buildkite and CircleCI
    ///   env:NAME                    a variable, as on GitLab, Bitbucket and HCP Terraform
    ///   file:PATH                   a file
    #[arg(value_name = "SOURCE", help_heading = WEB_IDENTITY, verbatim_doc_comment)]
    "web-identity" web_identity: Option<String> => Option<WebIdentityOption> = |it| it.value.parse(),

    /// The audience to ask the token's issuer for [default: sts.amazonaws.com]
    #[arg(value_name = "AUDIENCE", help_heading = WEB_IDENTITY, hide_short_help = true)]
    "audience" audience: Option<String> => Option<String> = as_text,

    /// Assume this role. Repeat the option for a chain
    #[arg(short = 'r', alias = "role", value_name = "ARN", help_heading = ROLES)]
    "role-arn" role_arns: Vec<String> => Vec<String> = values::role_arn,

    /// The session name for each --role-arn [default: EKSGetTokenAuth]
    ///
    /// With --web-identity, the default is AWS_ROLE_SESSION_NAME if that is set.
    #[arg(short = 's', value_name = "NAME", help_heading = ROLES, hide_short_help = true)]
    "session-name" session_name: Option<String> => Option<String> = |it| SESSION_NAME.check(it),

    /// The external id for the last role
    #[arg(short = 'e', value_name = "ID", help_heading = ROLES, hide_short_help = true)]
    "external-id" external_id: Option<String> => Option<String> = |it| EXTERNAL_ID.check(it),

    /// How long the last role's session lasts, from 900 to 43200
    ///
    /// AWS gives a role in a chain 3600 at most, so with an OIDC token, more goes to the first role.
    #[arg(value_name = "SECONDS", help_heading = ROLES, hide_short_help = true)]
    "duration" duration: Option<String> => Option<i32> = values::seconds,

    /// The source identity for the last role
    #[arg(value_name = "NAME", help_heading = ROLES, hide_short_help = true)]
    "source-identity" source_identity: Option<String> => Option<String> = |it| SOURCE_IDENTITY.check(it),

    /// A session tag for the last role. Repeat the option for more
    #[arg(value_name = "KEY=VALUE", help_heading = ROLES, hide_short_help = true)]
    "tag" tags: Vec<String> => Vec<Tag> = Tag::parse,

    /// A --tag that passes on to roles assumed later. Repeat the option for more
    #[arg(value_name = "KEY", help_heading = ROLES, hide_short_help = true)]
    "transitive-tag" transitive_tags: Vec<String> => Vec<String> = as_text,

    /// The MFA device for the first role
    #[arg(value_name = "ARN", help_heading = MFA, hide_short_help = true)]
    "mfa-serial" mfa_serial: Option<String> => Option<String> = |it| MFA_SERIAL.check(it),

    /// A command that prints the MFA code. It runs without a shell [profile: mfa_process]
    #[arg(value_name = "COMMAND", help_heading = MFA, hide_short_help = true)]
    "mfa-command" mfa_command: Option<String> => Option<String> = as_text,

    /// Ask for one code in this time, such as 12h
    ///
    /// It takes 15m to 36h. The profile key is mfa_session.
    #[arg(value_name = "DURATION", help_heading = MFA)]
    "mfa-session" mfa_session: Option<String> => Option<Span> = values::session_span,

    /// PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]
    #[arg(value_name = "FILE", help_heading = NETWORK, hide_short_help = true)]
    "ca-bundle" ca_bundle: Option<String> => Option<String> = as_text,

    /// Send this command's own calls here. Tokens still name the public STS host
    #[arg(value_name = "URL", help_heading = NETWORK, hide_short_help = true)]
    "endpoint-url" endpoint_url: Option<String> => Option<String> = as_text,

    /// Give each --role-arn the name of the session that assumes it
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = ROLES, hide_short_help = true)]
    "forward-session-name" forward_session_name: Option<bool> => bool = as_text,

    /// When your sign-in has ended: ask, auto or never
    ///
    /// With ask, it asks at the terminal before it opens your browser. With auto, it opens the
    /// browser at once, which suits k9s, Lens and IDEs. With never, it fails with exit code 4. The
    /// default is ask when kubectl is run at a terminal, and never otherwise. [env: EKS_TOKEN_SIGN_IN]
    #[arg(value_name = "WHEN", help_heading = IDENTITY_CENTER)]
    "sign-in" sign_in: Option<String> => Option<SignInMode> = SignInMode::parse,

    /// Run a slow credential_process or command: only once in this time, such as 15m
    ///
    /// Without this option it runs on every call, because it may give another identity at any time.
    /// With it, you trust it to give the same one for as long as its command line
    /// and the AWS_ variables stay the same. The profile key is reuse_helper.
    #[arg(value_name = "DURATION", help_heading = "Cache", hide_short_help = true)]
    "reuse-helper" reuse_helper: Option<String> => Option<Span> = values::reuse_span,

    /// Go on trying a role that AWS refuses for this long, such as 60s
    ///
    /// A role that has just been made, as by the same `terraform apply`, takes some seconds to work.
    /// It takes up to 10m. No other failure is waited out.
    #[arg(value_name = "DURATION", help_heading = ROLES, hide_short_help = true)]
    "wait-for-role" wait_for_role: Option<String> => Option<Span> = values::role_wait_span,
}

impl Options {
    /// Chooses what to do if the sign-in has ended: `--sign-in` wins, and then the environment. By
    /// default we ask only if the client says that it is interactive, because a script must never
    /// wait at a prompt.
    pub fn sign_in_mode(&self, env: &Env, is_interactive: bool) -> Result<SignInMode> {
        let usual = if is_interactive { SignInMode::Ask } else { SignInMode::Never };
        self.sign_in.map_or_else(|| Ok(SignInMode::of_variable(env)?.unwrap_or(usual)), Ok)
    }

    fn check_consistency(self) -> Result<Self> {
        if self.forward_session_name && self.session_name.is_some() {
            return Err(Error::usage("--session-name cannot be used with --forward-session-name")
                .remedy("Remove one of the two."));
        }
        if self.audience.is_some() && self.web_identity.is_none() {
            return Err(Error::usage("--audience would have no effect")
                .remedy("Remove it, or add --web-identity."));
        }
        if self.names_identity_center() && self.web_identity.is_some() {
            return Err(Error::usage("--web-identity cannot be used with the --sso options")
                .remedy("Remove one or the other."));
        }
        Tag::check_all(&self.tags, &self.transitive_tags)?;
        Ok(self)
    }

    /// Whether the options specify a whole identity by themselves, so that no profile is needed.
    pub fn specifies_whole_identity(&self) -> bool {
        self.profile.is_none() && (self.web_identity.is_some() || self.names_identity_center())
    }

    /// Whether any `--sso-*` option is set.
    pub fn names_identity_center(&self) -> bool {
        let Self { sso_session, sso_start_url, sso_region, sso_account_id, sso_role_name, .. } =
            self;
        [sso_session, sso_start_url, sso_region, sso_account_id, sso_role_name]
            .iter()
            .any(|value| value.is_some())
    }
}

/// Trims an option's value, and treats an empty one as absent. Terraform and CI templates pass an
/// empty value where they mean none.
pub fn non_blank(value: Option<String>) -> Option<String> {
    value.map(|value| text::trim(&value).to_owned()).filter(|value| !value.is_empty())
}

/// Like [`given`], but an empty value is an error. Use it for options that select an identity,
/// where ignoring an empty value would silently select a different one.
pub fn reject_empty(flag: &str, value: Option<String>) -> Result<Option<String>> {
    let empty = || {
        Error::usage(format!("{flag} is empty")).remedy(
            "An unset shell variable is the usual cause. If you mean none, leave the option out.",
        )
    };
    value.map(|value| non_blank(Some(value)).ok_or_else(empty)).transpose()
}

fn as_text(setting: Setting<'_>) -> Result<String> {
    Ok(setting.value)
}

type Reader<T> = fn(Setting<'static>) -> Result<T>;

/// Converts a field of [`Options`] from and to command-line arguments. It is implemented for
/// options that are given once (`Option`), repeatedly (`Vec`) or as a switch (`bool`).
trait Field: Sized {
    type Given;
    type Item;

    fn read(given: Self::Given, flag: &'static str, read: Reader<Self::Item>) -> Result<Self>;
    fn arguments(&self, flag: &str) -> Vec<String>;
}

impl<T: fmt::Display> Field for Option<T> {
    type Given = Option<String>;
    type Item = T;

    fn read(value: Option<String>, flag: &'static str, read: Reader<T>) -> Result<Self> {
        let chooses_an_identity =
            matches!(flag, "--role-arn" | "--web-identity") || flag.starts_with("--sso-");
        let value = if chooses_an_identity { reject_empty(flag, value)? } else { non_blank(value) };
        value.map(|value| read(Setting { value, origin: Origin::Flag(flag) })).transpose()
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        match self.as_ref().map(T::to_string) {
            // As a separate argument, a value that begins with a dash would be read as a flag.
            Some(value) if value.starts_with('-') => vec![format!("--{flag}={value}")],
            Some(value) => vec![format!("--{flag}"), value],
            None => Vec::new(),
        }
    }
}

impl<T: fmt::Display> Field for Vec<T> {
    type Given = Vec<String>;
    type Item = T;

    fn read(values: Vec<String>, flag: &'static str, read: Reader<T>) -> Result<Self> {
        values
            .into_iter()
            .filter_map(|value| Option::read(Some(value), flag, read).transpose())
            .collect()
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        self.iter().flat_map(|value| Some(value).arguments(flag)).collect()
    }
}

impl Field for bool {
    type Given = Option<bool>;
    type Item = String;

    fn read(is_on: Option<bool>, _: &'static str, _: Reader<String>) -> Result<Self> {
        Ok(is_on == Some(true))
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        self.then(|| format!("--{flag}")).into_iter().collect()
    }
}

/// What `get` does when an Identity Center sign-in has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum SignInMode {
    Ask,
    Auto,
    Never,
}

impl SignInMode {
    fn parse(setting: Setting<'_>) -> Result<Self> {
        ValueEnum::from_str(&setting.value, true).map_err(|_| {
            setting
                .error(format_args!("cannot be {:.40?}", setting.value))
                .remedy("Use ask, auto or never.")
        })
    }

    pub fn of_variable(env: &Env) -> Result<Option<Self>> {
        Setting::variable(env, &["EKS_TOKEN_SIGN_IN"]).map(Self::parse).transpose()
    }
}

impl fmt::Display for SignInMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
