//! Gets an MFA code from `--mfa-code`, from the MFA command, or from a prompt at the terminal.

use std::time::Duration;

use super::context::IdentityContext;
use super::locks::INTERACTIVE_LOCK_TIMEOUT;
use crate::auth::cache::EntryName;
use crate::auth::cache::cooldown::{Attempt, Cooldown, KUBECTL_RETRIES};
use crate::auth::identity::{Digest, Mfa, Step};
use crate::auth::sources::{Purpose, parse_code, program};
use crate::error::{Cause, Error, NoCode, Refusal, Result};
use crate::system::clock::{HOUR, MINUTE, format_span};
use crate::system::secret::Secret;
use crate::system::shell;
use crate::system::terminal::Terminal;

const PROMPT_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_PROMPTS: usize = 3;
const WRONG_CODE: &str =
    "AWS did not accept that code. A code works only once, so you may have to wait for the next.\n";
/// The seconds to wait between runs of an MFA command that prints a code which was already used.
/// They add up to just over 30 seconds, after which a device produces its next code.
const PAUSES_FOR_THE_NEXT_CODE: [u64; 5] = [1, 2, 4, 8, 16];

/// Gets an MFA code for `step`, and passes it to `send`, which sends it to STS. If STS refuses a
/// code that the user has just typed, they are asked again.
pub fn with_code<T>(
    context: &IdentityContext<'_>,
    step: Step,
    mfa: &Mfa,
    send: impl Fn(&Secret) -> Result<T>,
) -> Result<T> {
    if !mfa.has_codes() {
        return Err(Error::config(format!("the {mfa} is a security key or a passkey, which gives no code, and STS takes only codes"))
                .remedy("Add an authenticator app to your IAM user, and put its ARN in mfa_serial or --mfa-serial."));
    }
    let is_typed = !context.interaction.has_code() && mfa.command.is_none();
    let is_mistyped = |outcome: &Result<T>| {
        is_typed && outcome.as_ref().is_err_and(|it| it.refusal() == Some(Refusal::WrongMfaCode))
    };
    let mut outcome = send_one_code(context, mfa, &reason_for_asking(context, step, mfa), &send);
    for _ in 1..MAX_PROMPTS {
        if is_mistyped(&outcome) {
            outcome = send_one_code(context, mfa, WRONG_CODE, &send);
        }
    }
    // Otherwise each of kubectl's retries would begin another round of prompts.
    if is_mistyped(&outcome) {
        prompt_cooldown(context, mfa).start(KUBECTL_RETRIES);
    }
    outcome
}

/// Gets one MFA code, records it as used, and passes it to `send`. `introduction` is shown before a
/// prompt.
fn send_one_code<T>(
    context: &IdentityContext<'_>,
    mfa: &Mfa,
    introduction: &str,
    send: impl Fn(&Secret) -> Result<T>,
) -> Result<T> {
    // The device's lock allows one prompt or MFA command at a time. It is held until the code is
    // recorded as used, so that the next process's MFA command does not reuse that code.
    let lock_device = || Some(context.cache.lock(mfa.key(), INTERACTIVE_LOCK_TIMEOUT));
    let (lock, code) = match (context.interaction.take_code(), &mfa.command) {
        (Some(code), _) => (None, code),
        (None, Some(line)) => (lock_device(), code_from_command(context, mfa, line)?),
        (None, None) => {
            let terminal = context.interaction.terminal();
            let terminal =
                terminal.map_err(|reason| no_code_error(mfa, NoCode::NoTerminal(reason.into())))?;
            (lock_device(), code_from_prompt(context, mfa, introduction, &terminal)?)
        }
    };
    let used = used_code_entry(mfa, &code);
    context.cache.put(used, &(), context.system.clock.now() + 2 * MINUTE, mfa.to_string());
    drop(lock);
    send(&code).inspect_err(|error| {
        // AWS did not act on the request, so the MFA code can still be used.
        if error.cause.allows_retry(true) {
            context.cache.remove(used);
        }
    })
}

fn code_from_command(context: &IdentityContext<'_>, mfa: &Mfa, line: &str) -> Result<Secret> {
    let words = shell::split(line).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| {
        Error::config("the MFA command has a quote that is never closed").remedy("Close it.")
    })?;
    let mut pauses = PAUSES_FOR_THE_NEXT_CODE.into_iter();
    loop {
        let output = program::run(context.io(), "the MFA command", &words, mfa.key())?;
        let code = parse_code(output.expose()).ok_or_else(|| {
            Error::config(format!("the MFA command {} did not print a six-digit code", words[0]))
                .remedy("It must print the code and nothing else. It runs without a shell.")
        })?;
        if context.cache.header(used_code_entry(mfa, &code)).is_none() {
            return Ok(code);
        }
        let pause = pauses.next().ok_or_else(|| no_code_error(mfa, NoCode::AlreadyUsed))?;
        context
            .system
            .log
            .note(format_args!("that MFA code has been used, so we wait for the next"));
        std::thread::sleep(Duration::from_secs(pause));
    }
}

fn code_from_prompt(
    context: &IdentityContext<'_>,
    mfa: &Mfa,
    introduction: &str,
    terminal: &Terminal,
) -> Result<Secret> {
    let IdentityContext { system, cache, .. } = context;
    let prompt_cooldown = prompt_cooldown(context, mfa);
    if context.interaction.purpose != Purpose::Login && prompt_cooldown.is_active() {
        return Err(no_code_error(mfa, NoCode::JustAsked));
    }
    // The cooldown stops kubectl's retries from prompting again after a cancelled prompt. It is
    // written while we wait, because Ctrl-C leaves no chance to write it afterwards.
    let extend_cooldown = || {
        // The cooldown is restarted only once a second, so it must last one extra second.
        prompt_cooldown.start(KUBECTL_RETRIES + 1);
        true
    };
    terminal.say(introduction);
    for _ in 0..MAX_PROMPTS {
        let prompt = format!("Enter MFA code for {}: ", mfa.serial);
        let answer = terminal.ask(&prompt, PROMPT_TIMEOUT, extend_cooldown);
        match answer.filter(|line| !line.trim().is_empty()).map(|line| parse_code(&line)) {
            Some(Some(code)) => {
                prompt_cooldown.end();
                cache.put(
                    recent_prompt_entry(mfa),
                    &(),
                    system.clock.now() + 12 * HOUR,
                    mfa.to_string(),
                );
                return Ok(code);
            }
            Some(None) => terminal.say("An MFA code is six digits.\n"),
            None => break,
        }
    }
    Err(no_code_error(mfa, NoCode::NotEntered))
}

fn prompt_cooldown<'a>(context: &IdentityContext<'a>, mfa: &Mfa) -> Cooldown<'a> {
    Cooldown::of(context.cache, &Attempt::MfaPrompt { device: mfa.key() })
}

fn reason_for_asking(context: &IdentityContext<'_>, step: Step, mfa: &Mfa) -> String {
    let session =
        context.identity.mfa_session.as_ref().filter(|session| session.mfa.serial == mfa.serial);
    let Step::Role(index) = step else {
        let span = format_span(session.and_then(|session| session.duration).unwrap_or(0).into());
        return format!("One MFA code will serve all of this device's roles for {span}.\n");
    };
    let mut text =
        format!("The role {} needs an MFA code.\n", context.identity.roles[index].role_arn);
    let is_not_opted_in = session.is_some_and(|session| session.duration.is_none());
    if is_not_opted_in && context.cache.header(recent_prompt_entry(mfa)).is_some() {
        text += "To enter one code a day, add --mfa-session 12h, or mfa_session = 12h to the profile.\n";
    }
    text
}

/// Returns the name of the cache entry which records that `code` has been used.
fn used_code_entry(mfa: &Mfa, code: &Secret) -> EntryName {
    EntryName::Note(Digest::builder("used code").add(&mfa.serial).add(code.expose()).finish())
}

/// Returns the name of the cache entry which records that the user recently typed a code for this
/// device. If they are prompted again, the prompt suggests `--mfa-session`.
fn recent_prompt_entry(mfa: &Mfa) -> EntryName {
    EntryName::Note(mfa.key())
}

fn no_code_error(mfa: &Mfa, why: NoCode) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into()
}
