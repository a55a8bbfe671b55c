//! Inspects `exec` entries that run the token command through a wrapper program, such as
//! `aws-vault exec dev -- aws …`.
//!
//! A "peer" is one of the two programs that eks-token replaces: the AWS CLI or
//! aws-iam-authenticator.

use super::compatibility::converted;
use super::{Arguments, Exec};
use crate::kubeconfig::program::{Program, stem};
use crate::kubeconfig::redact;
use crate::system::{Env, shell};

/// How far after a program's name to look for its subcommand. No real command has this many flags
/// before the subcommand, and the limit keeps the search linear.
const MAX_LEADING_WORDS: usize = 40;
/// Wrappers that run their command on another machine or in a container, where eks-token may not be
/// installed.
const REMOTE_RUNNERS: [&str; 6] = ["ssh", "docker", "podman", "nerdctl", "wsl", "kubectl"];

/// Returns the position of the program that makes the token among a wrapper's arguments.
/// `is_wanted` receives each candidate, and the program that the arguments after it were written
/// for.
pub fn find_command(words: &[String], is_wanted: impl Fn(&str, Program) -> bool) -> Option<usize> {
    (0..words.len()).find(|&at| {
        let rest = &words[at + 1..words.len().min(at + MAX_LEADING_WORDS)];
        // One of the wrapper's own arguments may look like the program. In
        // `aws-vault exec aws -- aws …`, the first `aws` is the name of a profile.
        let is_profile_name = || {
            let leading = &rest[..Arguments(rest).command_words().first().copied().unwrap_or(0)];
            leading.iter().any(|word| word == "--")
                || words[..at].last().is_some_and(|flag| flag == "--profile")
        };
        Arguments(rest).intended_program().is_some_and(|program| is_wanted(&words[at], program))
            && !is_profile_name()
    })
}

/// Returns the position of the AWS CLI or aws-iam-authenticator among a wrapper's arguments.
pub fn find_peer(words: &[String]) -> Option<usize> {
    find_command(words, |word, program| Program::other_plugin_named_by(word) == Some(program))
}

/// Whether the entry's wrapper runs its command on another machine or in a container.
pub fn runs_elsewhere(exec: &Exec) -> bool {
    REMOTE_RUNNERS.contains(&stem(&exec.command).as_str())
}

/// Whether the wrapper may look up the program in `args[at]` on a different `PATH` from the one in
/// the user's shell.
pub fn changes_path(exec: &Exec, at: usize) -> bool {
    let overrides_path = |word: &String| {
        word.starts_with("PATH=") || ["-i", "--ignore-environment"].contains(&word.as_str())
    };
    ["sudo", "doas"].contains(&stem(&exec.command).as_str())
        || exec.env.iter().any(|(name, _)| name == "PATH")
        || exec.args[..at].iter().any(overrides_path)
}

/// Returns a wrapped entry's command line for display, with secrets masked and `replacement` in
/// place of the AWS CLI or aws-iam-authenticator. The error says why that line would not work.
/// Returns `None` if neither program is among the wrapper's arguments.
pub fn replace_peer(exec: &Exec, replacement: &str, env: &Env) -> Option<Result<String, String>> {
    let at = find_peer(&exec.args)?;
    let mut words = [std::slice::from_ref(&exec.command), &exec.args].concat();
    words[at + 1] = replacement.to_owned();
    let line = redact::words(&shell::command_line(&[], &words));
    Some(check_arguments(&exec.args[at + 1..], exec, env).map(|()| line))
}

/// Looks for a shell script among the entry's arguments that gets a token from the AWS CLI or
/// aws-iam-authenticator, and returns that program. The error says why eks-token could not replace
/// it. Returns `None` if there is no such script.
///
/// The script itself must never be printed, because it can hold a secret in any form.
pub fn peer_in_script(exec: &Exec, env: &Env) -> Option<Result<Program, String>> {
    exec.args.iter().find_map(|script| {
        let script = script.replace("\\\n", " ");
        script.split(['|', ';', '&', '\n']).find_map(|command| {
            let pieces: Vec<_> = command.split_whitespace().map(String::from).collect();
            let at = find_peer(&pieces)?;
            let mut args = shell::split_posix(&pieces[at + 1..].join(" "))?;
            args.truncate(
                args.iter().position(|word| word.contains(['<', '>'])).unwrap_or(args.len()),
            );
            let peer = Program::other_plugin_named_by(&pieces[at])?;
            Some(check_arguments(&args, exec, env).map(|()| peer))
        })
    })
}

fn check_arguments(args: &[String], exec: &Exec, env: &Env) -> Result<(), String> {
    // Arguments that use shell variables cannot be checked, because only the shell knows their
    // values.
    let has_variables = args.iter().any(|word| word.contains(['$', '`']));
    if has_variables { Ok(()) } else { converted(args, &exec.environment(env)).map(drop) }
}
