//! Gets an MFA code: from a flag, a command, or the person at the terminal.

use std::cell::Cell;
use std::time::Duration;

use super::{Broker, helper, withheld};
use crate::cache::{Name, Patience};
use crate::error::{Error, Recovery, Result};
use crate::plan::{Key, Mfa};
use crate::secret::Secret;
use crate::system::shell;
use crate::system::terminal::Terminal;

const PROMPT_PATIENCE: Duration = Duration::from_secs(120);
const TRIES: usize = 3;
/// One failing kubectl command runs us five times in a row.
const QUIET_AFTER_CANCEL: i64 = 10;

/// How far a person can be involved.
pub struct Interaction {
    /// The caller allows prompts, if there is a terminal for them.
    pub attended: bool,
    /// The person came to answer, so a cancelled prompt does not hold the next one back.
    pub requested: bool,
    /// Whether a `credential_process` may be started.
    pub may_run_helper: bool,
    /// Whether what works only once may be spent: an MFA code that we fetch, or a refresh token.
    pub may_spend: bool,
    /// From `--mfa-code`. It works once, so it is taken on use.
    pub code: Cell<Option<Secret>>,
}

impl Interaction {
    pub fn terminal(&self) -> std::result::Result<Terminal, &'static str> {
        if self.attended { Terminal::open() } else { Err("the caller is not interactive") }
    }
}

pub fn code(broker: &Broker<'_>, mfa: &Mfa) -> Result<Secret> {
    if let Some(code) = broker.interaction.code.take() {
        return Ok(code);
    }
    if !broker.interaction.may_spend {
        return Err(withheld(format!("it needs an MFA code for {}", mfa.serial)));
    }
    let device = Key::builder("mfa").add(&mfa.serial).finish();
    match &mfa.command {
        Some(line) => {
            let _lock = broker.cache.lock(device, Patience::ForAPerson)?;
            from_command(broker, line)
        }
        None => {
            let terminal =
                broker.interaction.terminal().map_err(|reason| cannot_ask(mfa, reason))?;
            let _lock = broker.cache.lock(device, Patience::ForAPerson)?;
            from_prompt(broker, mfa, &terminal, Name::Prompt(device))
        }
    }
}

/// Six digits, however an authenticator app has spaced them.
pub fn parse_code(text: &str) -> Option<Secret> {
    let digits: String = text.split_whitespace().collect();
    (digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| Secret::new(digits))
}

pub fn cannot_ask(mfa: &Mfa, reason: &str) -> Error {
    Error::login(format!("it needs an MFA code for {}, and {reason}", mfa.serial))
        .recovery(Recovery::ServeCached)
}

fn from_command(broker: &Broker<'_>, line: &str) -> Result<Secret> {
    let words = shell::split(line).filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| {
        Error::config("the MFA command has a quote that is never closed").remedy("Close it.")
    })?;
    parse_code(&helper::run(broker, "the MFA command", &words)?).ok_or_else(|| {
        Error::config(format!("the MFA command {} did not print a six-digit code", words[0]))
            .remedy("It must print the code and nothing else. It runs without a shell.")
    })
}

fn from_prompt(
    broker: &Broker<'_>,
    mfa: &Mfa,
    terminal: &Terminal,
    unanswered: Name,
) -> Result<Secret> {
    let Broker { system, cache, interaction, .. } = broker;
    if !interaction.requested && cache.get::<()>(unanswered).is_some() {
        return Err(cannot_ask(mfa, "its prompt was cancelled a moment ago"));
    }
    // Kept up while we wait, because Ctrl-C gives us no chance to write it afterwards.
    let note_unanswered = || {
        cache.put(unanswered, &(), system.clock.now() + QUIET_AFTER_CANCEL + 1, mfa.serial.clone())
    };
    for _ in 0..TRIES {
        let answer = terminal.ask(
            &format!("Enter MFA code for {}: ", mfa.serial),
            PROMPT_PATIENCE,
            note_unanswered,
        );
        system.deadline.restart();
        match answer.filter(|line| !line.trim().is_empty()).map(|line| parse_code(&line)) {
            Some(Some(code)) => {
                cache.remove(unanswered);
                return Ok(code);
            }
            Some(None) => terminal.say("An MFA code is six digits.\n"),
            None => break,
        }
    }
    Err(cannot_ask(mfa, "none was entered"))
}
