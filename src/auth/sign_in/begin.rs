//! Begins an Identity Center sign-in: when a person asks for one, or when `get` finds that it must.

use std::time::Duration;

use super::SignInRefresher;
use super::file::{self, LockOutcome, ReservedFile};
use crate::auth::aws::client::AwsClient;
use crate::auth::cache::cooldown::{Attempt, Cooldown, KUBECTL_RETRIES};
use crate::auth::identity::{Portal, SignIn, SignInMode};
use crate::auth::sign_in::sign_out_times;
use crate::auth::sources::Interaction;
use crate::auth::sources::sso::{self, SignInMethod, SignInPrompter};
use crate::error::{Cause, Error, Result};
use crate::system::clock::{HOUR, MINUTE};
use crate::system::terminal::Terminal;
use crate::system::text::printable;
use crate::system::{Log, browser};

const QUESTION_TIMEOUT: Duration = Duration::from_secs(300);
/// Longer than the question and the browser together may take.
const BROWSER_LOCK_TIMEOUT: Duration = Duration::from_secs(1000);
/// Longer than kubectl's retries, so that the user can type another command without being asked again.
const QUIET_AFTER_A_QUESTION: i64 = 3 * KUBECTL_RETRIES;
/// Desktop clients retry for ever, so this doubles with each tab that is left alone, up to an hour.
const QUIET_AFTER_A_TAB: i64 = 5 * MINUTE;

/// What a command does if another eks-token is already signing in to the same portal.
#[derive(Clone, Copy, PartialEq)]
pub enum IfBrowserBusy {
    /// Waits for that sign-in and uses it, so that only one tab opens.
    Wait,
    /// Signs in anyway. A user runs `login` because the other attempt is stuck or is the wrong kind.
    Proceed,
}

impl SignInRefresher<'_> {
    /// Signs in now, and tells the user what to do on stderr.
    pub fn begin(
        &self,
        aws: &AwsClient,
        method: SignInMethod,
        if_busy: IfBrowserBusy,
    ) -> Result<()> {
        let log = &self.system.log;
        // Nobody may be watching an offer from `get`, and it ends by itself once we have signed in.
        let is_on_offer = [SignInMode::Ask, SignInMode::Auto]
            .into_iter()
            .any(|mode| self.unanswered(mode).is_active());
        let waits = if_busy == IfBrowserBusy::Wait && !is_on_offer;
        let _lock = match waits {
            true => self.lock_browser(BROWSER_LOCK_TIMEOUT, || {
                log.tell(format_args!("Waiting for the sign-in that another eks-token has begun."))
            }),
            false => self.lock_browser(Duration::ZERO, || ()),
        };
        if waits && self.has_changed() {
            return Ok(());
        }
        self.run(&aws.with_new_deadline(), method, &AtStderr(log))
    }

    /// The one lock that says who may open the browser for this sign-in.
    fn lock_browser(&self, timeout: Duration, before_waiting: impl Fn()) -> LockOutcome {
        let path = &self.sign_in.file().path;
        file::lock_for(self.system, self.cache, path, "browser", timeout, before_waiting)
    }

    /// Offers a sign-in to whoever ran `get`, which has met `ending`. However many callers there
    /// are, one of them asks. Success means that the files have changed, and are worth another look.
    pub fn offer(
        &self,
        aws: &AwsClient,
        mode: SignInMode,
        interaction: &Interaction,
        ending: Error,
    ) -> Result<()> {
        let system = self.system;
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
        if self.portal().is_none() || !can_reach_a_person {
            return Err(ending);
        }

        let explain = || {
            let text = "Waiting for the sign-in that another kubectl or program has asked for.\n";
            terminal.iter().for_each(|terminal| terminal.say(text));
        };
        let lock = self.lock_browser(BROWSER_LOCK_TIMEOUT, explain);
        if self.has_changed() {
            return Ok(());
        }
        let cooldown = self.unanswered(mode);
        let is_first =
            matches!(lock, LockOutcome::Held { waited: false, .. } | LockOutcome::Unavailable);
        if !is_first || cooldown.is_active() {
            return Err(ending);
        }

        let offer =
            Offer { refresher: self, terminal, mode, earlier_offers: cooldown.count(), cooldown };
        offer.keep_waiting()?;
        let method = SignInMethod::usual(&system.env);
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

    fn run(
        &self,
        aws: &AwsClient,
        method: SignInMethod,
        prompter: &dyn SignInPrompter,
    ) -> Result<()> {
        let portal =
            self.portal().ok_or_else(|| Error::other("only the AWS CLI can begin this sign-in"))?;
        let path = portal.login.place_to_write();
        let unwritable = |cause| self.cannot_save(path, &cause);
        // Before the person spends any effort.
        ReservedFile::make(path).map_err(unwritable)?;
        let contents =
            sso::sign_in(self.system, aws, portal, method, prompter).map_err(|error| {
                error.context(format_args!("cannot sign in at {}", portal.start_url))
            })?;
        let _lock = file::lock(self.system, self.cache, path);
        sign_out_times::check_none_since_start(self.system, &[self.sign_in.provenance()])?;
        file::finish_interrupted_write(&portal.login.read_again());
        ReservedFile::make(path).and_then(|room| room.fill(&contents)).map_err(unwritable)?;
        [SignInMode::Ask, SignInMode::Auto]
            .into_iter()
            .for_each(|mode| self.unanswered(mode).end());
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

    /// The cooldown after an offer that nobody took up. Each mode has its own, so that a tab which is
    /// left open does not silence the question at the terminal.
    fn unanswered(&self, mode: SignInMode) -> Cooldown<'_> {
        let sign_in = self.sign_in.provenance();
        let attempt = match mode {
            SignInMode::Auto => Attempt::SignInTab { sign_in },
            SignInMode::Ask | SignInMode::Never => Attempt::SignInQuestion { sign_in },
        };
        Cooldown::of(self.cache, &attempt)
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
    cooldown: Cooldown<'a>,
    /// How many offers in a row have gone unanswered before this one.
    earlier_offers: u32,
}

impl Offer<'_> {
    fn is_accepted(&self, ending: &Error, method: SignInMethod) -> bool {
        let how = if method.open_browser { "your browser" } else { "a code on another device" };
        let news = ending.cause.to_string();
        let (first, rest) = news.split_at(1);
        let question = format!(
            "{}{}. Press Enter to sign in with {how}. ",
            first.to_uppercase(),
            printable(rest)
        );
        let ask = |terminal: &Terminal| {
            terminal.ask(&question, QUESTION_TIMEOUT, || self.keep_waiting().is_ok())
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
        if self.refresher.has_changed() {
            return Err(Cause::FilesChanged.into());
        }
        let quiet = match self.mode {
            SignInMode::Auto => HOUR.min(QUIET_AFTER_A_TAB << self.earlier_offers.min(4)),
            SignInMode::Ask | SignInMode::Never => QUIET_AFTER_A_QUESTION,
        };
        self.cooldown.start_again(quiet, self.earlier_offers);
        Ok(())
    }
}
