//! Keeps a person signed in. A refresh token works once, so the rules are strict: one process
//! sends it, only when its successor is sure to reach the same file, and nothing short of SIGKILL stops us keeping that.

mod begin;
mod end;
mod file;
mod migration;
pub mod sign_out_times;

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::auth::aws::client::AwsClient;
use crate::auth::cache::{Cache, EntryName};
use crate::auth::identity::{Digest, SignIn, SignInFile, StoredSignIn};
use crate::auth::sources::renewal::{self, SignInExpiry, ended};
use crate::error::{Cause, Error, Refusal, Result, SignInEnding, Stage};
use crate::system::clock::HOUR;
use crate::system::{System, files};
pub use begin::IfBrowserBusy;
pub use end::{RemovedSignIn, SignOutResult};
use file::{LockOutcome, ReservedFile};
pub(super) use file::{named_by_digest, remove, staged_in};
pub use sign_out_times::check_none_since_start as check_not_signed_out;

/// How long we wait for the reply to a refresh. Giving up on it would sign the person out.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// Without locks, how long the process that beat us to a refresh gets to store its result.
const WAIT_FOR_ANOTHER_REFRESH: Duration = Duration::from_secs(5);
/// The longest that Identity Center lets a sign-in last.
const LONGEST_SIGN_IN: i64 = 90 * 24 * HOUR;

pub struct SignInRefresher<'a> {
    pub system: &'a System,
    pub cache: &'a Cache<'a>,
    pub sign_in: SignIn<'a>,
}

/// What AWS has refused of one state of a sign-in. The file itself never shows it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Refused {
    access_token: bool,
    refresh: Option<RefreshRefusal>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum RefreshRefusal {
    /// The refresh token is dead, and is not sent again.
    Final,
    /// The request may have been at fault, so the next `get` tries again.
    MayPass,
}

impl SignInRefresher<'_> {
    /// Gives `work` the sign-in's contents, refreshed if that is due. `region` is for a sign-in
    /// that does not say where it was made.
    pub fn with_current<T>(
        &self,
        aws: &AwsClient,
        region: &str,
        work: impl Fn(&StoredSignIn) -> Result<T>,
    ) -> Result<T> {
        let mut contents = self.contents(self.sign_in.file())?;
        let expiry = self.expiry(&contents, aws.now());
        let is_due = expiry.can_refresh && aws.now() >= expiry.due;
        let mut setback = None;
        if is_due {
            match self.refresh(aws, region, &contents, aws.now() < expiry.ends) {
                Ok(refreshed) => contents = refreshed,
                Err(error) if matches!(*error.cause, Cause::FilesChanged) => return Err(error),
                Err(error) => setback = Some(error),
            }
        }
        // The refresh may have shown that our clock is wrong, so this is judged anew.
        if aws.now() >= self.expiry(&contents, aws.now()).ends {
            return Err(setback.unwrap_or_else(|| self.ending(&contents)));
        }
        if let Some(error) = &setback {
            self.system
                .log
                .note(format_args!("going on with the present sign-in: {}", error.message()));
        }

        let is_rejected = |outcome: &Result<T>| {
            outcome.as_ref().is_err_and(|error| error.refusal() == Some(Refusal::SignInRejected))
        };
        let mut outcome = work(&contents);
        // By AWS's clock the access token may have expired already.
        if is_rejected(&outcome) && self.expiry(&contents, aws.now()).can_refresh {
            self.note_refusal(&contents, |refused| refused.access_token = true);
            contents = self.refresh(aws, region, &contents, false)?;
            outcome = work(&contents);
        }
        match outcome {
            Err(refusal) if refusal.refusal() == Some(Refusal::SignInRejected) => {
                let everything =
                    Refused { access_token: true, refresh: Some(RefreshRefusal::Final) };
                self.note_refusal(&contents, |refused| *refused = everything);
                Err(ended(self.sign_in, SignInEnding::Rejected).concluded_from(&refusal))
            }
            outcome => outcome,
        }
    }

    /// When the sign-in ends, as far as local files show. `None` if it renews itself.
    pub fn lasts_until(&self) -> Result<Option<i64>> {
        let (login, now) = (self.sign_in.file(), self.system.clock.now());
        let contents = self.contents(login)?;
        let (expiry, refused) = (self.expiry(&contents, now), self.refused(&contents));
        let can_refresh = expiry.can_refresh && refused.refresh.is_none();
        let ends = if refused.access_token { now } else { expiry.ends };
        match (SignInExpiry { can_refresh, ends, ..expiry }) {
            SignInExpiry { can_refresh: true, ends, .. } => match self.check_writable(login) {
                Ok(_) => Ok(None),
                Err(_) if ends > now => Ok(Some(ends)),
                Err(error) => Err(error),
            },
            SignInExpiry { ends, .. } if ends > now => Ok(Some(ends)),
            SignInExpiry { .. } => Err(self.ending(&contents)),
        }
    }

    /// `can_wait` says that `seen` still works. The refresh is then not retried.
    fn refresh(
        &self,
        aws: &AwsClient,
        region: &str,
        seen: &StoredSignIn,
        can_wait: bool,
    ) -> Result<StoredSignIn> {
        let path = &self.sign_in.file().path;
        let lock = file::lock(self.system, self.cache, path);
        if let LockOutcome::Held { .. } = lock {
            file::finish_interrupted_write(&self.sign_in.file().read_again());
        }
        let (login, mut contents) = self.read_again()?;
        if contents != *seen {
            return Ok(contents);
        }
        if !self.expiry(seen, aws.now()).can_refresh {
            return Err(self.ending(seen));
        }
        if let LockOutcome::Busy = lock {
            let detail = "another eks-token is still waiting for it to renew your sign-in".into();
            return Err(Cause::Unreachable {
                target: "AWS".into(),
                stage: Stage::AwaitingReply,
                detail,
            }
            .into());
        }
        self.check_writable(&login)?;
        let path = &login.path;

        self.system.log.note(format_args!("refreshing the sign-in in {}", path.display()));
        let attempt = || {
            let room = ReservedFile::make(path).map_err(|cause| self.cannot_save(path, &cause))?;
            let started = Instant::now();
            renewal::refresh(&aws.within(REPLY_TIMEOUT), self.sign_in, region, &mut contents)
                .inspect_err(|_| {
                    if !can_wait {
                        aws.net.deadline.charge(started.elapsed())
                    }
                })?;
            contents.continue_lineage(&login.lineage());
            // Somebody may have signed in or out while we were waiting for AWS.
            self.read_again()?;
            room.fill(&contents).map_err(|cause| self.cannot_save(path, &cause))
        };
        match aws.net.retry_while(|cause| !can_wait && cause.allows_retry(true), attempt) {
            Ok(()) => Ok(contents),
            Err(error) if error.refusal().is_some() => {
                self.system.log.note(format_args!("{}", error.message()));
                self.after_refusal(seen, &error, matches!(lock, LockOutcome::Unavailable))
            }
            Err(error) => Err(error),
        }
    }

    /// Another tool, or without locks another eks-token, may have spent the token just before us.
    fn after_refusal(
        &self,
        seen: &StoredSignIn,
        refusal: &Error,
        is_unlocked: bool,
    ) -> Result<StoredSignIn> {
        let started = Instant::now();
        loop {
            let (_, contents) = self.read_again()?;
            if contents != *seen {
                return Ok(contents);
            }
            if !is_unlocked || started.elapsed() > WAIT_FOR_ANOTHER_REFRESH {
                break;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        match refusal.refusal() {
            Some(Refusal::SignInRejected | Refusal::Denied) => {
                self.note_refusal(seen, |refused| refused.refresh = Some(RefreshRefusal::Final))
            }
            // A new sign-in would help, and so may another try next time.
            Some(Refusal::InvalidRequest | Refusal::InvalidParameter) => {
                self.note_refusal(seen, |refused| refused.refresh = Some(RefreshRefusal::MayPass))
            }
            _ if refusal.advice().is_some() => return Err(refusal.clone()),
            _ => return Err(refusal.clone().remedy("If it keeps happening, sign in again.")),
        }
        Err(ended(self.sign_in, SignInEnding::Rejected).concluded_from(refusal))
    }

    /// A sign-in in a read-only file is someone else's to refresh, and spending its token would sign them out.
    fn check_writable(&self, login: &SignInFile) -> Result<()> {
        if files::is_read_only(&login.path) {
            return Err(ended(
                self.sign_in,
                SignInEnding::ReadOnly(login.path.display().to_string()),
            ));
        }
        Ok(())
    }

    fn cannot_save(&self, path: &Path, cause: &io::Error) -> Error {
        let (name, path) = (self.sign_in.name(), path.display());
        Error::config(format!("cannot save your sign-in to {name} in {path}: {cause}"))
            .remedy("Free some space on that disk, or make that folder writable. Then try again.")
    }

    /// The file and the sign-in's contents as they are now, unless it is now another sign-in.
    fn read_again(&self) -> Result<(SignInFile, StoredSignIn)> {
        let expected = self.sign_in.file();
        let login = expected.read_again();
        if login.lineage() != expected.lineage() {
            return Err(Cause::FilesChanged.into());
        }
        self.contents(&login).map(|contents| (login, contents))
    }

    fn contents(&self, login: &SignInFile) -> Result<StoredSignIn> {
        login.contents.clone().map_err(|how| ended(self.sign_in, how))
    }

    fn expiry(&self, contents: &StoredSignIn, now: i64) -> SignInExpiry {
        let expiry = renewal::expiry(self.sign_in, contents, now);
        let is_dead = self.refused(contents).refresh == Some(RefreshRefusal::Final);
        SignInExpiry { can_refresh: expiry.can_refresh && !is_dead, ..expiry }
    }

    fn ending(&self, contents: &StoredSignIn) -> Error {
        let Refused { access_token, refresh } = self.refused(contents);
        ended(
            self.sign_in,
            if access_token || refresh.is_some() {
                SignInEnding::Rejected
            } else {
                SignInEnding::Expired
            },
        )
    }

    fn refused(&self, contents: &StoredSignIn) -> Refused {
        self.cache.get_note(refusal_note(contents)).map(|entry| entry.value).unwrap_or_default()
    }

    fn note_refusal(&self, contents: &StoredSignIn, add: impl FnOnce(&mut Refused)) {
        let mut refused = self.refused(contents);
        add(&mut refused);
        let until = self.system.clock.now() + LONGEST_SIGN_IN;
        self.cache.put(refusal_note(contents), &refused, until, String::new());
    }
}

/// It is named by the file's contents, so it is forgotten as soon as anyone replaces the file.
fn refusal_note(contents: &StoredSignIn) -> EntryName {
    EntryName::Note(Digest::builder("refused").add(contents.to_json()).finish())
}
