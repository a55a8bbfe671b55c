//! Ends a sign-in. Its files are removed first, so that signing out works offline, and then AWS is
//! asked to end it.

use super::{SignInRefresher, file};
use crate::auth::aws::client::AwsClient;
use crate::auth::identity::{Portal, SignIn, SignInFile, StoredSignIn};
use crate::auth::sources::{renewal, sso};
use crate::error::{Error, Refusal, Result};

/// The result of asking AWS to end a sign-in.
pub enum SignOutResult {
    /// AWS ended the sign-in, or it had already ended.
    Ended,
    /// The request failed, so the sign-in may still be valid at AWS.
    RequestFailed(Error),
    /// AWS has no API that ends an `aws login` session.
    NotPossible,
}

/// A sign-in that has been removed from this machine, but not yet ended at AWS.
pub struct RemovedSignIn {
    pub name: String,
    portal: Option<Portal>,
    /// Every version of the sign-in that was on disk, including those in temporary files. Any of
    /// them may hold the valid tokens.
    versions: Vec<StoredSignIn>,
}

impl SignInRefresher<'_> {
    /// Removes every file that holds the sign-in. Returns the removed sign-in, or `None` if there
    /// was no such file, and an error for each file that could not be removed.
    pub fn remove(&self) -> (Option<RemovedSignIn>, Vec<Error>) {
        let sign_in_file = self.sign_in.file();
        // Take the lock, or a refresh that is in progress could write the file again.
        let _lock = sign_in_file
            .path
            .exists()
            .then(|| file::lock(self.system, self.cache, &sign_in_file.path));
        let places = sign_in_file
            .places()
            .flat_map(|place| file::leftover_files(place).into_iter().chain([place.clone()]));
        let present: Vec<_> =
            places.filter(|path| !matches!(path.try_exists(), Ok(false))).collect();

        let versions =
            present.iter().filter_map(|path| SignInFile::read(path.clone()).contents.ok());
        let removed = RemovedSignIn {
            name: self.sign_in.name(),
            portal: self.portal().cloned(),
            versions: versions.collect(),
        };
        let failures = present.iter().filter_map(|path| file::remove(path).err()).collect();
        (Some(removed).filter(|_| !present.is_empty()), failures)
    }
}

impl RemovedSignIn {
    /// Asks AWS to end each version of the sign-in. A version that AWS rejects has already ended.
    pub fn end_at_aws(self, aws: &AwsClient) -> SignOutResult {
        let Some(portal) = &self.portal else { return SignOutResult::NotPossible };
        let outcomes: Vec<_> = self
            .versions
            .into_iter()
            .map(|version| end_version(&aws.with_new_deadline(), portal, version))
            .collect();
        let mut failures = outcomes.into_iter().filter_map(Result::err);
        let failure = failures.find(|error| error.refusal() != Some(Refusal::SignInRejected));
        failure.map_or(SignOutResult::Ended, SignOutResult::RequestFailed)
    }
}

fn end_version(aws: &AwsClient, portal: &Portal, mut contents: StoredSignIn) -> Result<()> {
    let sign_in = SignIn::IdentityCenter(portal);
    let now = renewal::now(sign_in, aws);
    let expiry = renewal::expiry(sign_in, &contents, now);
    if now >= expiry.ends {
        if !expiry.can_refresh {
            return Ok(());
        }
        // The `Logout` call needs a valid access token. Without this refresh, the refresh token
        // would stay valid at AWS.
        renewal::refresh(aws, sign_in, &portal.region, &mut contents)?;
    }
    sso::sign_out(aws, portal, &contents)
}
