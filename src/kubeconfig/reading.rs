//! Decides whether a context is for EKS and which token it requests. Every command uses this
//! module, so that they all interpret a context in the same way.

use serde_json::Value;

use super::entries::Context;
use super::entry_name;
use super::exec::Exec;
use super::merged::{Kubeconfig, Selection};
use crate::auth::arguments::TokenRequest;
use crate::auth::exec_credential::{ExecInfo, INFO_VARIABLE};
use crate::auth::token::host::region_of_server;
use crate::error::{Error, Kind, Result};
use crate::system::Env;
use crate::tunnel::Tunnel;

/// How a context authenticates to its cluster.
pub enum ContextAuth {
    /// The context runs eks-token, the AWS CLI or aws-iam-authenticator directly, so its AWS
    /// identity can be determined.
    Direct(Box<Invocation>),
    /// The context gets its token through another program, which may choose any identity.
    Wrapped,
    NotForEks,
    /// The context is meant for EKS, but kubectl cannot get a token with it.
    Broken(Error),
}

/// The token request that an `exec` entry makes when kubectl runs it.
pub struct Invocation {
    pub get: TokenRequest,
    pub tunnel: Option<Tunnel>,
    /// The environment in which kubectl runs the plugin.
    pub env: Env,
}

impl Kubeconfig {
    /// Determines how `context` authenticates. `inherited` is kubectl's own environment.
    pub fn read(&self, context: &Context, inherited: &Env) -> ContextAuth {
        match self.entries_of(context) {
            Ok(selection) => selection.read(inherited),
            // The context's cluster or user is missing, so only an ARN in the name of the context
            // or of its cluster can show that it is meant for EKS.
            Err(error) if context.cluster.iter().chain([&context.name]).any(|it| is_arn(it)) => {
                ContextAuth::Broken(error)
            }
            Err(_) => ContextAuth::NotForEks,
        }
    }
}

impl Selection<'_> {
    pub fn read(&self, inherited: &Env) -> ContextAuth {
        let is_eks_cluster =
            is_arn(&self.cluster.name) || self.server_name().and_then(region_of_server).is_some();
        match &self.user.exec {
            Some(exec) if exec.is_a_whole_command_line() => {
                ContextAuth::Broken(self.arguments_in_command_error())
            }
            Some(exec) if exec.is_direct() => match self.invocation(exec, inherited) {
                Ok(invocation) => ContextAuth::Direct(invocation.into()),
                Err(error) => ContextAuth::Broken(error),
            },
            Some(exec) if is_eks_cluster || exec.wraps_a_token_command() => ContextAuth::Wrapped,
            None if is_eks_cluster => ContextAuth::Broken(self.missing_exec_error()),
            Some(_) | None => ContextAuth::NotForEks,
        }
    }

    /// Returns `tls-server-name`, or else the `server` URL. This is what the server's certificate
    /// is checked against, so it names the cluster's real host even behind a tunnel.
    pub fn server_name(&self) -> Option<&str> {
        self.cluster.tls_server_name.as_deref().or(self.cluster.server.as_deref())
    }

    fn invocation(&self, exec: &Exec, inherited: &Env) -> Result<Invocation> {
        let Self { cluster, user, .. } = self;
        let env = exec.environment(inherited);
        let config = if exec.provide_cluster_info { &cluster.exec_extension } else { &Value::Null };
        let env_with_exec_info = env.with([(INFO_VARIABLE, ExecInfo::with_cluster_config(config))]);
        let (mut get, tunnel) = exec.arguments().request(&env_with_exec_info).map_err(|error| {
            let place = format!("the user {} ({})", user.name, user.origin);
            error.with_kind(Kind::Config).context(place)
        })?;
        let server = cluster.server.as_deref().filter(|_| exec.provide_cluster_info);
        get.options.server_region = server.and_then(region_of_server).or(get.options.server_region);
        Ok(Invocation { get, tunnel, env })
    }

    /// The error for a `command` that contains arguments. It does not show the command, because the
    /// arguments may hold secrets.
    fn arguments_in_command_error(&self) -> Error {
        Error::config(format!("the `command` of the user at {} holds arguments, and kubectl takes all of it for the name of one program", self.user.origin))
        .remedy("Leave only the program there, and move each other word to the `args` list.")
    }

    fn missing_exec_error(&self) -> Error {
        let Self { context, user, .. } = self;
        Error::config(format!("the context {} has no command that gets an EKS token", context.name))
            .remedy(format!(
                "Its user, at {}, needs an `exec` section.\n\
                 `eks-token kubeconfig add --help` shows how to write one.",
                user.origin
            ))
    }
}

impl ContextAuth {
    pub fn is_for_eks(&self) -> bool {
        !matches!(self, Self::NotForEks)
    }

    pub fn direct(self) -> Option<Invocation> {
        if let Self::Direct(invocation) = self { Some(*invocation) } else { None }
    }

    /// Returns the token request of `context`, or an error that says why its identity cannot be
    /// determined.
    pub fn require_direct(self, context: &Context) -> Result<Invocation> {
        let problem = match self {
            Self::Direct(invocation) => return Ok(*invocation),
            Self::Broken(error) => return Err(error),
            Self::Wrapped => {
                "gets its token through another program, which may choose any identity"
            }
            Self::NotForEks => "is not for EKS",
        };
        Err(Error::config(format!("the context {} {problem}", context.name))
            .remedy("Pass --profile and the other identity options instead."))
    }
}

fn is_arn(name: &str) -> bool {
    entry_name::arn(name).is_some()
}
