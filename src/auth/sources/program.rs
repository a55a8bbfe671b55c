//! Runs the programs that a user names, and notices when one of them leads back to itself.

use std::time::Duration;

use super::SourceContext;
use crate::auth::identity::{Digest, RUNNING_VARIABLE};
use crate::error::{Cause, Error, Result};
use crate::system::secret::{Secret, redact};
use crate::system::{Env, child};

/// A helper may wait for a person to sign in.
const TIMEOUT: Duration = Duration::from_secs(300);
/// Ends a loop of helpers that never repeats itself exactly.
const MAX_NESTING: usize = 20;

/// Returns what the program printed. `role` says what it is to us, and `key` names it to the
/// eks-token processes that it may start.
pub fn run(io: SourceContext<'_>, role: &str, words: &[String], key: Digest) -> Result<Secret> {
    let SourceContext { system, interaction, .. } = io;
    let program = format!("{role} {}", words[0]);
    let running: Vec<_> = running(&system.env).chain([key]).map(|key| key.to_string()).collect();
    let env = system.env.with([(RUNNING_VARIABLE, running.join(","))]);

    system.log.note(format_args!("running {program}"));
    let output = child::run(words, &env, interaction.terminal().ok(), TIMEOUT).map_err(|cause| {
        Error::config(format!("cannot run {program}: {cause}"))
            .remedy("Check that it is on PATH, or give its full path, in quotes if that holds a space. It runs without a shell.")
    })?;
    let stdout = Secret::new(output.stdout);
    if output.status.success() {
        return Ok(stdout);
    }
    let (status, stderr) = (output.status.to_string(), presentable(&output.stderr, &system.env));
    let error = Error::from(Cause::ProgramFailed { program, status, stderr });
    Err(match shell_syntax_in(words) {
        // By hand it would work, which explains nothing.
        Some(syntax) => error.remedy(format!(
            "It runs without a shell, so the {syntax} in it was passed on as plain text. Put the line in a script, and name that script instead."
        )),
        None => error,
    })
}

/// A word that has a space was quoted, and the word after `-c` is for a shell that the line names.
fn shell_syntax_in(words: &[String]) -> Option<&'static str> {
    let bare = words.windows(2).filter(|pair| pair[0] != "-c" && !pair[1].contains(' '));
    let mut bare = bare.map(|pair| &pair[1]);
    bare.find_map(|word| ["|", "&&", ";", ">", "$", "`"].into_iter().find(|it| word.contains(it)))
}

/// Fails if one of these programs has started us. Waiting for its lock would be a deadlock.
pub fn check_no_loop(env: &Env, mut keys: impl Iterator<Item = Digest>) -> Result<()> {
    let running: Vec<_> = running(env).collect();
    if running.len() < MAX_NESTING && !keys.any(|key| running.contains(&key)) {
        return Ok(());
    }
    Err(Error::config("a program that eks-token started has called eks-token back for the same identity, which is a loop")
        .remedy("Have the credential_process or MFA command use another profile."))
}

/// Whether a program that another eks-token started has started us.
pub fn is_nested(env: &Env) -> bool {
    running(env).next().is_some()
}

fn running(env: &Env) -> impl Iterator<Item = Digest> {
    env.get(RUNNING_VARIABLE).unwrap_or_default().split(',').filter_map(Digest::parse)
}

/// Without control characters, or the secrets that we handed to the program.
pub fn presentable(stderr: &str, env: &Env) -> String {
    let secrets: Vec<_> = env.secrets().map(Secret::new).collect();
    redact(stderr, &secrets.iter().collect::<Vec<_>>())
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
