//! Gets an MFA code: from a flag, a command, or the person at the terminal.

use std::time::Duration;

use super::Sessions;
use super::locks::PATIENCE_FOR_A_PERSON;
use crate::auth::cache::Name;
use crate::auth::identity::{Key, Mfa, Step};
use crate::auth::sources::{Purpose, parse_code, program};
use crate::error::{Cause, Error, NoCode, Result};
use crate::system::clock::{HOUR, MINUTE, format_span};
use crate::system::secret::Secret;
use crate::system::shell;
use crate::system::terminal::Terminal;

const PROMPT_PATIENCE: Duration = Duration::from_secs(120);
const TRIES: usize = 3;
/// One failing kubectl command runs us five times in a row.
const QUIET_AFTER_CANCEL: i64 = 10;
/// Together a little more than the 30 s after which a device shows its next code.
const PAUSES_FOR_THE_NEXT_CODE: [u64; 5] = [1, 2, 4, 8, 16];

impl Sessions<'_> {
    /// Gets a code for `step`, and lets `spend` send it.
    pub(super) fn with_code<T>(
        &self,
        step: Step,
        mfa: &Mfa,
        spend: impl FnOnce(&Secret) -> Result<T>,
    ) -> Result<T> {
        if !mfa.has_codes() {
            return Err(Error::config(format!("the {mfa} is a security key or a passkey, which gives no code, and STS takes only codes"))
                .remedy("Add an authenticator app to your IAM user, and put its ARN in mfa_serial or --mfa-serial."));
        }
        // One question at a time for a device, and each code is noted before the next is sought.
        let wait_for_device = || Some(self.cache.lock(mfa.key(), PATIENCE_FOR_A_PERSON));
        let (lock, code) = match (self.interaction.take_code(), &mfa.command) {
            (Some(code), _) => (None, code),
            (None, Some(line)) => (wait_for_device(), self.code_from_command(mfa, line)?),
            (None, None) => {
                let terminal = self.interaction.terminal();
                let terminal =
                    terminal.map_err(|reason| lack(mfa, NoCode::NoTerminal(reason.into())))?;
                (wait_for_device(), self.code_from_prompt(step, mfa, &terminal)?)
            }
        };
        let used = used_note(mfa, &code);
        self.cache.put(used, &(), self.system.clock.now() + 2 * MINUTE, mfa.to_string());
        drop(lock);
        spend(&code).inspect_err(|error| {
            // AWS never looked at it, so it is still good.
            if error.cause.allows_retry(true) {
                self.cache.remove(used);
            }
        })
    }

    fn code_from_command(&self, mfa: &Mfa, line: &str) -> Result<Secret> {
        let words = shell::split(line).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            Error::config("the MFA command has a quote that is never closed").remedy("Close it.")
        })?;
        let mut pauses = PAUSES_FOR_THE_NEXT_CODE.into_iter();
        loop {
            let output = program::run(self.io(), "the MFA command", &words, mfa.key())?;
            let code = parse_code(output.expose()).ok_or_else(|| {
                Error::config(format!(
                    "the MFA command {} did not print a six-digit code",
                    words[0]
                ))
                .remedy("It must print the code and nothing else. It runs without a shell.")
            })?;
            if self.cache.header(used_note(mfa, &code)).is_none() {
                return Ok(code);
            }
            let pause = pauses.next().ok_or_else(|| lack(mfa, NoCode::AlreadyUsed))?;
            self.system
                .log
                .note(format_args!("that MFA code has been used, so we wait for the next"));
            std::thread::sleep(Duration::from_secs(pause));
        }
    }

    fn code_from_prompt(&self, step: Step, mfa: &Mfa, terminal: &Terminal) -> Result<Secret> {
        let Self { system, cache, .. } = self;
        let unanswered = Name::Prompt(mfa.key());
        if self.interaction.purpose != Purpose::Login && cache.header(unanswered).is_some() {
            return Err(lack(mfa, NoCode::JustCancelled));
        }
        // Kept up while we wait, because Ctrl-C gives us no chance to write it afterwards.
        let note_unanswered = || {
            cache.put(
                unanswered,
                &(),
                system.clock.now() + QUIET_AFTER_CANCEL + 1,
                mfa.to_string(),
            );
            true
        };
        terminal.say(&self.reason_for_asking(step, mfa));
        for _ in 0..TRIES {
            let prompt = format!("Enter MFA code for {}: ", mfa.serial);
            let answer = terminal.ask(&prompt, PROMPT_PATIENCE, note_unanswered);
            match answer.filter(|line| !line.trim().is_empty()).map(|line| parse_code(&line)) {
                Some(Some(code)) => {
                    cache.remove(unanswered);
                    cache.put(
                        asked_note(mfa),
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
        Err(lack(mfa, NoCode::NotEntered))
    }

    fn reason_for_asking(&self, step: Step, mfa: &Mfa) -> String {
        let session =
            self.identity.mfa_session.as_ref().filter(|session| session.mfa.serial == mfa.serial);
        let Step::Role(index) = step else {
            let span =
                format_span(session.and_then(|session| session.duration).unwrap_or(0).into());
            return format!("One MFA code will serve all of this device's roles for {span}.\n");
        };
        let mut text =
            format!("The role {} needs an MFA code.\n", self.identity.roles[index].role_arn);
        let is_not_opted_in = session.is_some_and(|session| session.duration.is_none());
        if is_not_opted_in && self.cache.header(asked_note(mfa)).is_some() {
            text += "To enter one code a day, add --mfa-session 12h, or mfa_session = 12h to the profile.\n";
        }
        text
    }
}

fn used_note(mfa: &Mfa, code: &Secret) -> Name {
    Name::Note(Key::builder("used code").add(&mfa.serial).add(code.expose()).finish())
}

fn asked_note(mfa: &Mfa) -> Name {
    Name::Note(mfa.key())
}

fn lack(mfa: &Mfa, why: NoCode) -> Error {
    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into()
}
