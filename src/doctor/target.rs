//! The cluster under examination, as far as the command line or the kubeconfig describes it.

use crate::kubeconfig::invocation::Invocation;
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{Exec, Selection};
use crate::system::Env;
use crate::token::host::region_of_server;

pub struct Target<'a> {
    /// What tokens are signed for.
    pub cluster: Option<String>,
    pub context: Option<&'a Selection<'a>>,
    /// kubectl's own environment, without the entry's variables, if there is an entry.
    pub client_env: Option<Env>,
}

impl<'a> Target<'a> {
    pub fn named(cluster: Option<String>) -> Self {
        Self { cluster, context: None, client_env: None }
    }

    pub fn of_context(selection: &'a Selection<'a>, invocation: &Invocation, env: &Env) -> Self {
        Self {
            cluster: Some(invocation.get.cluster.clone()),
            context: Some(selection),
            client_env: Some(env.clone()),
        }
    }

    pub(super) fn exec(&self) -> Option<&Exec> {
        self.context?.user.exec.as_ref()
    }

    /// The AWS CLI or aws-iam-authenticator, if the entry still runs one.
    pub(super) fn peer(&self) -> Option<Program> {
        Program::peer_named_by(&self.exec()?.command)
    }

    /// The name that the server's certificate has, which behind a tunnel is the cluster's real one.
    pub(super) fn server_name(&self) -> Option<&str> {
        let cluster = self.context?.cluster;
        cluster.tls_server_name.as_deref().or(cluster.server.as_deref())
    }

    pub(super) fn server_region(&self) -> Option<String> {
        region_of_server(self.server_name()?)
    }

    pub(super) fn namespace(&self) -> &str {
        self.context
            .and_then(|selection| selection.context.namespace.as_deref())
            .unwrap_or("default")
    }
}
