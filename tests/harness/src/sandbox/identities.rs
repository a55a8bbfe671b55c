//! Leaves in a sandbox what each way of being signed in leaves on a machine.

use std::path::PathBuf;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};

use super::Sandbox;
use crate::{
    ACCOUNT, AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, AZURE_TENANT, CLUSTER_ISSUER, Keys,
    SSO_REGION, START_URL,
};

/// A profile for the permission set `Admin`, under the `sso-session` named `acme`.
pub fn sso_config(profile: &str) -> String {
    format!(
        "[sso-session acme]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n\
         sso_registration_scopes = sso:account:access\n\
         [profile {profile}]\nsso_session = acme\nsso_account_id = {ACCOUNT}\nsso_role_name = Admin\n"
    )
}

impl Sandbox {
    pub fn export_keys(&self, keys: &Keys) {
        self.set_env("AWS_ACCESS_KEY_ID", &keys.id);
        self.set_env("AWS_SECRET_ACCESS_KEY", &keys.secret);
        match &keys.session_token {
            Some(token) => self.set_env("AWS_SESSION_TOKEN", token),
            None => self.unset_env("AWS_SESSION_TOKEN"),
        }
    }

    /// `session` is the name of an `sso-session`, or the start URL of a profile that has none.
    pub fn sso_login_file(&self, session: &str) -> PathBuf {
        let name = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, session.as_bytes()));
        self.path(format!(".aws/sso/cache/{name}.json"))
    }

    /// Saves a login from [`crate::FakeAws::sso_login`].
    pub fn write_sso_login(&self, session: &str, login: &Value) -> PathBuf {
        self.write(self.sso_login_file(session), login.to_string())
    }

    /// Saves a login from [`crate::FakeAws::console_login`] for a profile's `login_session`.
    pub fn write_console_login(&self, login_session: &str, login: &Value) -> PathBuf {
        let name = hex::encode(digest(&SHA256, login_session.as_bytes()));
        self.write(format!(".aws/login/cache/{name}.json"), login.to_string())
    }

    /// IRSA, with a token from [`CLUSTER_ISSUER`] for `sts.amazonaws.com`. Gives the token's file.
    pub fn inject_irsa(&self, role: &str, subject: &str) -> PathBuf {
        let file = self.write(
            "run/irsa/token",
            self.aws.web_token(CLUSTER_ISSUER, "sts.amazonaws.com", subject),
        );
        self.set_env("AWS_ROLE_ARN", role);
        self.set_env("AWS_WEB_IDENTITY_TOKEN_FILE", &file);
        file
    }

    /// EKS Pod Identity. Gives the token's file.
    pub fn inject_pod_identity(&self, role: &str) -> PathBuf {
        let file = self.write("run/pod-identity/token", self.aws.pod_identity_token(role));
        self.set_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", self.aws.container_url());
        self.set_env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &file);
        file
    }

    /// Azure Workload Identity, federated with the Entra client `client_id`. Gives the token's file.
    pub fn inject_azure_workload_identity(&self, client_id: &str) -> PathBuf {
        let subject = format!("system:serviceaccount:default:{client_id}");
        self.aws.add_entra_client(client_id, &subject);
        let token = self.aws.web_token(CLUSTER_ISSUER, AZURE_EXCHANGE_AUDIENCE, &subject);
        let file = self.write("run/azure/token", token);
        self.set_env("AZURE_CLIENT_ID", client_id);
        self.set_env("AZURE_TENANT_ID", AZURE_TENANT);
        self.set_env("AZURE_AUTHORITY_HOST", format!("{}/", self.aws.url()));
        self.set_env("AZURE_FEDERATED_TOKEN_FILE", &file);
        file
    }

    /// A GitHub Actions job with the permission `id-token: write`.
    pub fn inject_github_job(&self, subject: &str) {
        self.set_env(
            "ACTIONS_ID_TOKEN_REQUEST_URL",
            format!("{}/github/token?api-version=2.0", self.aws.url()),
        );
        self.set_env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", self.aws.github_job(subject));
    }

    /// A step of an Azure DevOps job that maps `SYSTEM_ACCESSTOKEN`, and may use one service connection.
    pub fn inject_azure_devops_job(&self, connection_id: &str, subject: &str) {
        let claims =
            json!({"iss": AZURE_DEVOPS_ISSUER, "aud": AZURE_EXCHANGE_AUDIENCE, "sub": subject});
        let path = "acme/shop/_apis/distributedtask/hubs/build/plans/1/jobs/1/oidctoken";
        self.set_env("SYSTEM_OIDCREQUESTURI", format!("{}/{path}", self.aws.url()));
        self.set_env("SYSTEM_ACCESSTOKEN", self.aws.azure_devops_job(&[(connection_id, claims)]));
    }
}
