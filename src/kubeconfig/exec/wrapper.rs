//! Entries that get their token through another program, such as `aws-vault exec dev -- aws …`.

use super::compatibility::converted;
use super::{Arguments, Exec};
use crate::kubeconfig::program::{Program, stem};
use crate::kubeconfig::redact;
use crate::system::{Env, shell};

/// More than any real flags before a subcommand; it keeps the search linear.
const MAX_LEADING_WORDS: usize = 40;
/// They run their command on another machine or in a container, where eks-token may be missing.
const REMOTE_RUNNERS: [&str; 6] = ["ssh", "docker", "podman", "nerdctl", "wsl", "kubectl"];

/// The position of the word that runs a program for a token, among a wrapper's arguments.
/// `is_wanted` is given each word, and the program that the arguments after it are meant for.
pub fn find_command(words: &[String], is_wanted: impl Fn(&str, Program) -> bool) -> Option<usize> {
    (0..words.len()).find(|&at| {
        let rest = &words[at + 1..words.len().min(at + MAX_LEADING_WORDS)];
        // The wrapper's own arguments may hold the word too: `aws-vault exec aws -- aws …`.
        let is_a_profile = || {
            let leading = &rest[..Arguments(rest).command_words().first().copied().unwrap_or(0)];
            leading.iter().any(|word| word == "--")
                || words[..at].last().is_some_and(|flag| flag == "--profile")
        };
        Arguments(rest).program_meant().is_some_and(|program| is_wanted(&words[at], program))
            && !is_a_profile()
    })
}

/// Where the AWS CLI or aws-iam-authenticator stands among a wrapper's arguments.
pub fn find_peer(words: &[String]) -> Option<usize> {
    find_command(words, |word, program| Program::peer_named_by(word) == Some(program))
}

pub fn runs_elsewhere(exec: &Exec) -> bool {
    REMOTE_RUNNERS.contains(&stem(&exec.command).as_str())
}

/// Whether the wrapper may look for the word at `at` on another PATH than the person's.
pub fn changes_path(exec: &Exec, at: usize) -> bool {
    let resets = |word: &String| {
        word.starts_with("PATH=") || ["-i", "--ignore-environment"].contains(&word.as_str())
    };
    ["sudo", "doas"].contains(&stem(&exec.command).as_str())
        || exec.env.iter().any(|(name, _)| name == "PATH")
        || exec.args[..at].iter().any(resets)
}

/// A wrapped entry's command line with `replacement` in the place of the AWS CLI or
/// aws-iam-authenticator, and secrets masked; or why that line would not work. `None` if neither
/// program is one of the wrapper's arguments.
pub fn replace_peer(exec: &Exec, replacement: &str, env: &Env) -> Option<Result<String, String>> {
    let at = find_peer(&exec.args)?;
    let mut words = [std::slice::from_ref(&exec.command), &exec.args].concat();
    words[at + 1] = replacement.to_owned();
    let line = redact::words(&shell::command_line(&[], &words));
    Some(check_arguments(&exec.args[at + 1..], exec, env).map(|()| line))
}

/// The AWS CLI or aws-iam-authenticator, if one of the entry's arguments is a shell script that runs
/// it for a token; or why eks-token could not take its place.
///
/// The script itself is never printed, since it can hold a secret in any form.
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
            let peer = Program::peer_named_by(&pieces[at])?;
            Some(check_arguments(&args, exec, env).map(|()| peer))
        })
    })
}

fn check_arguments(args: &[String], exec: &Exec, env: &Env) -> Result<(), String> {
    // Only the shell knows what a script's variables hold.
    let has_variables = args.iter().any(|word| word.contains(['$', '`']));
    if has_variables { Ok(()) } else { converted(args, &exec.environment(env)).map(drop) }
}
