//! Runs the external programs that the user configures: a `credential_process`, an MFA command or
//! an OIDC token command. Also detects when such a program calls eks-token back in a loop.

use std::time::Duration;

use super::SourceContext;
use crate::auth::identity::{Digest, RUNNING_VARIABLE};
use crate::error::{Cause, Error, Result};
use crate::system::secret::{Secret, redact};
use crate::system::{Env, child, shell};

/// The timeout is long because the program may wait for the user to sign in.
const TIMEOUT: Duration = Duration::from_secs(300);
/// The limit on nested programs. It stops a loop in which every program has a different digest, and
/// which a search for a repeated digest would therefore miss.
const MAX_NESTING: usize = 20;

/// Runs the command line `words` without a shell, and returns its stdout.
///
/// `role` describes the program in messages, such as "the credential_process". `key` is added to
/// [`RUNNING_VARIABLE`] in the program's environment, so that any eks-token that the program starts
/// can detect a loop.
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
    let (status, stderr) =
        (output.status.to_string(), sanitize_stderr(&output.stderr, &system.env));
    let error = Error::from(Cause::ProgramFailed { program, status, stderr });
    Err(match shell::syntax_in(words) {
        // The same line works when the user types it into a shell, so explain the difference.
        Some(syntax) => error.remedy(format!(
            "It runs without a shell, so the {syntax} in it was passed on as plain text. Put the line in a script, and name that script instead."
        )),
        None => error,
    })
}

/// Fails if this process was started, directly or not, by one of the programs that `keys` identify,
/// or if programs are nested too deeply. The outer eks-token holds that program's lock while it
/// waits for us, so waiting for the lock would deadlock.
pub fn check_no_loop(env: &Env, mut keys: impl Iterator<Item = Digest>) -> Result<()> {
    let running: Vec<_> = running(env).collect();
    if running.len() < MAX_NESTING && !keys.any(|key| running.contains(&key)) {
        return Ok(());
    }
    Err(Error::config("a program that eks-token started has called eks-token back for the same identity, which is a loop")
        .remedy("Have the credential_process or MFA command use another profile."))
}

/// Whether this process was started by a program that another eks-token is running.
pub fn is_nested(env: &Env) -> bool {
    running(env).next().is_some()
}

/// The digests of the programs that outer eks-token processes are running.
fn running(env: &Env) -> impl Iterator<Item = Digest> {
    env.get(RUNNING_VARIABLE).unwrap_or_default().split(',').filter_map(Digest::parse)
}

/// Makes a program's stderr safe to show. Redacts the secrets that the program received in `env`,
/// and removes control characters other than newlines and tabs.
pub fn sanitize_stderr(stderr: &str, env: &Env) -> String {
    let secrets: Vec<_> = env.secrets().map(Secret::new).collect();
    redact(stderr, &secrets.iter().collect::<Vec<_>>())
        .replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
