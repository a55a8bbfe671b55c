//! Begins an Identity Center sign-in: when a person asks for one, or when `get` finds that it must.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::SignInRefresher;
use super::file::{self, Locked, Room};
use crate::auth::aws::client::Aws;
use crate::auth::cache::Name;
use crate::auth::identity::{Key, Portal, SignIn, SignInMode};
use crate::auth::sign_in::sign_out_times;
use crate::auth::sources::Interaction;
use crate::auth::sources::sso::{self, Method, SignInPrompter};
use crate::error::{Cause, Error, Result};
use crate::system::clock::{HOUR, MINUTE};
use crate::system::terminal::Terminal;
use crate::system::text::printable;
use crate::system::{Log, browser};

const QUESTION_PATIENCE: Duration = Duration::from_secs(300);
/// Longer than the question and the browser together may take.
const TURN_PATIENCE: Duration = Duration::from_secs(1000);
/// kubectl runs us five times in a row for one failing command.
const QUIET_AFTER_A_QUESTION: i64 = 30;
/// Desktop clients retry for ever, so this doubles with each tab that is left alone, up to an hour.
const QUIET_AFTER_A_TAB: i64 = 5 * MINUTE;

/// An offer that nobody took up.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Unanswered {
    quiet_until: i64,
    tabs: u32,
}

impl SignInRefresher<'_> {
    /// Signs in now, and tells the person what to do on stderr.
    pub fn begin(&self, aws: &Aws, method: Method) -> Result<()> {
        self.run(aws, method, &AtStderr(&self.system.log))
    }

    /// Runs `sign_in` while no other process does, so that the first opens a tab and the rest find its result.
    pub fn in_turn<T>(&self, sign_in: impl FnOnce() -> T) -> T {
        let Self { system, cache, .. } = self;
        let explain = || {
            system
                .log
                .tell(format_args!("Waiting for the sign-in that another eks-token has begun."))
        };
        let path = &self.sign_in.file().path;
        let _lock = file::lock_for(system, cache, path, "begin", TURN_PATIENCE, explain);
        sign_in()
    }

    /// Offers a sign-in to whoever ran `get`, which has met `ending`. However many callers there
    /// are, one of them asks. Success means that the files have changed, and are worth another look.
    pub fn offer(
        &self,
        aws: &Aws,
        mode: SignInMode,
        interaction: &Interaction,
        ending: Error,
    ) -> Result<()> {
        let Self { system, cache, .. } = self;
        let terminal = interaction.terminal().ok();
        // A browser often approves by itself, so after `logout` it is a person who must begin.
        let is_signed_out = self.sign_in.file().read_again().contents.is_err()
            && sign_out_times::has_any(system, &[self.sign_in.provenance()]);
        let mode = if is_signed_out && mode == SignInMode::Auto { SignInMode::Ask } else { mode };
        let can_reach_a_person = match mode {
            SignInMode::Never => false,
            SignInMode::Ask => terminal.is_some(),
            SignInMode::Auto => terminal.is_some() || browser::can_be_shown(&system.env),
        };
        let Some(portal) = self.portal().filter(|_| can_reach_a_person) else { return Err(ending) };

        let explain = || {
            let text = "Waiting for the sign-in that another kubectl or program has asked for.\n";
            terminal.iter().for_each(|terminal| terminal.say(text));
        };
        let lock =
            file::lock_for(system, cache, &portal.login.path, "offer", TURN_PATIENCE, explain);
        if self.has_changed() {
            return Ok(());
        }
        // Each mode has its own pause, so that a tab left open does not silence the terminal's question.
        let name = self.unanswered_name(mode);
        let earlier = cache.get::<Unanswered>(name).map(|entry| entry.value).unwrap_or_default();
        let is_first = matches!(lock, Locked::Held { waited: false, .. } | Locked::Unavailable);
        if !is_first || system.clock.now() < earlier.quiet_until {
            return Err(ending);
        }

        let offer = Offer { refresher: self, terminal, mode, name, earlier };
        offer.keep_waiting()?;
        let method = Method::usual(&system.env);
        let outcome = match mode == SignInMode::Auto || offer.is_accepted(&ending, method) {
            true => self.run(aws, method, &offer),
            false => Err(ending),
        };
        match outcome {
            // The person may have run `login` elsewhere while we waited.
            Err(_) if self.has_changed() => Ok(()),
            Err(error) => Err(error),
            Ok(()) => {
                offer.show("Signed in.");
                Ok(())
            }
        }
    }

    fn run(&self, aws: &Aws, method: Method, prompter: &dyn SignInPrompter) -> Result<()> {
        let portal =
            self.portal().ok_or_else(|| Error::other("only the AWS CLI can begin this sign-in"))?;
        let path = portal.login.place_to_write();
        let unwritable = |cause| self.cannot_save(path, &cause);
        // Before the person spends any effort.
        Room::make(path).map_err(unwritable)?;
        let contents =
            sso::sign_in(self.system, aws, portal, method, prompter).map_err(|error| {
                error.context(format_args!("cannot sign in at {}", portal.start_url))
            })?;
        let _lock = file::lock(self.system, self.cache, path);
        sign_out_times::check_none_since_start(self.system, &[self.sign_in.provenance()])?;
        file::finish_interrupted_write(&portal.login.read_again());
        Room::make(path).and_then(|room| room.fill(&contents)).map_err(unwritable)?;
        [SignInMode::Ask, SignInMode::Auto]
            .into_iter()
            .for_each(|mode| self.cache.remove(self.unanswered_name(mode)));
        Ok(())
    }

    pub(super) fn portal(&self) -> Option<&Portal> {
        match self.sign_in {
            SignIn::IdentityCenter(portal) => Some(portal),
            SignIn::Console(_) => None,
        }
    }

    fn has_changed(&self) -> bool {
        let now = self.sign_in.file().read_again();
        now.contents.is_ok() && now.lineage() != self.sign_in.file().lineage()
    }

    fn unanswered_name(&self, mode: SignInMode) -> Name {
        let path = self.sign_in.file().path.as_os_str().as_encoded_bytes();
        Name::Prompt(Key::builder("sign-in").add(path).add_flag(mode == SignInMode::Auto).finish())
    }
}

struct AtStderr<'a>(&'a Log);

impl SignInPrompter for AtStderr<'_> {
    fn way_to_a_device_code(&self) -> &'static str {
        "run this again with --use-device-code"
    }

    fn show(&self, text: &str) -> bool {
        self.0.tell(format_args!("{text}"));
        true
    }

    fn keep_waiting(&self) -> Result<()> {
        Ok(())
    }
}

/// The person behind a `get`. Its stdin and stderr are the client's, so only the terminal is used.
struct Offer<'a> {
    refresher: &'a SignInRefresher<'a>,
    terminal: Option<Terminal>,
    mode: SignInMode,
    name: Name,
    earlier: Unanswered,
}

impl Offer<'_> {
    fn is_accepted(&self, ending: &Error, method: Method) -> bool {
        let how = if method.open_browser { "your browser" } else { "a code on another device" };
        let news = ending.cause.to_string();
        let (first, rest) = news.split_at(1);
        let question = format!(
            "{}{}. Press Enter to sign in with {how}. ",
            first.to_uppercase(),
            printable(rest)
        );
        let ask = |terminal: &Terminal| {
            terminal.ask(&question, QUESTION_PATIENCE, || self.keep_waiting().is_ok())
        };
        let answer = self.terminal.as_ref().and_then(ask);
        answer
            .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
    }
}

impl SignInPrompter for Offer<'_> {
    fn way_to_a_device_code(&self) -> &'static str {
        "run `eks-token login --use-device-code`"
    }

    fn show(&self, text: &str) -> bool {
        let say = |terminal: &Terminal| {
            text.split('\n').for_each(|line| terminal.say(&format!("{}\n", printable(line))))
        };
        self.terminal.as_ref().map(say).is_some()
    }

    /// The note is kept up while we wait, because Ctrl-C gives us no chance to write it afterwards.
    fn keep_waiting(&self) -> Result<()> {
        let SignInRefresher { system, cache, .. } = self.refresher;
        if self.refresher.has_changed() {
            return Err(Cause::FilesChanged.into());
        }
        let quiet = match self.mode {
            SignInMode::Auto => HOUR.min(QUIET_AFTER_A_TAB << self.earlier.tabs.min(4)),
            SignInMode::Ask | SignInMode::Never => QUIET_AFTER_A_QUESTION,
        };
        let note = Unanswered {
            quiet_until: system.clock.now() + quiet,
            tabs: self.earlier.tabs.saturating_add(1),
        };
        cache.put(self.name, &note, note.quiet_until + HOUR, String::new());
        Ok(())
    }
}
