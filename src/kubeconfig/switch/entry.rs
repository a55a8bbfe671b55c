//! One user's `exec` entry as `convert` and `revert` see it, and what they can decide about it.

use super::originals::Original;
use super::sign_in::SignInChange;
use crate::kubeconfig::arguments::program_meant;
use crate::kubeconfig::entries::Exec;
use crate::kubeconfig::program::{OwnCommand, Program};
use crate::kubeconfig::reading::TokenProgram;
use crate::kubeconfig::yaml::{Document, Node, Respelling};
use crate::system::Env;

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
pub struct TokenCommand<'a> {
    pub program: Program,
    pub node: &'a Node,
    pub word: &'a str,
    pub args: &'a [String],
    /// Its position among a wrapper's arguments, if it is not the entry's `command`.
    pub wrapped_at: Option<usize>,
}

impl<'a> ExecEntry<'a> {
    pub fn token_command(&self) -> Option<TokenCommand<'a>> {
        let Exec { command, args, .. } = self.exec;
        let TokenProgram { program, wrapped_at } = self.exec.token_program()?;
        let (node, word, args) = match wrapped_at {
            None => (self.node.get("command")?, command, &args[..]),
            Some(at) => (*self.node.get("args")?.items()?.get(at)?, &args[at], &args[at + 1..]),
        };
        Some(TokenCommand { program, node, word, args, wrapped_at })
    }

    pub fn environment(&self) -> Env {
        self.exec.environment(self.env)
    }

    pub fn unrelated(&self) -> SwitchOutcome {
        SwitchOutcome::Unrelated { why: format!("it runs {}", self.exec.command) }
    }
}

impl TokenCommand<'_> {
    /// The AWS CLI or aws-iam-authenticator, if the arguments are meant for one of them.
    pub fn peer(&self) -> Option<Program> {
        program_meant(self.args).filter(|&program| program != Program::EksToken)
    }
}

#[derive(Default)]
pub struct Change<'a> {
    pub values: Vec<Respelling<'a>>,
    pub sign_in: Option<SignInChange>,
    /// What to remember for `revert`.
    pub original: Original,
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
