//! Each way of being signed in, as an ordinary set-up.

use harness::time::HOUR;
use harness::{
    AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, AZURE_ISSUER, CLUSTER_ISSUER, GITHUB_ISSUER,
    GOOGLE_ISSUER, Role, Sandbox, sso_config,
};

use super::REGION;

const MFA_SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
const SUBJECT: &str = "deployer";

#[derive(Clone, Copy, Debug)]
pub enum Source {
    StaticKeys,
    Role,
    RoleChain,
    Mfa,
    MfaSession,
    IdentityCenter,
    IdentityCenterOptions,
    ConsoleLogin,
    Helper,
    ReusedHelper,
    Irsa,
    PodIdentity,
    Instance,
    GitHub,
    Azure,
    AzureMsi,
    AzureDevOps,
    Google,
    TokenCommand,
}

impl Source {
    pub const ALL: [Self; 19] = [
        Self::StaticKeys,
        Self::Role,
        Self::RoleChain,
        Self::Mfa,
        Self::MfaSession,
        Self::IdentityCenter,
        Self::IdentityCenterOptions,
        Self::ConsoleLogin,
        Self::Helper,
        Self::ReusedHelper,
        Self::Irsa,
        Self::PodIdentity,
        Self::Instance,
        Self::GitHub,
        Self::Azure,
        Self::AzureMsi,
        Self::AzureDevOps,
        Self::Google,
        Self::TokenCommand,
    ];

    /// Whether it is asked on every call. The fake's Pod Identity agent is on loopback.
    pub fn can_change_unseen(self) -> bool {
        matches!(
            self,
            Self::Helper
                | Self::TokenCommand
                | Self::PodIdentity
                | Self::Instance
                | Self::AzureMsi
                | Self::Google
        )
    }

    /// Signs the sandbox in, and gives the arguments that get a token for the cluster `prod`.
    ///
    /// They are the ones that `aws eks update-kubeconfig` writes, which most callers will have.
    pub fn set_up(self, sandbox: &Sandbox) -> String {
        let options = self.sign_in(sandbox);
        format!("--region {REGION} eks get-token --cluster-name prod --output json {options}")
    }

    fn sign_in(self, sandbox: &Sandbox) -> String {
        let aws = &sandbox.aws;
        let role = aws.add_role(Role::named("admin"));
        let web_role = |issuer, audience| {
            aws.add_role(Role::named("web").trusts_web(issuer, audience, SUBJECT))
        };
        let profile = |settings: &str| {
            sandbox.write_config(format!("[profile dev]\n{settings}\n"));
            sandbox.set_env("AWS_PROFILE", "dev");
        };
        let role_profile = |settings: &str| {
            sandbox.write_credentials(format!("[base]\n{}", aws.user("alice").ini()));
            profile(&format!("role_arn = {role}\nsource_profile = base\n{settings}"));
        };
        match self {
            Self::StaticKeys => {
                sandbox.write_credentials(format!("[dev]\n{}", aws.user("alice").ini()));
                profile("");
            }
            Self::Role => role_profile(""),
            Self::RoleChain => {
                role_profile("");
                return format!("--role {}", aws.add_role(Role::named("second")));
            }
            Self::Mfa => {
                role_profile(&format!("mfa_serial = {MFA_SERIAL}"));
                sandbox.script("otp", &format!("echo {}", aws.mfa_code(MFA_SERIAL)));
                return "--mfa-command otp".into();
            }
            Self::MfaSession => return Self::Mfa.sign_in(sandbox) + " --mfa-session 12h",
            Self::IdentityCenterOptions => {
                Self::IdentityCenter.sign_in(sandbox);
                sandbox.unset_env("AWS_PROFILE");
                return format!(
                    "--sso-start-url {} --sso-region {} --sso-account-id {} --sso-role-name Admin",
                    harness::START_URL,
                    harness::SSO_REGION,
                    harness::ACCOUNT
                );
            }
            Self::IdentityCenter => {
                sandbox.write_config(sso_config("dev"));
                sandbox.set_env("AWS_PROFILE", "dev");
                sandbox.write_sso_login("acme", &aws.sso_login("alice", HOUR));
            }
            Self::ConsoleLogin => {
                profile(&format!("login_session = {role}"));
                sandbox.write_console_login(&role, &aws.console_login(&role, "alice", HOUR));
            }
            Self::Helper => {
                let reply = aws.session(&role, "alice", HOUR).process_json();
                sandbox.script("helper", &format!("echo '{reply}'"));
                profile("credential_process = helper");
            }
            Self::ReusedHelper => return Self::Helper.sign_in(sandbox) + "--reuse-helper 1h",
            Self::Irsa => {
                sandbox.inject_irsa(&web_role(CLUSTER_ISSUER, "sts.amazonaws.com"), SUBJECT);
            }
            Self::PodIdentity => {
                sandbox.inject_pod_identity(&role);
            }
            Self::Instance => aws.set_instance_role(&role),
            Self::GitHub => {
                sandbox.inject_github_job(SUBJECT);
                let role = web_role(GITHUB_ISSUER, "sts.amazonaws.com");
                return format!("--web-identity github --role {role}");
            }
            Self::Azure => {
                sandbox.inject_azure_workload_identity(SUBJECT);
                let role = web_role(AZURE_ISSUER, "api://aws");
                return format!("--web-identity azure --audience api://aws --role {role}");
            }
            Self::AzureMsi => {
                aws.add_managed_identity(SUBJECT);
                let role = web_role(AZURE_ISSUER, "api://aws");
                return format!("--web-identity azure-msi --audience api://aws --role {role}");
            }
            Self::AzureDevOps => {
                sandbox.inject_azure_devops_job("connection", SUBJECT);
                let role = web_role(AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE);
                return format!("--web-identity azure-devops:connection --role {role}");
            }
            Self::Google => {
                aws.set_google_account(SUBJECT);
                return format!("--web-identity gcp --role {}", web_role(GOOGLE_ISSUER, SUBJECT));
            }
            Self::TokenCommand => {
                let token = aws.web_token(CLUSTER_ISSUER, "sts.amazonaws.com", SUBJECT);
                sandbox.script("issuer", &format!("echo {token}"));
                let role = web_role(CLUSTER_ISSUER, "sts.amazonaws.com");
                return format!("--web-identity command:issuer --role {role}");
            }
        }
        String::new()
    }
}

/// A config of this many unrelated profiles, as tools generate one for each account and role.
pub fn other_profiles(count: usize) -> String {
    let profile = |n| {
        format!(
            "[profile account-{n}-admin]\nsso_session = company\nsso_account_id = {n:012}\n\
             sso_role_name = AdministratorAccess\nregion = {REGION}\noutput = json\n\n"
        )
    };
    (0..count).map(profile).collect()
}
