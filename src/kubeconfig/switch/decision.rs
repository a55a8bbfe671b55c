//! The types that `convert` and `revert` share: the `exec` entry that they examine, and the
//! decision that they reach about it.

use super::originals::Original;
use crate::kubeconfig::Arguments;
use crate::kubeconfig::exec::{Exec, TokenProgram};
use crate::kubeconfig::program::{OwnCommand, Program};
use crate::kubeconfig::yaml::{Document, Node, ScalarChange};
use crate::system::Env;

/// The only option that `convert` can add. `revert` removes it, because the AWS CLI and
/// aws-iam-authenticator refuse it.
pub const SIGN_IN: &str = "sign-in";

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

    /// Returns the change that sets `--sign-in` to `mode`, or removes the option if `mode` is
    /// `None`. Returns `None` if the entry needs no change.
    pub fn with_sign_in(&self, mode: Option<&str>) -> Option<SignInChange> {
        let old = Arguments(self.plugin_command()?.args);
        let (new, description) = match mode {
            Some(mode) => (
                old.with(&[format!("--{SIGN_IN}"), mode.into()]),
                format!("with --{SIGN_IN} {mode}"),
            ),
            None => (old.without(&[SIGN_IN]), format!("without --{SIGN_IN}")),
        };
        let first = self.exec.args.len() - old.0.len();
        (new != old.0).then_some(SignInChange { first, args: new, description })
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
    pub sign_in: Option<SignInChange>,
    /// The replaced values, which are recorded so that `revert` can restore them.
    pub original: Original,
}

pub struct SignInChange {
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
