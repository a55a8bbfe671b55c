//! The cluster under examination, as far as the command line or the kubeconfig describes it.

use std::path::Path;

use crate::auth::token::host::region_of_server;
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{Exec, Selection, entry_name};
use crate::system::{Env, shell};
use crate::tunnel::Tunnel;

/// The kubeconfig context that `doctor` checks, and how the user selected it.
pub struct CheckedContext<'a> {
    pub selection: Selection<'a>,
    /// The contexts that lead to the same cluster as another user. `--all` does not need them.
    pub alternatives: Vec<&'a str>,
    /// The value of `--kubeconfig`, which every suggested command must repeat.
    pub file: Option<&'a Path>,
    /// True if `--context` or `--all` selected the context, and false if it is checked only because
    /// it is the current context.
    pub is_explicit: bool,
    /// Whether `--context` names the context. By naming it, the user says that they trust its
    /// server.
    pub is_named: bool,
}

impl CheckedContext<'_> {
    /// Returns the command line `eks-token WORDS --context NAME`, with `--kubeconfig` if that was
    /// given.
    pub(super) fn command(&self, words: &[&str]) -> String {
        self.command_without_context(
            &[words, &["--context", &self.selection.context.name]].concat(),
        )
    }

    /// Returns the command line `eks-token WORDS`, with `--kubeconfig` if that was given.
    pub(super) fn command_without_context(&self, words: &[&str]) -> String {
        self.command_of("eks-token", words)
    }

    /// Returns the command line `PROGRAM WORDS`, with `--kubeconfig` if that was given.
    pub(super) fn command_of(&self, program: &str, words: &[&str]) -> String {
        let file = self.file.map(Path::to_string_lossy);
        let file = file.iter().flat_map(|file| ["--kubeconfig", file]);
        let words = [program].into_iter().chain(words.iter().copied()).chain(file);
        shell::command_line(&[], &words.collect::<Vec<_>>())
    }

    /// Returns the cluster's AWS account if the kubeconfig names the cluster by its ARN, as most
    /// do.
    pub(super) fn account(&self) -> Option<&str> {
        entry_name::arn(&self.selection.cluster.name).map(|arn| arn.account)
    }
}

/// The cluster that `doctor` checks. `context` is `None` if no kubeconfig entry is involved.
pub struct CheckedCluster<'a> {
    /// The cluster name that tokens are signed for, or `None` if no cluster was named.
    pub cluster: Option<String>,
    pub context: Option<&'a CheckedContext<'a>>,
    pub tunnel: Option<Tunnel>,
    /// kubectl's own environment, without the variables that the exec entry adds for its plugin.
    pub client_env: Env,
}

impl CheckedCluster<'_> {
    pub(super) fn exec(&self) -> Option<&Exec> {
        self.context?.selection.user.exec.as_ref()
    }

    /// Whether the exec entry has `interactiveMode: Never`, which forbids its plugin to prompt.
    pub fn forbids_prompts(&self) -> bool {
        self.exec().is_some_and(|exec| exec.interactive_mode.as_deref() == Some("Never"))
    }

    /// Returns the program that the exec entry runs, if it is the AWS CLI or aws-iam-authenticator.
    pub(super) fn other_plugin(&self) -> Option<Program> {
        Program::other_plugin_named_by(&self.exec()?.command)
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
