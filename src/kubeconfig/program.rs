//! Recognises the token programs that an `exec` entry can run, and chooses how an entry should name
//! eks-token.

use std::path::{Path, PathBuf, is_separator};

use crate::error::{Error, Result};
use crate::system::Env;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Program {
    EksToken,
    AwsCli,
    Authenticator,
}

impl Program {
    /// Recognises a program by its file name alone. Former names and the versioned names of
    /// downloaded releases are recognised too.
    pub fn named_by(command: &str) -> Option<Self> {
        let stem = stem(command);
        let is_release = |rest: &str| {
            let version = rest.strip_prefix(['_', '-']).map(|rest| rest.trim_start_matches('v'));
            version.is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
        };
        match stem.as_str() {
            "eks-token" => Some(Self::EksToken),
            "aws" | "aws2" | "awsv2" | "aws-cli.aws" => Some(Self::AwsCli),
            "aws-iam-authenticator" | "heptio-authenticator-aws" => Some(Self::Authenticator),
            other if other.strip_prefix("aws-iam-authenticator").is_some_and(is_release) => {
                Some(Self::Authenticator)
            }
            _ => None,
        }
    }

    /// Returns the program if `command` is one that eks-token replaces: the AWS CLI or
    /// aws-iam-authenticator.
    pub fn other_plugin_named_by(command: &str) -> Option<Self> {
        Self::named_by(command).filter(|&program| program != Self::EksToken)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::EksToken => "eks-token",
            Self::AwsCli => "aws",
            Self::Authenticator => "aws-iam-authenticator",
        }
    }
}

/// Returns a command's file name in lower case, without `.exe` or `.cmd`. Both `/` and `\` are
/// separators, because a kubeconfig may come from another operating system.
pub fn stem(command: &str) -> String {
    let name = command.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    [".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// Whether `command` starts a Windows program from Linux, as WSL allows.
pub fn crosses_to_windows(command: &str, env: &Env) -> bool {
    let can_start = || command.contains('/') || find_on_path(command, env).is_some();
    cfg!(unix) && command.to_ascii_lowercase().ends_with(".exe") && can_start()
}

/// Whether a command is a path, on any system, rather than a name to look up.
pub fn is_path(command: &str) -> bool {
    command.contains(['/', '\\'])
}

/// Looks up a bare name in `PATH` as client-go does, without resolving symlinks. Like client-go,
/// this refuses a match in a relative folder.
pub fn find_on_path(name: &str, env: &Env) -> Option<PathBuf> {
    let mut names = crate::system::child::file_names(name.as_ref(), env).into_iter();
    let found = names.find_map(|name| which::which_in_global(name, env.raw("PATH")).ok()?.next());
    found.filter(|found| found.is_absolute())
}

/// How an `exec` entry can name the running eks-token: by its full path or, if it is on `PATH`, by
/// its bare name.
pub struct OwnCommand {
    pub full_path: String,
    pub is_on_path: bool,
}

impl OwnCommand {
    pub fn find(env: &Env) -> Result<Self> {
        let unknown = |why: &dyn std::fmt::Display| {
            Error::other(format!("cannot tell where eks-token is installed: {why}"))
        };
        let running = std::env::current_exe().map_err(|cause| unknown(&cause))?;
        let on_path = find_on_path(Program::EksToken.name(), env);
        let invoked =
            std::env::args_os().next().filter(|name| name.to_string_lossy().contains(is_separator));
        // `current_exe` resolves symlinks. Prefer an unresolved path, because a package manager's
        // symlink survives an upgrade and its target may not.
        let candidates = [invoked.and_then(|path| std::path::absolute(path).ok()), on_path.clone()];
        let full_path = candidates
            .into_iter()
            .flatten()
            .find(|path| same_file(path, &running))
            .unwrap_or(running);
        let full_path = full_path
            .into_os_string()
            .into_string()
            .map_err(|_| unknown(&"its path is not Unicode"))?;
        Ok(Self { full_path, is_on_path: on_path.is_some() })
    }

    /// Returns the `command` to write: the bare name if eks-token is on `PATH` and `absolute` is
    /// false, and otherwise the full path.
    pub fn spelled(&self, absolute: bool) -> &str {
        if absolute || !self.is_on_path { &self.full_path } else { Program::EksToken.name() }
    }
}

pub fn same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_known_by_its_file_name() {
        for (command, want) in [
            ("aws", Some(Program::AwsCli)),
            (r"C:\Program Files\Amazon\AWSCLIV2\AWS.EXE", Some(Program::AwsCli)),
            ("./bin/aws-iam-authenticator", Some(Program::Authenticator)),
            ("/opt/homebrew/bin/eks-token", Some(Program::EksToken)),
            ("aws2", Some(Program::AwsCli)),
            ("heptio-authenticator-aws", Some(Program::Authenticator)),
            ("aws-iam-authenticator_0.6.11_linux_amd64", Some(Program::Authenticator)),
            ("aws-iam-authenticator-as-admin", None),
            ("aws-vault", None),
            ("/opt/aws/wrapper", None),
            ("", None),
        ] {
            assert_eq!(Program::named_by(command), want, "{command}");
        }
    }
}
