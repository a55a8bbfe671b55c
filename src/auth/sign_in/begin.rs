//! Starts an IAM Identity Center sign-in, either because the user ran a command such as `login`, or
//! because `get` found that the sign-in has ended and offers a new one.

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

const PROMPT_TIMEOUT: Duration = Duration::from_secs(300);
/// How long to wait for another process's sign-in. This is longer than its prompt and its browser
/// step can take together.
const BROWSER_LOCK_TIMEOUT: Duration = Duration::from_secs(1000);
/// The cooldown, in seconds, after a sign-in prompt that was declined or not answered. It outlasts
/// kubectl's retries, so that the user can also type another command without being asked again.
const PROMPT_COOLDOWN: i64 = 3 * KUBECTL_RETRIES;
/// The first cooldown, in seconds, after a browser tab that the user ignored. Desktop clients retry
/// forever, so the cooldown doubles with each ignored tab, up to an hour.
const BROWSER_TAB_COOLDOWN: i64 = 5 * MINUTE;

/// What a command does if another eks-token is already signing in to the same portal.
#[derive(Clone, Copy, PartialEq)]
pub enum IfBrowserBusy {
    /// Waits for that sign-in and uses it, so that only one tab opens.
    Wait,
    /// Signs in anyway. A user runs `login` because the other attempt is stuck or is the wrong kind.
    Proceed,
}

impl SignInRefresher<'_> {
    /// Signs in without asking first, and prints the instructions for the user on stderr.
    pub fn begin(
        &self,
        aws: &AwsClient,
        method: SignInMethod,
        if_busy: IfBrowserBusy,
    ) -> Result<()> {
        let log = &self.system.log;
        // Do not wait for a sign-in that `get` has offered, because the user may never see that
        // offer. The offer ends by itself once this sign-in succeeds.
        let has_recent_offer = [SignInMode::Ask, SignInMode::Auto]
            .into_iter()
            .any(|mode| self.offer_cooldown(mode).is_active());
        let waits = if_busy == IfBrowserBusy::Wait && !has_recent_offer;
        let _lock = match waits {
            true => self.lock_browser(BROWSER_LOCK_TIMEOUT, || {
                log.tell(format_args!("Waiting for the sign-in that another eks-token has begun."))
            }),
            false => self.lock_browser(Duration::ZERO, || ()),
        };
        if waits && self.has_changed() {
            return Ok(());
        }
        self.sign_in_and_save(&aws.with_new_deadline(), method, &StderrPrompter(log))
    }

    /// Takes the lock that decides which process may open the browser for this sign-in.
    fn lock_browser(&self, timeout: Duration, before_waiting: impl Fn()) -> LockOutcome {
        let path = &self.sign_in.file().path;
        file::lock_for(self.system, self.cache, path, "browser", timeout, before_waiting)
    }

    /// Offers a new sign-in to the user of a `get` that failed with `ended_error`. If several
    /// processes get here at once, only one of them asks.
    ///
    /// `Ok` means that the sign-in file has changed, so the caller should resolve the identity
    /// again. If no offer is made or the user declines, `ended_error` is returned.
    pub fn offer(
        &self,
        aws: &AwsClient,
        mode: SignInMode,
        interaction: &Interaction,
        ended_error: Error,
    ) -> Result<()> {
        let system = self.system;
        let terminal = interaction.terminal().ok();
        // A browser often completes a sign-in with no action from the user, which would undo a
        // `logout`. After a `logout`, `auto` therefore asks first.
        let is_signed_out = self.sign_in.file().read_again().contents.is_err()
            && sign_out_times::has_any(system, &[self.sign_in.provenance()]);
        let mode = if is_signed_out && mode == SignInMode::Auto { SignInMode::Ask } else { mode };
        let can_reach_user = match mode {
            SignInMode::Never => false,
            SignInMode::Ask => terminal.is_some(),
            SignInMode::Auto => terminal.is_some() || browser::can_be_shown(&system.env),
        };
        if self.portal().is_none() || !can_reach_user {
            return Err(ended_error);
        }

        let explain = || {
            let text = "Waiting for the sign-in that another kubectl or program has asked for.\n";
            terminal.iter().for_each(|terminal| terminal.say(text));
        };
        let lock = self.lock_browser(BROWSER_LOCK_TIMEOUT, explain);
        if self.has_changed() {
            return Ok(());
        }
        let cooldown = self.offer_cooldown(mode);
        let is_first =
            matches!(lock, LockOutcome::Held { waited: false, .. } | LockOutcome::Unavailable);
        if !is_first || cooldown.is_active() {
            return Err(ended_error);
        }

        let offer =
            Offer { refresher: self, terminal, mode, earlier_offers: cooldown.count(), cooldown };
        offer.keep_waiting()?;
        let method = SignInMethod::usual(&system.env);
        let outcome = match mode == SignInMode::Auto || offer.is_accepted(&ended_error, method) {
            true => self.sign_in_and_save(aws, method, &offer),
            false => Err(ended_error),
        };
        match outcome {
            // The user may have run `login` in another terminal while we waited.
            Err(_) if self.has_changed() => Ok(()),
            Err(error) => Err(error),
            Ok(()) => {
                offer.show("Signed in.");
                Ok(())
            }
        }
    }

    /// Performs the sign-in, and saves it unless the user has signed out in the meantime.
    fn sign_in_and_save(
        &self,
        aws: &AwsClient,
        method: SignInMethod,
        prompter: &dyn SignInPrompter,
    ) -> Result<()> {
        let portal =
            self.portal().ok_or_else(|| Error::other("only the AWS CLI can begin this sign-in"))?;
        let path = portal.sign_in_file.path_to_write();
        let unwritable = |cause| self.cannot_save(path, &cause);
        // Check that the sign-in can be saved before the user spends any effort on it.
        ReservedFile::make(path).map_err(unwritable)?;
        let contents =
            sso::sign_in(self.system, aws, portal, method, prompter).map_err(|error| {
                error.context(format_args!("cannot sign in at {}", portal.start_url))
            })?;
        let lock = file::lock(self.system, self.cache, path);
        sign_out_times::check_none_since_start(self.system, &[self.sign_in.provenance()])?;
        // While another process has the lock, a temporary file may be its own and still in use.
        if !matches!(lock, LockOutcome::Busy) {
            file::finish_interrupted_write(&portal.sign_in_file.read_again());
        }
        ReservedFile::make(path)
            .and_then(|reserved| reserved.fill(&contents))
            .map_err(unwritable)?;
        [SignInMode::Ask, SignInMode::Auto]
            .into_iter()
            .for_each(|mode| self.offer_cooldown(mode).end());
        Ok(())
    }

    pub(super) fn portal(&self) -> Option<&Portal> {
        match self.sign_in {
            SignIn::IdentityCenter(portal) => Some(portal),
            SignIn::Console(_) => None,
        }
    }

    /// Returns whether the file holds a different sign-in from the one that this run first read.
    fn has_changed(&self) -> bool {
        let current = self.sign_in.file().read_again();
        current.contents.is_ok() && current.lineage() != self.sign_in.file().lineage()
    }

    /// Returns the cooldown that follows an offer which the user did not accept. Each mode has its
    /// own, so that an ignored browser tab does not suppress the prompt at the terminal.
    fn offer_cooldown(&self, mode: SignInMode) -> Cooldown<'_> {
        let sign_in = self.sign_in.provenance();
        let attempt = match mode {
            SignInMode::Auto => Attempt::SignInTab { sign_in },
            SignInMode::Ask | SignInMode::Never => Attempt::SignInQuestion { sign_in },
        };
        Cooldown::of(self.cache, &attempt)
    }
}

/// Prints the instructions for a sign-in on stderr.
struct StderrPrompter<'a>(&'a Log);

impl SignInPrompter for StderrPrompter<'_> {
    fn device_code_advice(&self) -> &'static str {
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

/// A sign-in that `get` offers to the user. The stdin and stderr of `get` belong to the Kubernetes
/// client, so the offer uses only the terminal.
struct Offer<'a> {
    refresher: &'a SignInRefresher<'a>,
    terminal: Option<Terminal>,
    mode: SignInMode,
    cooldown: Cooldown<'a>,
    /// How many offers in a row have gone unanswered before this one.
    earlier_offers: u32,
}

impl Offer<'_> {
    /// Asks at the terminal whether to sign in, and returns whether the user agreed.
    fn is_accepted(&self, ended_error: &Error, method: SignInMethod) -> bool {
        let how = if method.open_browser { "your browser" } else { "a code on another device" };
        let reason = ended_error.cause.to_string();
        let (first, rest) = reason.split_at(1);
        let question = format!(
            "{}{}. Press Enter to sign in with {how}. ",
            first.to_uppercase(),
            printable(rest)
        );
        let ask = |terminal: &Terminal| {
            terminal.ask(&question, PROMPT_TIMEOUT, || self.keep_waiting().is_ok())
        };
        let answer = self.terminal.as_ref().and_then(ask);
        answer
            .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
    }
}

impl SignInPrompter for Offer<'_> {
    fn device_code_advice(&self) -> &'static str {
        "run `eks-token login --use-device-code`"
    }

    fn show(&self, text: &str) -> bool {
        let say = |terminal: &Terminal| {
            text.split('\n').for_each(|line| terminal.say(&format!("{}\n", printable(line))))
        };
        self.terminal.as_ref().map(say).is_some()
    }

    /// Fails if another process has signed in. Otherwise restarts the cooldown, which has to be
    /// written while we wait because Ctrl-C leaves no chance to write it afterwards.
    fn keep_waiting(&self) -> Result<()> {
        if self.refresher.has_changed() {
            return Err(Cause::FilesChanged.into());
        }
        let seconds = match self.mode {
            SignInMode::Auto => HOUR.min(BROWSER_TAB_COOLDOWN << self.earlier_offers.min(4)),
            SignInMode::Ask | SignInMode::Never => PROMPT_COOLDOWN,
        };
        self.cooldown.start_again(seconds, self.earlier_offers);
        Ok(())
    }
}
