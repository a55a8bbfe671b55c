//! One user's `exec` entry as `convert` and `revert` see it, and what they can decide about it.

use super::originals::Original;
use crate::kubeconfig::Arguments;
use crate::kubeconfig::exec::{Exec, TokenProgram};
use crate::kubeconfig::program::{OwnCommand, Program};
use crate::kubeconfig::yaml::{Document, Node, ScalarChange};
use crate::system::Env;

/// The one option that `convert` can add. `revert` takes it out, since the other programs refuse it.
pub const SIGN_IN: &str = "sign-in";

pub struct ExecEntry<'a> {
    pub exec: &'a Exec,
    /// The map that `exec` was read from.
    pub node: &'a Node,
    pub document: &'a Document,
    /// What an earlier `convert` noted.
    pub original: Original,
    pub own: &'a OwnCommand,
    pub env: &'a Env,
}

/// The word of an entry that names the program which makes the token, with that program's arguments.
pub struct PluginCommand<'a> {
    pub program: Program,
    pub node: &'a Node,
    pub word: &'a str,
    pub args: &'a [String],
    /// Its position among a wrapper's arguments, if it is not the entry's `command`.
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

    /// The change that sets `--sign-in` to `mode`, or takes it out. `None` if the entry is so already.
    pub fn with_sign_in(&self, mode: Option<&str>) -> Option<SignInChange> {
        let own = Arguments(self.plugin_command()?.args);
        let (new, description) = match mode {
            Some(mode) => (
                own.with(&[format!("--{SIGN_IN}"), mode.into()]),
                format!("with --{SIGN_IN} {mode}"),
            ),
            None => (own.without(&[SIGN_IN]), format!("without --{SIGN_IN}")),
        };
        let first = self.exec.args.len() - own.0.len();
        (new != own.0).then_some(SignInChange { first, args: new, description })
    }

    pub fn environment(&self) -> Env {
        self.exec.environment(self.env)
    }

    pub fn unrelated(&self) -> SwitchOutcome {
        SwitchOutcome::Unrelated { why: format!("it runs {}", self.exec.command) }
    }
}

impl PluginCommand<'_> {
    /// The AWS CLI or aws-iam-authenticator, if the arguments are meant for one of them.
    pub fn peer(&self) -> Option<Program> {
        Arguments(self.args).program_meant().filter(|&program| program != Program::EksToken)
    }
}

#[derive(Default)]
pub struct Change<'a> {
    pub values: Vec<ScalarChange<'a>>,
    pub sign_in: Option<SignInChange>,
    /// What to remember for `revert`.
    pub original: Original,
}

pub struct SignInChange {
    /// The position in the entry's `args` at which those of a wrapper end.
    pub first: usize,
    /// The arguments from there on, as they are to become.
    pub args: Vec<String>,
    pub description: String,
}

pub enum SwitchOutcome {
    Switched {
        /// Each change, in words.
        changes: Vec<String>,
        /// The program that the entry runs now, if that is one of them.
        command: Option<String>,
    },
    /// It runs the wanted program already.
    Done,
    /// It has nothing to do with EKS.
    Unrelated {
        why: String,
    },
    Left {
        why: String,
        advice: Option<String>,
    },
}

pub type Decision<'a> = Result<Change<'a>, SwitchOutcome>;

pub fn left(why: impl Into<String>) -> SwitchOutcome {
    SwitchOutcome::Left { why: why.into(), advice: None }
}

pub fn left_with(why: impl Into<String>, advice: impl Into<String>) -> SwitchOutcome {
    SwitchOutcome::Left { why: why.into(), advice: Some(advice.into()) }
}
