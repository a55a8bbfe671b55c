//! Every way of being signed in, set up alike, so that one rule can be checked against all.

use harness::time::HOUR;
use harness::{
    ACCOUNT, AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, AZURE_ISSUER, CLUSTER_ISSUER,
    GITHUB_ISSUER, GOOGLE_ISSUER, Role, SSO_REGION, START_URL, Sandbox, Service, sso_config,
};

use crate::support::user;

pub const STS_AUDIENCE: &str = "sts.amazonaws.com";
pub const AZURE_AUDIENCE: &str = "api://eks-access";
pub const CONNECTION: &str = "5e7a11ce-0000-4000-8000-000000000001";
pub const WORKLOAD: &str = "arn:aws:iam::111122223333:role/workload";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    EnvironmentKeys,
    ProfileKeys,
    #[cfg(unix)]
    Helper,
    IdentityCenter,
    LegacyIdentityCenter,
    /// As `setup` writes it, with an older sign-in of someone else's for the same portal beside it.
    PortalOptions,
    ConsoleLogin,
    Irsa,
    ProfileWebIdentity,
    TokenFile,
    TokenVariable,
    GitHub,
    Azure,
    AzureMsi,
    AzureDevOps,
    Google,
    #[cfg(unix)]
    TokenCommand,
    PodIdentity,
    Instance,
}

pub struct SignedIn {
    /// The options that make `get` use it.
    pub options: String,
    /// What the fake will report as the caller's origin.
    pub origin: String,
}

impl Source {
    pub const ALL: &[Self] = &[
        Self::EnvironmentKeys,
        Self::ProfileKeys,
        #[cfg(unix)]
        Self::Helper,
        Self::IdentityCenter,
        Self::LegacyIdentityCenter,
        Self::PortalOptions,
        Self::ConsoleLogin,
        Self::Irsa,
        Self::ProfileWebIdentity,
        Self::TokenFile,
        Self::TokenVariable,
        Self::GitHub,
        Self::Azure,
        Self::AzureMsi,
        Self::AzureDevOps,
        Self::Google,
        #[cfg(unix)]
        Self::TokenCommand,
        Self::PodIdentity,
        Self::Instance,
    ];

    /// All but those whose options name a program, which `doctor` does not run for a kubeconfig.
    pub fn safe_in_a_kubeconfig() -> Vec<Self> {
        let all = Self::ALL.iter().copied();
        #[cfg(unix)]
        let all = all.filter(|source| *source != Self::TokenCommand);
        all.collect()
    }

    /// Whether it may give another identity with no trace on the machine, and so is asked on every call.
    pub fn can_change_unseen(self) -> bool {
        #[cfg(unix)]
        if matches!(self, Self::Helper | Self::TokenCommand) {
            return true;
        }
        // The fake's Pod Identity agent is on loopback.
        matches!(self, Self::PodIdentity | Self::Instance | Self::Google | Self::AzureMsi)
    }

    /// The first service that it calls, if it calls one on every cold run.
    pub fn service(self) -> Option<Service> {
        Some(match self {
            Self::IdentityCenter | Self::LegacyIdentityCenter | Self::PortalOptions => Service::Sso,
            Self::Irsa | Self::ProfileWebIdentity | Self::TokenFile | Self::TokenVariable => {
                Service::Sts
            }
            Self::GitHub => Service::GitHub,
            Self::Azure => Service::Entra,
            Self::AzureMsi => Service::AzureMsi,
            Self::AzureDevOps => Service::AzureDevOps,
            Self::Google => Service::Google,
            Self::PodIdentity => Service::Container,
            Self::Instance => Service::Imds,
            _ => return None,
        })
    }

    /// Replaces whatever identity the sandbox had. Between two people, every name and path stays
    /// the same wherever the source allows, so that only contents tell them apart.
    pub fn sign_in(self, sandbox: &Sandbox, person: &str) -> SignedIn {
        sign_out(sandbox);
        let aws = &sandbox.aws;
        let own_role = format!("arn:aws:iam::{ACCOUNT}:role/{person}");
        let default_profile = |lines: String| sandbox.write_config(format!("[default]\n{lines}"));
        let cluster_token = || aws.web_token(CLUSTER_ISSUER, STS_AUDIENCE, person);
        let web = |kind: &str| format!("--role-arn {WORKLOAD} --web-identity {kind}");
        aws.add_role(trusting_every_issuer(Role::with_arn(WORKLOAD), person));

        let (mut options, mut origin) = (String::new(), person.to_owned());
        match self {
            Self::EnvironmentKeys => {
                sandbox.export_keys(&aws.user(person));
                origin = user(person);
            }
            Self::ProfileKeys => {
                default_profile(aws.user(person).ini());
                origin = user(person);
            }
            #[cfg(unix)]
            Self::Helper => {
                sandbox.write(
                    "keys.json",
                    aws.session(&own_role, person, HOUR).process_json().to_string(),
                );
                default_profile("credential_process = cat keys.json\n".into());
                origin = own_role;
            }
            Self::IdentityCenter => {
                sandbox.write_config(sso_config("default"));
                sandbox.write_sso_login("acme", &aws.sso_login(person, HOUR));
            }
            Self::LegacyIdentityCenter => {
                default_profile(legacy_sso_lines());
                sandbox.write_sso_login(START_URL, &aws.sso_login(person, 8 * HOUR));
            }
            Self::PortalOptions => {
                sandbox.write_config(sso_config("work"));
                // As the AWS CLI leaves it for a profile in the legacy layout.
                let mut legacy = aws.sso_login("someone-else", HOUR);
                legacy.as_object_mut().expect("an object").remove("refreshToken");
                sandbox.write_sso_login(START_URL, &legacy);
                sandbox.write_sso_login("acme", &aws.sso_login(person, HOUR));
                options = portal_options();
            }
            Self::ConsoleLogin => {
                default_profile("login_session = console\nregion = eu-west-1\n".into());
                sandbox
                    .write_console_login("console", &aws.console_login(WORKLOAD, person, HOUR / 4));
            }
            Self::Irsa => {
                sandbox.inject_irsa(WORKLOAD, person);
            }
            Self::ProfileWebIdentity => {
                let file = sandbox.write("jwt", cluster_token());
                default_profile(format!(
                    "role_arn = {WORKLOAD}\nweb_identity_token_file = {}\n",
                    file.display()
                ));
            }
            Self::TokenFile => {
                sandbox.write("jwt", cluster_token());
                options = web("file:jwt");
            }
            Self::TokenVariable => {
                sandbox.set_env("JOB_JWT", cluster_token());
                options = web("env:JOB_JWT");
            }
            Self::GitHub => {
                sandbox.inject_github_job(person);
                options = web("github");
            }
            Self::Azure => {
                sandbox.inject_azure_workload_identity(person);
                options = web(&format!("azure --audience {AZURE_AUDIENCE}"));
            }
            Self::AzureMsi => {
                aws.add_managed_identity(person);
                sandbox.set_env("AZURE_CLIENT_ID", person);
                options = web(&format!("azure-msi --audience {AZURE_AUDIENCE}"));
            }
            Self::AzureDevOps => {
                sandbox.inject_azure_devops_job(CONNECTION, person);
                options = web(&format!("azure-devops:{CONNECTION}"));
            }
            Self::Google => {
                aws.set_google_account(person);
                options = web("gcp");
            }
            #[cfg(unix)]
            Self::TokenCommand => {
                sandbox.write("jwt", cluster_token());
                sandbox.script("print-jwt", "cat jwt");
                options = web("command:print-jwt");
            }
            Self::PodIdentity => {
                sandbox.inject_pod_identity(&own_role);
                origin = own_role;
            }
            Self::Instance => {
                // A busy machine's fake may need more than the usual second.
                sandbox.set_env("AWS_METADATA_SERVICE_TIMEOUT", "5");
                aws.set_instance_role(&own_role);
                origin = own_role;
            }
        }
        SignedIn { options, origin }
    }
}

pub fn trusting_every_issuer(role: Role, subject: &str) -> Role {
    let trusts = [
        (CLUSTER_ISSUER, STS_AUDIENCE),
        (GITHUB_ISSUER, STS_AUDIENCE),
        (AZURE_ISSUER, AZURE_AUDIENCE),
        (AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE),
        (GOOGLE_ISSUER, subject),
    ];
    trusts
        .into_iter()
        .fold(role, |role, (issuer, audience)| role.trusts_web(issuer, audience, subject))
}

/// The options that `setup` writes when the AWS config file has no section for the portal.
pub fn portal_options() -> String {
    format!(
        "--sso-start-url {START_URL} --sso-region {SSO_REGION} --sso-account-id {ACCOUNT} --sso-role-name Admin"
    )
}

/// An Identity Center profile in the layout from before `sso-session`.
pub fn legacy_sso_lines() -> String {
    format!(
        "sso_start_url = {START_URL}\nsso_region = {SSO_REGION}\nsso_account_id = {ACCOUNT}\nsso_role_name = Admin\n"
    )
}

fn sign_out(sandbox: &Sandbox) {
    sandbox.write_config("");
    for name in [
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_ROLE_ARN",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    ] {
        sandbox.unset_env(name);
    }
}
