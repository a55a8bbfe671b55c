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
/// aws-iam-authenticator, and secrets masked; or why that line would not work. `None` if the entry
/// runs neither.
pub fn replace_peer(exec: &Exec, replacement: &str, env: &Env) -> Option<Result<String, String>> {
    let mut words = exec.args.clone();
    let args = match find_peer(&words) {
        Some(at) => {
            words[at] = replacement.to_owned();
            words[at + 1..].to_vec()
        }
        None => words.iter_mut().find_map(|script| replace_in_script(script, replacement))?,
    };
    words.insert(0, exec.command.clone());
    // Only the shell knows what a script's variables hold.
    let has_variables = args.iter().any(|word| word.contains(['$', '`']));
    let refusal = converted(&args, &exec.environment(env)).err().filter(|_| !has_variables);
    Some(refusal.map_or_else(|| Ok(redact::words(&shell::command_line(&[], &words))), Err))
}

/// Makes the replacement in a shell's script, and gives the arguments that follow it.
fn replace_in_script(script: &mut String, replacement: &str) -> Option<Vec<String>> {
    let pieces: Vec<_> = script.split_whitespace().collect();
    let peer = pieces[find_peer(&pieces.iter().map(|&piece| piece.into()).collect::<Vec<_>>())?];
    let start = peer.as_ptr().addr() - script.as_ptr().addr();
    let end = start + peer.len();

    let rest = script[end..].replace("\\\n", " ");
    let command = rest.split(['|', ';', '&', '\n']).next().unwrap_or_default();
    let mut args = shell::split_posix(command)?;
    args.truncate(args.iter().position(|word| word.contains(['<', '>'])).unwrap_or(args.len()));
    script.replace_range(start..end, &shell::quote(replacement));
    Some(args)
}
