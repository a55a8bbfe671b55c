//! The `exec` section of a kubeconfig user: reading it, telling which program it runs, and writing
//! it.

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
pub use write::{NewExec, arguments_in, set_arguments};

/// An `exec` section as it was read from a kubeconfig.
pub struct Exec {
    pub api_version: Option<String>,
    /// The `command` field as it is written, with a relative path left unresolved.
    pub command: String,
    /// What client-go runs: a bare name to look up in `PATH`, or an absolute path.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// The names and values in `env`. The values may be secrets.
    pub env: Vec<(String, String)>,
    pub interactive_mode: Option<String>,
    pub provide_cluster_info: bool,
    /// The line of the first argument or `env` value that YAML reads as a number or a boolean
    /// because it is not quoted.
    non_string_line: Option<usize>,
}

/// The program that makes an entry's token, and where the entry names it.
pub struct TokenProgram {
    pub program: Program,
    /// The program's position in `args` if a wrapper runs it, or `None` if it is the `command`.
    pub wrapped_at: Option<usize>,
}

impl Exec {
    pub(super) fn read(origin: &Location, fields: Fields<'_>) -> Result<Self, Problem> {
        let command = fields.text("command")?.unwrap_or_default();
        let variable = |node| {
            let pair = Fields::of(node, "an item of `env`")?;
            Ok((pair.text("name")?.unwrap_or_default(), pair.text("value")?.unwrap_or_default()))
        };
        let (env, args) = (fields.list("env")?, fields.list("args")?);
        let values = env.iter().filter_map(|variable| variable.get("value"));
        let mut strings = args.iter().copied().chain(values);
        Ok(Self {
            non_string_line: strings
                .find(|node| matches!(node.data(), Value::Number(_) | Value::Bool(_)))
                .map(|node| node.line()),
            api_version: fields.text("apiVersion")?,
            program: if command.contains(is_separator) {
                origin.resolve(&command)
            } else {
                PathBuf::from(&command)
            },
            command,
            args: args
                .into_iter()
                .map(|arg| text(arg, "an item of `args`"))
                .collect::<Result<_, _>>()?,
            env: env.iter().copied().map(variable).collect::<Result<_, _>>()?,
            interactive_mode: fields.text("interactiveMode")?,
            provide_cluster_info: fields.is_true("provideClusterInfo"),
        })
    }

    /// Returns the plugin's environment: kubectl's own (`inherited`), overridden by the entry's
    /// `env`.
    pub fn environment(&self, inherited: &Env) -> Env {
        inherited.with(self.env.iter().map(|(name, value)| (name, value)))
    }

    /// The AWS profile that the entry itself names, in its arguments or its `env`.
    pub fn profile(&self) -> Option<String> {
        let ([option], env) =
            (self.arguments().values(["profile"]), self.environment(&Env::default()));
        option.or(env.get("AWS_PROFILE")).or(env.get("AWS_DEFAULT_PROFILE")).map(Into::into)
    }

    pub fn arguments(&self) -> Arguments<'_> {
        Arguments(&self.args)
    }

    /// Finds eks-token, the AWS CLI or aws-iam-authenticator, either in `command` or among the
    /// arguments of a wrapper.
    pub fn token_program(&self) -> Option<TokenProgram> {
        if let Some(program) = program_of(&self.command, &self.program) {
            return Some(TokenProgram { program, wrapped_at: None });
        }
        let program_of_argument = |word: &str| program_of(word, word.as_ref());
        let at = wrapper::find_command(&self.args, |word, meant_for| {
            program_of_argument(word).is_some_and(|it| it == meant_for || it == Program::EksToken)
        })?;
        Some(TokenProgram { program: program_of_argument(&self.args[at])?, wrapped_at: Some(at) })
    }

    /// Whether `command` itself is eks-token, the AWS CLI or aws-iam-authenticator, with no
    /// wrapper.
    pub fn is_direct(&self) -> bool {
        program_of(&self.command, &self.program).is_some()
    }

    /// Whether `command` mistakenly holds a whole command line, such as `aws eks get-token`.
    /// kubectl does not split it into words as a shell would.
    pub(super) fn is_a_whole_command_line(&self) -> bool {
        let words: Vec<_> = self.command.split_whitespace().collect();
        let asks_for_a_token =
            || Program::named_by(words[0]).is_some() || words.contains(&"get-token");
        // Spaces alone prove nothing, because a program's path may contain them.
        words.len() > 1 && asks_for_a_token() && !self.is_direct() && !self.program.exists()
    }

    /// Whether the arguments appear to request an EKS token. Unlike [`Self::token_program`], this
    /// also detects a command inside a shell script and a program with an unknown name.
    pub(super) fn wraps_a_token_command(&self) -> bool {
        let names_a_cluster = || self.args.iter().any(|word| word.starts_with("--cluster-"));
        self.token_program().is_some()
            || self.arguments().intended_program().is_some() && names_a_cluster()
            || self.args.iter().any(|word| word == "get-token" || word.contains("eks get-token"))
    }
}

/// Identifies a program by the file name in `word`. A renamed eks-token is recognised too, if
/// `path` leads to the running executable.
fn program_of(word: &str, path: &Path) -> Option<Program> {
    let is_running_executable = || std::env::current_exe().is_ok_and(|own| same_file(&own, path));
    Program::named_by(word)
        .or_else(|| (is_path(word) && is_running_executable()).then_some(Program::EksToken))
}
