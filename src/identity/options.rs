//! The identity options. Each is declared once, below, and that gives its flag, its help, the
//! trimming of its value, and the arguments that we write for it into a kubeconfig.

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::issuer::WebIdentityOption;
use crate::error::{Error, Result};
use crate::system::text;

const ROLES: &str = "Assuming a role";
const MFA: &str = "MFA";
const IDENTITY_CENTER: &str = "IAM Identity Center";
const WEB_IDENTITY: &str = "OIDC tokens";
const NETWORK: &str = "Network";

macro_rules! options {
    ($($(#[$($attribute:tt)*])* $flag:literal $field:ident: $type:ty,)*) => {
        #[derive(Args, Clone, Debug, Default, PartialEq, Eq)]
        pub struct Options {
            // Some commands take several profiles or regions, so each declares these two flags.
            #[arg(skip)]
            pub profile: Option<String>,
            #[arg(skip)]
            pub region: Option<String>,
            // The region to use when nothing else names one.
            #[arg(skip)]
            pub server_region: Option<String>,
            // What `--endpoint-url` means to a command that is about EKS.
            #[arg(skip)]
            pub eks_endpoint_url: Option<String>,
            // aws-iam-authenticator's SDK has second names for the access key's variables.
            #[arg(skip)]
            pub reads_go_variables: bool,
            $($(#[$($attribute)*])* #[arg(long = $flag)] pub $field: $type,)*
        }

        impl Options {
            fn values(&self) -> Vec<(&'static str, &dyn Value)> {
                vec![("profile", &self.profile), ("region", &self.region), $(($flag, &self.$field)),*]
            }

            fn tidy(&mut self) {
                self.profile.tidy();
                self.region.tidy();
                $(self.$field.tidy();)*
            }
        }
    };
}

// Kubeconfig users are named by a digest of their arguments, so do not reorder these.
options! {
    /// Use this [sso-session] of your AWS config file
    #[arg(value_name = "NAME", help_heading = IDENTITY_CENTER)]
    "sso-session" sso_session: Option<String>,

    /// Sign in at this AWS access portal, with no config file
    #[arg(value_name = "URL", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-start-url" sso_start_url: Option<String>,

    /// The region of that portal
    #[arg(value_name = "REGION", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-region" sso_region: Option<String>,

    /// The account of the role to use. Like --profile, this overrides access keys in the environment
    #[arg(value_name = "ID", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-account-id" sso_account_id: Option<String>,

    /// The name of the role to use in that account
    #[arg(value_name = "NAME", help_heading = IDENTITY_CENTER, hide_short_help = true)]
    "sso-role-name" sso_role_name: Option<String>,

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
    "web-identity" web_identity: Option<String>,

    /// The audience to ask the token's issuer for [default: sts.amazonaws.com]
    #[arg(value_name = "AUDIENCE", help_heading = WEB_IDENTITY, hide_short_help = true)]
    "audience" audience: Option<String>,

    /// Assume this role. Repeat the option for a chain
    #[arg(short = 'r', alias = "role", value_name = "ARN", help_heading = ROLES)]
    "role-arn" role_arns: Vec<String>,

    /// The session name for each --role-arn [default: EKSGetTokenAuth]
    #[arg(short = 's', value_name = "NAME", help_heading = ROLES, hide_short_help = true)]
    "session-name" session_name: Option<String>,

    /// The external id for the last role
    #[arg(short = 'e', value_name = "ID", help_heading = ROLES, hide_short_help = true)]
    "external-id" external_id: Option<String>,

    /// How long the last role's session lasts, from 900 to 43200
    #[arg(value_name = "SECONDS", help_heading = ROLES, hide_short_help = true)]
    "duration" duration: Option<String>,

    /// The source identity for the last role
    #[arg(value_name = "NAME", help_heading = ROLES, hide_short_help = true)]
    "source-identity" source_identity: Option<String>,

    /// A session tag for the last role. Repeat the option for more
    #[arg(value_name = "KEY=VALUE", help_heading = ROLES, hide_short_help = true)]
    "tag" tags: Vec<String>,

    /// A --tag that passes on to roles assumed later. Repeat the option for more
    #[arg(value_name = "KEY", help_heading = ROLES, hide_short_help = true)]
    "transitive-tag" transitive_tags: Vec<String>,

    /// The MFA device for the first role
    #[arg(value_name = "ARN", help_heading = MFA, hide_short_help = true)]
    "mfa-serial" mfa_serial: Option<String>,

    /// A command that prints the MFA code. It runs without a shell [profile: mfa_process]
    #[arg(value_name = "COMMAND", help_heading = MFA, hide_short_help = true)]
    "mfa-command" mfa_command: Option<String>,

    /// Ask for one code in this time, such as 12h
    ///
    /// It takes 15m to 36h. The profile key is mfa_session.
    #[arg(value_name = "DURATION", help_heading = MFA)]
    "mfa-session" mfa_session: Option<String>,

    /// PEM certificates to trust beside the usual ones [env: AWS_CA_BUNDLE]
    #[arg(value_name = "FILE", help_heading = NETWORK, hide_short_help = true)]
    "ca-bundle" ca_bundle: Option<String>,

    /// Send this command's own calls here. Tokens still name the public STS host
    #[arg(value_name = "URL", help_heading = NETWORK, hide_short_help = true)]
    "endpoint-url" endpoint_url: Option<String>,

    /// Give each --role-arn the name of the session that assumes it
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = ROLES, hide_short_help = true)]
    "forward-session-name" forward_session_name: Option<bool>,

    /// When your sign-in has ended: ask, auto or never
    ///
    /// With ask, it asks at the terminal before it opens your browser. With auto, it opens the
    /// browser at once, which suits k9s, Lens and IDEs. With never, it fails with exit code 4. The
    /// default is ask when kubectl is run at a terminal, and never otherwise. [env: EKS_TOKEN_SIGN_IN]
    #[arg(value_name = "WHEN", help_heading = IDENTITY_CENTER)]
    "sign-in" sign_in: Option<String>,

    /// Run a slow credential_process or command: only once in this time, such as 15m
    ///
    /// Without this option it runs on every call, because it may give another identity at any time.
    /// With it, you trust it to give the same one for as long as its command line, the working folder
    /// and the AWS_ variables stay the same. The profile key is reuse_helper.
    #[arg(value_name = "DURATION", help_heading = "Cache", hide_short_help = true)]
    "reuse-helper" reuse_helper: Option<String>,
}

impl Options {
    /// Trims the values, and refuses those that are wrong whatever the files and variables say.
    pub fn checked(mut self) -> Result<Self> {
        let is_empty = |value: &dyn Value| value.texts().iter().any(|it| text::trim(it).is_empty());
        let values = self.values();
        let empty =
            values.iter().find(|(flag, value)| chooses_an_identity(flag) && is_empty(*value));
        if let Some((flag, _)) = empty {
            return Err(empty_option(flag));
        }
        self.tidy();
        self.web_identity()?;
        self.sign_in.as_deref().map(SignInMode::from_flag).transpose()?;
        if let Some(seconds) = self.duration.as_ref().filter(|text| text.parse::<u32>().is_err()) {
            let problem = format!("--duration is {seconds:?}, which is not a whole number");
            return Err(Error::usage(problem).remedy("Use 900 to 43200 seconds."));
        }
        if self.forward_session_name.is_some() && self.session_name.is_some() {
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
        Ok(self)
    }

    /// The arguments of `get` that give this identity.
    pub fn to_arguments(&self) -> Vec<String> {
        self.values().into_iter().flat_map(|(flag, value)| value.arguments(flag)).collect()
    }

    pub fn web_identity(&self) -> Result<Option<WebIdentityOption>> {
        self.web_identity.as_deref().map(str::parse).transpose()
    }

    /// Whether they give a whole identity by themselves, so that no profile is meant.
    pub fn need_no_profile(&self) -> bool {
        self.profile.is_none() && (self.web_identity.is_some() || self.names_identity_center())
    }

    pub fn names_identity_center(&self) -> bool {
        let Self { sso_session, sso_start_url, sso_region, sso_account_id, sso_role_name, .. } =
            self;
        [sso_session, sso_start_url, sso_region, sso_account_id, sso_role_name]
            .iter()
            .any(|value| value.is_some())
    }
}

/// Whether taking an empty value of this option as absent would make the caller someone else.
fn chooses_an_identity(flag: &str) -> bool {
    matches!(flag, "profile" | "role-arn" | "web-identity") || flag.starts_with("sso-")
}

/// The value of an option that chooses an identity, which is refused if it is empty.
pub fn not_empty(flag: &str, value: Option<String>) -> Result<Option<String>> {
    value.map(|value| given(Some(value)).ok_or_else(|| empty_option(flag))).transpose()
}

fn empty_option(flag: &str) -> Error {
    Error::usage(format!("--{flag} is empty")).remedy(
        "An unset shell variable is the usual cause. If you mean none, leave the option out.",
    )
}

/// Terraform and CI templates pass an empty value where they mean none.
pub fn given(value: Option<String>) -> Option<String> {
    value.map(|value| text::trim(&value).to_owned()).filter(|value| !value.is_empty())
}

/// The type of an option's field.
trait Value {
    fn texts(&self) -> &[String];
    fn tidy(&mut self);
    fn arguments(&self, flag: &str) -> Vec<String>;
}

impl Value for Option<String> {
    fn texts(&self) -> &[String] {
        self.as_slice()
    }

    fn tidy(&mut self) {
        *self = given(self.take());
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        match self {
            // Apart, a value that begins with a dash would be read as a flag.
            Some(value) if value.starts_with('-') => vec![format!("--{flag}={value}")],
            Some(value) => vec![format!("--{flag}"), value.clone()],
            None => Vec::new(),
        }
    }
}

impl Value for Vec<String> {
    fn texts(&self) -> &[String] {
        self
    }

    fn tidy(&mut self) {
        *self = self.drain(..).filter_map(|value| given(Some(value))).collect();
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        self.iter().flat_map(|value| Some(value.clone()).arguments(flag)).collect()
    }
}

impl Value for Option<bool> {
    fn texts(&self) -> &[String] {
        &[]
    }

    fn tidy(&mut self) {
        self.take_if(|is_on| !*is_on);
    }

    fn arguments(&self, flag: &str) -> Vec<String> {
        self.iter().map(|_| format!("--{flag}")).collect()
    }
}

/// What `get` does when an Identity Center sign-in has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SignInMode {
    Ask,
    Auto,
    Never,
}

impl SignInMode {
    pub const CHOICES: &str = "Use ask, auto or never.";

    pub fn parse(text: &str) -> Option<Self> {
        ValueEnum::from_str(text, true).ok()
    }

    pub fn from_flag(text: &str) -> Result<Self> {
        let unknown = || Error::usage(format!("--sign-in cannot be {text:.40?}"));
        Self::parse(text).ok_or_else(|| unknown().remedy(Self::CHOICES))
    }
}
