//! The record of what the fake was asked.

use super::{FakeAws, eks};
use crate::net::Request;
use crate::time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Sts,
    Sso,
    SsoOidc,
    Signin,
    Eks,
    Container,
    Imds,
    Entra,
    AzureMsi,
    GitHub,
    Google,
    AzureDevOps,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub service: Service,
    /// AWS's name for the operation. The other services have `ContainerCredentials`, `ImdsToken`,
    /// `ImdsCredentials`, `Imds`, `EntraToken`, `AzureMsiToken`, `GitHubToken`, `GoogleToken`,
    /// `AzureDevOpsToken`, `GoogleMetadata` and `AzureMetadata`.
    pub action: String,
    pub request: Request,
    /// The error code, if the call was refused.
    pub refusal: Option<String>,
    /// The secrets that were made for the reply.
    pub issued: Vec<String>,
}

impl Call {
    pub fn param(&self, name: &str) -> Option<String> {
        self.request.params().remove(name)
    }

    pub(super) fn of(request: &Request) -> Option<Self> {
        let sts_action = request.param("Action");
        let segments: Vec<_> = request.path.split('/').skip(1).collect();
        let (service, action) = match segments[..] {
            [""] => (Service::Sts, &*sts_action),
            ["federation", "credentials"] => (Service::Sso, "GetRoleCredentials"),
            ["assignment", "accounts"] => (Service::Sso, "ListAccounts"),
            ["assignment", "roles"] => (Service::Sso, "ListAccountRoles"),
            ["logout"] => (Service::Sso, "Logout"),
            ["client", "register"] => (Service::SsoOidc, "RegisterClient"),
            ["device_authorization"] => (Service::SsoOidc, "StartDeviceAuthorization"),
            ["authorize"] => (Service::SsoOidc, "Authorize"),
            ["device"] => (Service::SsoOidc, "ApproveDevice"),
            ["token"] => (Service::SsoOidc, "CreateToken"),
            ["v1", "token"] => (Service::Signin, "CreateOAuth2Token"),
            ["v1", "credentials"] => (Service::Container, "ContainerCredentials"),
            ["latest", "api", "token"] => (Service::Imds, "ImdsToken"),
            ["latest", .., "security-credentials", role] if !role.is_empty() => {
                (Service::Imds, "ImdsCredentials")
            }
            ["latest", ..] => (Service::Imds, "Imds"),
            ["metadata", "identity", "oauth2", "token"] => (Service::AzureMsi, "AzureMsiToken"),
            [_, "oauth2", "v2.0", "token"] => (Service::Entra, "EntraToken"),
            ["github", "token"] => (Service::GitHub, "GitHubToken"),
            ["computeMetadata", "v1", "instance", "service-accounts", "default", "identity"] => {
                (Service::Google, "GoogleToken")
            }
            ["computeMetadata", ..] => (Service::Google, "GoogleMetadata"),
            ["metadata", "versions"] => (Service::AzureMsi, "AzureMetadata"),
            [.., "jobs", _, "oidctoken"] => (Service::AzureDevOps, "AzureDevOpsToken"),
            ["clusters", ..] => (Service::Eks, eks::action(&segments)?),
            _ => return None,
        };
        Some(Self {
            service,
            action: action.into(),
            request: request.clone(),
            refusal: None,
            issued: Vec::new(),
        })
    }
}

impl FakeAws {
    /// Every call so far, in order of arrival, refused and held ones included.
    pub fn calls(&self) -> Vec<Call> {
        self.world().calls.clone()
    }

    pub fn actions(&self) -> Vec<String> {
        self.calls().into_iter().map(|call| call.action).collect()
    }

    pub fn calls_to(&self, action: &str) -> Vec<Call> {
        let world = self.world();
        world.calls.iter().filter(|call| call.action == action).cloned().collect()
    }

    pub fn count(&self, action: &str) -> usize {
        self.calls_to(action).len()
    }

    #[track_caller]
    pub fn last(&self, action: &str) -> Call {
        match self.calls_to(action).pop() {
            Some(call) => call,
            None => panic!("no call to {action} among {:?}", self.actions()),
        }
    }

    #[track_caller]
    pub fn wait_for_calls(&self, action: &str, count: usize) {
        time::wait_for(action, || (self.count(action) >= count).then_some(()));
    }
}
