//! Reads and refreshes a sign-in to IAM Identity Center, or one made by `aws login`. The submodules
//! start and end sign-ins.
//!
//! A refresh token works only once, so losing its replacement signs the user out. Three rules
//! prevent that:
//!
//! - Only one process sends the refresh token, under a lock.
//! - The token is sent only once it is certain that its replacement can be saved to the same file.
//! - Ctrl-C, SIGTERM and SIGHUP are deferred until the replacement is saved. Other signals, such
//!   as SIGKILL, can still lose it.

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
pub(super) use file::{files_named_by_digest, remove, temporary_files_in};
pub use sign_out_times::check_none_since_start as check_not_signed_out;

/// The timeout for a refresh request. It is long because abandoning the reply would lose the new
/// refresh token and sign the user out.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// Where file locks do not work and AWS refuses our refresh: how long to wait for another process,
/// which may have used the refresh token first, to save its result.
const WAIT_FOR_ANOTHER_REFRESH: Duration = Duration::from_secs(5);
/// The longest session duration that Identity Center allows, in seconds.
const MAX_SIGN_IN_LIFETIME: i64 = 90 * 24 * HOUR;

/// Refreshes, starts and removes one sign-in.
pub struct SignInRefresher<'a> {
    pub system: &'a System,
    pub cache: &'a Cache<'a>,
    pub sign_in: SignIn<'a>,
}

/// Which tokens of one version of a sign-in file AWS has refused. The file itself does not show
/// this, so it is recorded in the cache.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct RefusedTokens {
    access_token: bool,
    refresh: Option<RefreshRefusal>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum RefreshRefusal {
    /// The refresh token is no longer valid, and is not sent again.
    Final,
    /// The request may have been at fault rather than the token, so the next `get` tries again.
    MayPass,
}

impl SignInRefresher<'_> {
    /// Runs `work` with the sign-in's contents, after refreshing them if that is due. If AWS
    /// rejects the access token, the sign-in is refreshed if possible and `work` runs once more.
    ///
    /// `region` is the fallback for a sign-in that does not record its own region.
    pub fn with_current<T>(
        &self,
        aws: &AwsClient,
        region: &str,
        work: impl Fn(&StoredSignIn) -> Result<T>,
    ) -> Result<T> {
        let now = || renewal::now(self.sign_in, aws);
        let mut contents = self.contents(self.sign_in.file())?;
        let expiry = self.expiry(&contents, now());
        let is_due = expiry.can_refresh && now() >= expiry.due;
        let mut refresh_error = None;
        if is_due {
            match self.refresh(aws, region, &contents, now() < expiry.ends) {
                Ok(refreshed) => contents = refreshed,
                Err(error) if matches!(*error.cause, Cause::FilesChanged) => return Err(error),
                Err(error) => refresh_error = Some(error),
            }
        }
        // AWS's reply to the refresh may have shown that the local clock is wrong, so check the
        // expiry again.
        if now() >= self.expiry(&contents, now()).ends {
            return Err(refresh_error.unwrap_or_else(|| self.ended_error(&contents)));
        }
        if let Some(error) = &refresh_error {
            self.system
                .log
                .note(format_args!("going on with the present sign-in: {}", error.message()));
        }

        let is_rejected = |outcome: &Result<T>| {
            outcome.as_ref().is_err_and(|error| error.refusal() == Some(Refusal::SignInRejected))
        };
        let mut outcome = work(&contents);
        // The access token may already have expired by AWS's clock, so a rejection is worth one
        // refresh.
        if is_rejected(&outcome) && self.expiry(&contents, now()).can_refresh {
            self.record_refusal(&contents, |refused| refused.access_token = true);
            contents = self.refresh(aws, region, &contents, false)?;
            outcome = work(&contents);
        }
        match outcome {
            Err(refusal) if refusal.refusal() == Some(Refusal::SignInRejected) => {
                let both_refused =
                    RefusedTokens { access_token: true, refresh: Some(RefreshRefusal::Final) };
                self.record_refusal(&contents, |refused| *refused = both_refused);
                Err(ended(self.sign_in, SignInEnding::Rejected).concluded_from(&refusal))
            }
            outcome => outcome,
        }
    }

    /// Returns when the sign-in expires, in Unix seconds, judging by local files only. Returns
    /// `None` if the sign-in can be refreshed, and an error if it has already ended.
    pub fn lasts_until(&self) -> Result<Option<i64>> {
        let (sign_in_file, now) = (self.sign_in.file(), self.system.clock.now());
        let contents = self.contents(sign_in_file)?;
        let (expiry, refused) = (self.expiry(&contents, now), self.refused(&contents));
        let can_refresh = expiry.can_refresh && refused.refresh.is_none();
        let ends = if refused.access_token { now } else { expiry.ends };
        match (SignInExpiry { can_refresh, ends, ..expiry }) {
            SignInExpiry { can_refresh: true, ends, .. } => match self.check_writable(sign_in_file)
            {
                Ok(_) => Ok(None),
                Err(_) if ends > now => Ok(Some(ends)),
                Err(error) => Err(error),
            },
            SignInExpiry { ends, .. } if ends > now => Ok(Some(ends)),
            SignInExpiry { .. } => Err(self.ended_error(&contents)),
        }
    }

    /// Refreshes the sign-in under its lock, saves it, and returns the new contents.
    ///
    /// `seen` is what the caller last read. If another process has refreshed the sign-in since
    /// then, its result is returned and no request is sent.
    ///
    /// `is_still_valid` says that the access token in `seen` still works. A failed refresh is then
    /// not retried, and its time does not count against the caller's deadline.
    fn refresh(
        &self,
        aws: &AwsClient,
        region: &str,
        seen: &StoredSignIn,
        is_still_valid: bool,
    ) -> Result<StoredSignIn> {
        let path = &self.sign_in.file().path;
        let lock = file::lock(self.system, self.cache, path);
        if let LockOutcome::Held { .. } = lock {
            file::finish_interrupted_write(&self.sign_in.file().read_again());
        }
        let (sign_in_file, mut contents) = self.read_again()?;
        if contents != *seen {
            return Ok(contents);
        }
        if !self.expiry(seen, renewal::now(self.sign_in, aws)).can_refresh {
            return Err(self.ended_error(seen));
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
        self.check_writable(&sign_in_file)?;
        let path = &sign_in_file.path;

        self.system.log.note(format_args!("refreshing the sign-in in {}", path.display()));
        let attempt = || {
            let reserved =
                ReservedFile::make(path).map_err(|cause| self.cannot_save(path, &cause))?;
            let started = Instant::now();
            renewal::refresh(&aws.with_timeout(REPLY_TIMEOUT), self.sign_in, region, &mut contents)
                .inspect_err(|_| {
                    if !is_still_valid {
                        aws.net.deadline.charge(started.elapsed())
                    }
                })?;
            contents.continue_lineage(&sign_in_file.lineage());
            // The user may have signed in again or signed out while we waited for AWS. In that case
            // this fails, so that the file is not overwritten.
            self.read_again()?;
            reserved.fill(&contents).map_err(|cause| self.cannot_save(path, &cause))
        };
        match aws.net.retry_while(|cause| !is_still_valid && cause.allows_retry(true), attempt) {
            Ok(()) => Ok(contents),
            Err(error) if error.refusal().is_some() => {
                self.system.log.note(format_args!("{}", error.message()));
                self.after_refusal(seen, &error, matches!(lock, LockOutcome::Unavailable))
            }
            Err(error) => Err(error),
        }
    }

    /// Handles a refresh that AWS refused.
    ///
    /// Another tool, or another eks-token if locks do not work, may have used the refresh token
    /// just before us. If the file has changed, its new contents are returned. Otherwise the
    /// refresh fails, and a refusal that concerns the sign-in is recorded.
    fn after_refusal(
        &self,
        seen: &StoredSignIn,
        refusal: &Error,
        locks_are_unavailable: bool,
    ) -> Result<StoredSignIn> {
        let started = Instant::now();
        loop {
            let (_, contents) = self.read_again()?;
            if contents != *seen {
                return Ok(contents);
            }
            if !locks_are_unavailable || started.elapsed() > WAIT_FOR_ANOTHER_REFRESH {
                break;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        match refusal.refusal() {
            Some(Refusal::SignInRejected | Refusal::Denied) => {
                self.record_refusal(seen, |refused| refused.refresh = Some(RefreshRefusal::Final))
            }
            // Report the sign-in as ended, because signing in again would help. The refresh token
            // may still be valid, so the next run tries it again.
            Some(Refusal::InvalidRequest | Refusal::InvalidParameter) => {
                self.record_refusal(seen, |refused| refused.refresh = Some(RefreshRefusal::MayPass))
            }
            _ if refusal.advice().is_some() => return Err(refusal.clone()),
            _ => return Err(refusal.clone().remedy("If it keeps happening, sign in again.")),
        }
        Err(ended(self.sign_in, SignInEnding::Rejected).concluded_from(refusal))
    }

    /// Fails if the sign-in file is read-only. Whoever can write the file must refresh it: using
    /// the refresh token here, with no way to save its replacement, would sign them out.
    fn check_writable(&self, sign_in_file: &SignInFile) -> Result<()> {
        if files::is_read_only(&sign_in_file.path) {
            return Err(ended(
                self.sign_in,
                SignInEnding::ReadOnly(sign_in_file.path.display().to_string()),
            ));
        }
        Ok(())
    }

    fn cannot_save(&self, path: &Path, cause: &io::Error) -> Error {
        let (name, path) = (self.sign_in.name(), path.display());
        Error::config(format!("cannot save your sign-in to {name} in {path}: {cause}"))
            .remedy("Free some space on that disk, or make that folder writable. Then try again.")
    }

    /// Reads the sign-in file again, and returns it with its contents. Fails with
    /// [`Cause::FilesChanged`] if the sign-in was removed or replaced, other than by an eks-token
    /// refresh.
    fn read_again(&self) -> Result<(SignInFile, StoredSignIn)> {
        let expected = self.sign_in.file();
        let sign_in_file = expected.read_again();
        if sign_in_file.lineage() != expected.lineage() {
            return Err(Cause::FilesChanged.into());
        }
        self.contents(&sign_in_file).map(|contents| (sign_in_file, contents))
    }

    fn contents(&self, sign_in_file: &SignInFile) -> Result<StoredSignIn> {
        sign_in_file.contents.clone().map_err(|how| ended(self.sign_in, how))
    }

    fn expiry(&self, contents: &StoredSignIn, now: i64) -> SignInExpiry {
        let expiry = renewal::expiry(self.sign_in, contents, now);
        let is_refresh_refused = self.refused(contents).refresh == Some(RefreshRefusal::Final);
        SignInExpiry { can_refresh: expiry.can_refresh && !is_refresh_refused, ..expiry }
    }

    /// Returns the error for a sign-in that has ended, which says whether it expired or was
    /// rejected.
    fn ended_error(&self, contents: &StoredSignIn) -> Error {
        let RefusedTokens { access_token, refresh } = self.refused(contents);
        ended(
            self.sign_in,
            if access_token || refresh.is_some() {
                SignInEnding::Rejected
            } else {
                SignInEnding::Expired
            },
        )
    }

    fn refused(&self, contents: &StoredSignIn) -> RefusedTokens {
        self.cache
            .get_note(refusal_entry_name(contents))
            .map(|entry| entry.value)
            .unwrap_or_default()
    }

    fn record_refusal(&self, contents: &StoredSignIn, add: impl FnOnce(&mut RefusedTokens)) {
        let mut refused = self.refused(contents);
        add(&mut refused);
        let until = self.system.clock.now() + MAX_SIGN_IN_LIFETIME;
        self.cache.put(refusal_entry_name(contents), &refused, until, String::new());
    }
}

/// Returns the name of the cache entry that records AWS's refusals. The name is a digest of the
/// sign-in file's contents, so the record stops applying as soon as the file changes.
fn refusal_entry_name(contents: &StoredSignIn) -> EntryName {
    EntryName::Note(Digest::builder("refused").add(contents.to_json()).finish())
}
