//! The cluster under examination, as far as the command line or the kubeconfig describes it.

use std::path::Path;

use crate::auth::aws::arn::Arn;
use crate::auth::token::host::region_of_server;
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{Exec, Selection};
use crate::system::{Env, shell};
use crate::tunnel::Tunnel;

/// A kubeconfig's context, and how the person led us to it.
pub struct CheckedContext<'a> {
    pub selection: Selection<'a>,
    /// The value of `--kubeconfig`, which every command that we print must repeat.
    pub file: Option<&'a Path>,
    /// False if it is only the current context.
    pub is_chosen: bool,
    /// Whether `--context` names it, by which a person vouches for its server.
    pub is_named: bool,
}

impl CheckedContext<'_> {
    /// `eks-token` with these words, for this context.
    pub(super) fn command(&self, words: &[&str]) -> String {
        self.command_on_file(&[words, &["--context", &self.selection.context.name]].concat())
    }

    /// `eks-token` with these words, for this kubeconfig.
    pub(super) fn command_on_file(&self, words: &[&str]) -> String {
        self.command_of("eks-token", words)
    }

    pub(super) fn command_of(&self, program: &str, words: &[&str]) -> String {
        let file = self.file.map(Path::to_string_lossy);
        let file = file.iter().flat_map(|file| ["--kubeconfig", file]);
        let words = [program].into_iter().chain(words.iter().copied()).chain(file);
        shell::command_line(&[], &words.collect::<Vec<_>>())
    }

    /// The cluster's account, if its entry is named by its ARN, as most are.
    pub(super) fn account(&self) -> Option<&str> {
        Arn::of_cluster(&self.selection.cluster.name).map(|arn| arn.account)
    }
}

pub struct CheckedCluster<'a> {
    /// The name that tokens are signed for.
    pub cluster: Option<String>,
    pub context: Option<&'a CheckedContext<'a>>,
    pub tunnel: Option<Tunnel>,
    /// The environment that kubectl itself has, without the entry's variables.
    pub client_env: Env,
}

impl CheckedCluster<'_> {
    pub(super) fn exec(&self) -> Option<&Exec> {
        self.context?.selection.user.exec.as_ref()
    }

    /// Whether the entry forbids its plugin to ask a person for anything.
    pub fn never_asks(&self) -> bool {
        self.exec().is_some_and(|exec| exec.interactive_mode.as_deref() == Some("Never"))
    }

    /// The AWS CLI or aws-iam-authenticator, if the entry still runs one.
    pub(super) fn peer(&self) -> Option<Program> {
        Program::peer_named_by(&self.exec()?.command)
    }

    pub(super) fn server_name(&self) -> Option<&str> {
        self.context?.selection.server_name()
    }

    pub(super) fn server_region(&self) -> Option<String> {
        region_of_server(self.server_name()?)
    }

    pub(super) fn namespace(&self) -> &str {
        let namespace = self.context.and_then(|it| it.selection.context.namespace.as_deref());
        namespace.unwrap_or("default")
    }
}
