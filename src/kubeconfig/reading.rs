//! Whether a context is for EKS, and what it asks for. Every command goes by this one reading.

use serde_json::Value;

use super::entries::Context;
use super::exec::Exec;
use super::merged::{Kubeconfig, Selection};
use crate::auth::arguments::TokenRequest;
use crate::auth::aws::arn::Arn;
use crate::auth::exec_credential::{ExecInfo, INFO_VARIABLE};
use crate::auth::token::host::region_of_server;
use crate::error::{Error, Kind, Result};
use crate::system::Env;
use crate::tunnel::Tunnel;

pub enum ContextAuth {
    /// It runs eks-token, the AWS CLI or aws-iam-authenticator, so its identity can be told.
    Direct(Box<Invocation>),
    /// It gets its token through another program, which may choose any identity.
    Wrapped,
    NotForEks,
    /// It is meant for EKS, but gives kubectl no token.
    Broken(Error),
}

/// An entry's request for a token.
pub struct Invocation {
    pub get: TokenRequest,
    pub tunnel: Option<Tunnel>,
    /// The environment that the plugin gets.
    pub env: Env,
}

impl Kubeconfig {
    /// `inherited` is the environment that kubectl has.
    pub fn read(&self, context: &Context, inherited: &Env) -> ContextAuth {
        match self.entries_of(context) {
            Ok(selection) => selection.read(inherited),
            // Its cluster or its user is missing, so there is only a name to go by.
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
                ContextAuth::Broken(self.with_arguments_in_command())
            }
            Some(exec) if exec.is_direct() => match self.invocation(exec, inherited) {
                Ok(invocation) => ContextAuth::Direct(invocation.into()),
                Err(error) => ContextAuth::Broken(error),
            },
            Some(exec) if is_eks_cluster || exec.wraps_a_token_command() => ContextAuth::Wrapped,
            None if is_eks_cluster => ContextAuth::Broken(self.without_a_command()),
            Some(_) | None => ContextAuth::NotForEks,
        }
    }

    /// The name on the server's certificate, which behind a tunnel is the cluster's real one.
    pub fn server_name(&self) -> Option<&str> {
        self.cluster.tls_server_name.as_deref().or(self.cluster.server.as_deref())
    }

    fn invocation(&self, exec: &Exec, inherited: &Env) -> Result<Invocation> {
        let Self { cluster, user, .. } = self;
        let env = exec.environment(inherited);
        let config = if exec.provide_cluster_info { &cluster.exec_extension } else { &Value::Null };
        let informed = env.with([(INFO_VARIABLE, ExecInfo::passing_on(config))]);
        let (mut get, tunnel) = exec.arguments().request(&informed).map_err(|error| {
            let place = format!("the user {} ({})", user.name, user.origin);
            error.with_kind(Kind::Config).context(place)
        })?;
        let server = cluster.server.as_deref().filter(|_| exec.provide_cluster_info);
        get.options.server_region = server.and_then(region_of_server).or(get.options.server_region);
        Ok(Invocation { get, tunnel, env })
    }

    /// The command is not quoted, since its arguments may hold secrets.
    fn with_arguments_in_command(&self) -> Error {
        Error::config(format!("the `command` of the user at {} holds arguments, and kubectl takes all of it for the name of one program", self.user.origin))
        .remedy("Leave only the program there, and move each other word to the `args` list.")
    }

    fn without_a_command(&self) -> Error {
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

    /// What `context` asks for, or why its identity cannot be told.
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
    Arn::of_cluster(name).is_some()
}
