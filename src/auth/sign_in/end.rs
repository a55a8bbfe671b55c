//! Ends a sign-in: here first, so that it is gone even offline, and then at AWS.

use super::{SignInRefresher, file};
use crate::auth::aws::client::AwsClient;
use crate::auth::identity::{Portal, SignIn, SignInFile, StoredSignIn};
use crate::auth::sources::{renewal, sso};
use crate::error::{Error, Refusal, Result};

/// What became of a sign-in at AWS.
pub enum SignOutResult {
    /// AWS has ended it, or it had ended already.
    Ended,
    NotTold(Error),
    /// AWS has no call that ends an `aws login`.
    NotPossible,
}

/// A sign-in that has been taken off this machine, and that AWS has yet to hear of.
pub struct RemovedSignIn {
    pub name: String,
    portal: Option<Portal>,
    /// Each state of it that was on the disk. Any of them may hold the live tokens.
    states: Vec<StoredSignIn>,
}

impl SignInRefresher<'_> {
    /// Removes every file that holds the sign-in. Gives `None` if there was none, and an error for each that is left.
    pub fn remove(&self) -> (Option<RemovedSignIn>, Vec<Error>) {
        let login = self.sign_in.file();
        // A refresh that is under way would otherwise put the file back.
        let _lock = login.path.exists().then(|| file::lock(self.system, self.cache, &login.path));
        let places = login
            .places()
            .flat_map(|place| file::left_behind(place).into_iter().chain([place.clone()]));
        let present: Vec<_> =
            places.filter(|path| !matches!(path.try_exists(), Ok(false))).collect();

        let states = present.iter().filter_map(|path| SignInFile::read(path.clone()).contents.ok());
        let removed = RemovedSignIn {
            name: self.sign_in.name(),
            portal: self.portal().cloned(),
            states: states.collect(),
        };
        let failures = present.iter().filter_map(|path| file::remove(path).err()).collect();
        (Some(removed).filter(|_| !present.is_empty()), failures)
    }
}

impl RemovedSignIn {
    pub fn tell(self, aws: &AwsClient) -> SignOutResult {
        let Some(portal) = &self.portal else { return SignOutResult::NotPossible };
        let outcomes: Vec<_> = self
            .states
            .into_iter()
            .map(|state| end(&aws.with_new_deadline(), portal, state))
            .collect();
        let mut failures = outcomes.into_iter().filter_map(Result::err);
        let failure = failures.find(|error| error.refusal() != Some(Refusal::SignInRejected));
        failure.map_or(SignOutResult::Ended, SignOutResult::NotTold)
    }
}

fn end(aws: &AwsClient, portal: &Portal, mut contents: StoredSignIn) -> Result<()> {
    let sign_in = SignIn::IdentityCenter(portal);
    let expiry = renewal::expiry(sign_in, &contents, aws.now());
    if aws.now() >= expiry.ends {
        if !expiry.can_refresh {
            return Ok(());
        }
        // Only a valid access token can end the sign-in, which would otherwise live on.
        renewal::refresh(aws, sign_in, &portal.region, &mut contents)?;
    }
    sso::sign_out(aws, portal, &contents)
}
