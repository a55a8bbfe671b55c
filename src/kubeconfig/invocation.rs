//! What an exec entry's command line does, as far as its words show.

use super::entries::Exec;
use super::program::Program;
use super::redact;
use crate::system::shell;

/// The program whose way of asking for a token `args` follow. Flags may stand anywhere among the words.
pub fn dialect(args: &[impl AsRef<str>]) -> Option<Program> {
    // A flag's value is no subcommand, and a cluster may well be named `token`.
    let mut words = Vec::new();
    let mut value_is_next = false;
    for arg in args.iter().map(AsRef::as_ref) {
        let is_flag = arg.starts_with('-');
        if !is_flag && !value_is_next {
            words.push(arg);
        }
        value_is_next = is_flag && !arg.contains('=') && !is_switch(arg);
    }
    match words[..] {
        ["eks", "get-token", ..] => Some(Program::AwsCli),
        ["token", ..] => Some(Program::Authenticator),
        ["get", ..] => Some(Program::EksToken),
        _ => None,
    }
}

/// The flags without a value that can come before a subcommand.
fn is_switch(flag: &str) -> bool {
    flag.starts_with("--no-") || matches!(flag, "--debug" | "--verbose" | "--cli-auto-prompt")
}

/// For an entry that runs a peer through another program, such as `aws-vault exec … -- aws` or `sh -c`: its command
/// line with `replacement` in the peer's place, and secrets masked.
pub fn unwrapped(exec: &Exec, replacement: &str) -> Option<String> {
    let mut words = exec.args.clone();
    if let Some(at) = find_peer(&exec.args) {
        words[at] = replacement.to_owned();
    } else {
        words.iter_mut().find_map(|script| {
            let pieces: Vec<_> = script.split_whitespace().collect();
            let at = find_peer(&pieces)?;
            let start = pieces[at].as_ptr().addr() - script.as_ptr().addr();
            script.replace_range(start..start + pieces[at].len(), &shell::quote(replacement));
            Some(())
        })?;
    }
    words.insert(0, exec.command.clone());
    Some(redact::words(&shell::command_line(&[], &words)))
}

fn find_peer(words: &[impl AsRef<str>]) -> Option<usize> {
    (0..words.len()).find(|&at| {
        let peer =
            Program::named_by(words[at].as_ref()).filter(|&program| program != Program::EksToken);
        peer.is_some() && peer == dialect(&words[at + 1..words.len().min(at + MAX_LEADING_WORDS)])
    })
}

/// More than any real flags before a subcommand; it keeps the search linear.
const MAX_LEADING_WORDS: usize = 40;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dialect_is_told_by_subcommands_and_not_by_values() {
        for (args, want) in [
            ("--region eu-west-1 eks get-token --cluster-name token", Some(Program::AwsCli)),
            ("--debug eks --profile=get get-token", Some(Program::AwsCli)),
            ("--profile eks token -i get-token", Some(Program::Authenticator)),
            ("get --profile eks --cluster-name get-token", Some(Program::EksToken)),
            ("sts get-caller-identity", None),
            ("", None),
        ] {
            assert_eq!(dialect(&args.split_whitespace().collect::<Vec<_>>()), want, "{args}");
        }
    }
}
