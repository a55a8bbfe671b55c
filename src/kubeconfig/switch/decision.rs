//! The types that `convert` and `revert` share: the `exec` entry that they examine, and the
//! decision that they reach about it.

use super::originals::Original;
use crate::kubeconfig::Arguments;
use crate::kubeconfig::exec::{Exec, TokenProgram};
use crate::kubeconfig::program::{OwnCommand, Program};
use crate::kubeconfig::yaml::{Document, Node, ScalarChange};
use crate::system::Env;

pub const SIGN_IN: &str = "sign-in";
pub const REUSE_HELPER: &str = "reuse-helper";
/// The options that `convert` can add. `revert` removes them, whoever added them, because the AWS
/// CLI and aws-iam-authenticator refuse them.
pub const ADDED_OPTIONS: [&str; 2] = [SIGN_IN, REUSE_HELPER];

pub struct ExecEntry<'a> {
    pub exec: &'a Exec,
    /// The YAML map that `exec` was read from.
    pub node: &'a Node,
    pub document: &'a Document,
    /// The values that an earlier `convert` replaced in this entry and recorded.
    pub original: Original,
    pub own: &'a OwnCommand,
    pub env: &'a Env,
}

/// The part of an entry that makes the token: the program and its own arguments, without any
/// wrapper.
pub struct PluginCommand<'a> {
    pub program: Program,
    pub node: &'a Node,
    /// The program's name or path, which is the text of `node`.
    pub word: &'a str,
    pub args: &'a [String],
    /// The program's position in the entry's `args` if a wrapper runs it, or `None` if it is the
    /// entry's `command`.
    pub wrapped_at: Option<usize>,
}

impl<'a> ExecEntry<'a> {
    pub fn plugin_command(&self) -> Option<PluginCommand<'a>> {
        let Exec { command, args, .. } = self.exec;
        let TokenProgram { program, wrapped_at } = self.exec.token_program()?;
        let (node, word, args) = match wrapped_at {
            None => (self.node.get("command")?, command, &args[..]),
            Some(at) => (*self.node.get("args")?.items()?.get(at)?, &args[at], &args[at + 1..]),
        };
        Some(PluginCommand { program, node, word, args, wrapped_at })
    }

    /// Returns the change that sets each of the [`ADDED_OPTIONS`] that has a value in `values`, or
    /// `None` if the entry needs no change.
    pub fn with_options(&self, values: [Option<&str>; 2]) -> Option<ArgumentsChange> {
        let old = Arguments(self.plugin_command()?.args);
        let wanted = ADDED_OPTIONS.into_iter().zip(values).zip(old.values(ADDED_OPTIONS));
        let new: Vec<_> = wanted
            .filter_map(|((name, new), old)| {
                Some([format!("--{name}"), new.filter(|_| new != old)?.into()])
            })
            .flatten()
            .collect();
        self.change_to(old.with(&new), format!("with {}", new.join(" ")))
    }

    /// Returns the change that removes the [`ADDED_OPTIONS`], or `None` if the entry has none.
    pub fn without_added_options(&self) -> Option<ArgumentsChange> {
        let old = Arguments(self.plugin_command()?.args);
        let present: Vec<_> =
            ADDED_OPTIONS.into_iter().filter(|name| old.count(name) > 0).collect();
        self.change_to(old.without(&present), format!("without --{}", present.join(" and --")))
    }

    fn change_to(&self, args: Vec<String>, description: String) -> Option<ArgumentsChange> {
        let old = self.plugin_command()?.args;
        let first = self.exec.args.len() - old.len();
        (args != old).then_some(ArgumentsChange { first, args, description })
    }

    pub fn environment(&self) -> Env {
        self.exec.environment(self.env)
    }

    pub fn unrelated(&self) -> SwitchOutcome {
        SwitchOutcome::Unrelated { why: format!("it runs {}", self.exec.command) }
    }
}

impl PluginCommand<'_> {
    /// Returns the AWS CLI or aws-iam-authenticator if the arguments were written for one of them,
    /// whichever program the entry runs at present.
    pub fn peer(&self) -> Option<Program> {
        Arguments(self.args).intended_program().filter(|&program| program != Program::EksToken)
    }
}

#[derive(Default)]
pub struct Change<'a> {
    pub values: Vec<ScalarChange<'a>>,
    pub arguments: Option<ArgumentsChange>,
    /// The program of a credential helper that the converted entry will run on every call, although
    /// the user has not declined its reuse.
    pub helper_to_reuse: Option<String>,
    /// The replaced values, which are recorded so that `revert` can restore them.
    pub original: Original,
}

pub struct ArgumentsChange {
    /// The position in the entry's `args` where the token program's own arguments begin, after
    /// those of any wrapper.
    pub first: usize,
    /// The new arguments from position `first` onwards.
    pub args: Vec<String>,
    pub description: String,
}

/// What `convert` or `revert` did with one entry.
pub enum SwitchOutcome {
    Switched {
        /// A description of each change, for the report.
        changes: Vec<String>,
        /// The new command, if the command was among the changes.
        command: Option<String>,
        /// See [`Change::helper_to_reuse`].
        helper_to_reuse: Option<String>,
    },
    /// The entry already runs the wanted program.
    Done,
    /// The entry has nothing to do with EKS.
    Unrelated { why: String },
    /// The entry was skipped, because it cannot be switched safely.
    Left { why: String, advice: Option<String> },
}

/// The change to make to an entry, or else the outcome to report for leaving it unchanged.
pub type Decision<'a> = Result<Change<'a>, SwitchOutcome>;

pub fn skipped(why: impl Into<String>) -> SwitchOutcome {
    SwitchOutcome::Left { why: why.into(), advice: None }
}

pub fn skipped_with_advice(why: impl Into<String>, advice: impl Into<String>) -> SwitchOutcome {
    SwitchOutcome::Left { why: why.into(), advice: Some(advice.into()) }
}
