//! A user's `exec` section: the one type that reads it, says what it runs, and writes it.

mod acceptance;
mod arguments;
pub mod compatibility;
pub mod wrapper;
mod write;

use std::path::{Path, PathBuf, is_separator};

use serde_json::Value;

use super::fields::{Fields, Location, text};
use super::program::{Program, is_path, same_file};
use super::yaml::Problem;
use crate::system::Env;

pub use acceptance::Unacceptable;
pub use arguments::Arguments;
pub use write::{NewExec, arguments_in, set_arguments, set_command};

pub struct Exec {
    pub api_version: Option<String>,
    /// As written.
    pub command: String,
    /// What client-go runs: a bare name to look up in `PATH`, or an absolute path.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// May hold secrets.
    pub env: Vec<(String, String)>,
    pub interactive_mode: Option<String>,
    pub provide_cluster_info: bool,
    /// The first argument or variable's value that lacks the quotes which would make it a string.
    line_of_a_number_or_boolean: Option<usize>,
}

/// The word of an entry that names the program which makes the token.
pub struct TokenProgram {
    pub program: Program,
    /// Its position among a wrapper's arguments, if it is not the entry's `command`.
    pub wrapped_at: Option<usize>,
}

impl Exec {
    pub(super) fn read(origin: &Location, fields: Fields<'_>) -> Result<Self, Problem> {
        let command = fields.text("command")?.unwrap_or_default();
        let variable = |node| {
            let pair = Fields::of(node, "an item of `env`")?;
            Ok((pair.text("name")?.unwrap_or_default(), pair.text("value")?.unwrap_or_default()))
        };
        let values = fields.list("env")?.into_iter().filter_map(|variable| variable.get("value"));
        let mut strings = fields.list("args")?.into_iter().chain(values);
        Ok(Self {
            line_of_a_number_or_boolean: strings
                .find(|node| matches!(node.data(), Value::Number(_) | Value::Bool(_)))
                .map(|node| node.line()),
            api_version: fields.text("apiVersion")?,
            program: if command.contains(is_separator) {
                origin.resolve(&command)
            } else {
                PathBuf::from(&command)
            },
            command,
            args: fields
                .list("args")?
                .into_iter()
                .map(|arg| text(arg, "an item of `args`"))
                .collect::<Result<_, _>>()?,
            env: fields.list("env")?.into_iter().map(variable).collect::<Result<_, _>>()?,
            interactive_mode: fields.text("interactiveMode")?,
            provide_cluster_info: fields.is_true("provideClusterInfo"),
        })
    }

    /// The environment that the plugin gets when its caller has `inherited`.
    pub fn environment(&self, inherited: &Env) -> Env {
        inherited.with(self.env.iter().map(|(name, value)| (name, value)))
    }

    pub fn arguments(&self) -> Arguments<'_> {
        Arguments(&self.args)
    }

    pub fn token_program(&self) -> Option<TokenProgram> {
        if let Some(program) = program_of(&self.command, &self.program) {
            return Some(TokenProgram { program, wrapped_at: None });
        }
        let of_argument = |word: &str| program_of(word, word.as_ref());
        let at = wrapper::find_command(&self.args, |word, meant_for| {
            of_argument(word).is_some_and(|it| it == meant_for || it == Program::EksToken)
        })?;
        Some(TokenProgram { program: of_argument(&self.args[at])?, wrapped_at: Some(at) })
    }

    /// Whether it runs eks-token, the AWS CLI or aws-iam-authenticator, with no wrapper around it.
    pub fn is_direct(&self) -> bool {
        program_of(&self.command, &self.program).is_some()
    }

    /// Whether `command` holds a request for a token with its arguments, as a shell would take it.
    pub(super) fn is_a_whole_command_line(&self) -> bool {
        let words: Vec<_> = self.command.split_whitespace().collect();
        let asks_for_a_token =
            || Program::named_by(words[0]).is_some() || words.contains(&"get-token");
        // A program's path may have spaces in it too.
        words.len() > 1 && asks_for_a_token() && !self.is_direct() && !self.program.exists()
    }

    /// The command may also stand in a script, or go by a name that we do not know.
    pub(super) fn wraps_a_token_command(&self) -> bool {
        let names_a_cluster = || self.args.iter().any(|word| word.starts_with("--cluster-"));
        self.token_program().is_some()
            || self.arguments().program_meant().is_some() && names_a_cluster()
            || self.args.iter().any(|word| word == "get-token" || word.contains("eks get-token"))
    }
}

/// eks-token is known by its name, or as this very file under another.
fn program_of(word: &str, path: &Path) -> Option<Program> {
    let is_this_file = || std::env::current_exe().is_ok_and(|own| same_file(&own, path));
    Program::named_by(word)
        .or_else(|| (is_path(word) && is_this_file()).then_some(Program::EksToken))
}
