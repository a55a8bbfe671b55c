//! Ends a sign-in: here first, so that it is gone even offline, and then at AWS.

use super::{Keeper, file};
use crate::error::{Error, Refusal, Result};
use crate::net::aws::Aws;
use crate::plan::{LoginFile, Portal, SignIn, aws_folder, is_same_portal};
use crate::secret::SecretJson;
use crate::sources::{renewal, sso};
use crate::system::Env;

/// What became of a sign-in at AWS.
pub enum Farewell {
    /// There was none, or it had ended already.
    NotNeeded,
    Told,
    NotTold(Error),
    /// AWS has no call that ends an `aws login`.
    NotPossible,
}

impl Keeper<'_> {
    /// Removes the sign-in with every cached session and token that came from it, and then tells
    /// AWS. Returns how many of those there were.
    pub fn end(&self, aws: &Aws) -> Result<(Farewell, usize)> {
        let path = &self.sign_in.file().path;
        // A refresh that is under way would otherwise put the file back.
        let lock = path.exists().then(|| file::lock(self.system, self.cache, path));
        let contents = self.contents(&LoginFile::read(path.clone())).ok();
        let removal = file::remove(path);
        drop(lock);
        let mark = self.sign_in.mark();
        let count = self.cache.forget_labelled(|word| is_same_portal(word, mark));

        let farewell = match (self.sign_in, contents) {
            (_, None) => Farewell::NotNeeded,
            (SignIn::Console(_), Some(_)) => Farewell::NotPossible,
            (SignIn::IdentityCenter(portal), Some(contents)) => {
                match self.tell(aws, portal, contents) {
                    Ok(farewell) => farewell,
                    Err(error) if error.refusal() == Some(Refusal::SignInRejected) => {
                        Farewell::NotNeeded
                    }
                    Err(error) => Farewell::NotTold(error),
                }
            }
        };
        removal.map(|()| (farewell, count))
    }

    fn tell(&self, aws: &Aws, portal: &Portal, mut contents: SecretJson) -> Result<Farewell> {
        let term = renewal::term(self.sign_in, &contents, aws.now());
        if aws.now() >= term.ends {
            if !term.can_refresh {
                return Ok(Farewell::NotNeeded);
            }
            // Only a valid access token can end the sign-in, which would otherwise live on.
            renewal::refresh(aws, self.sign_in, &portal.region, &mut contents)?;
        }
        sso::sign_out(aws, portal, &contents).map(|()| Farewell::Told)
    }
}

/// The AWS CLI's own cache of Identity Center role sessions, which `aws sso logout` empties too.
/// Its entries do not say which sign-in they came from, and are fetched again without a person.
pub fn remove_sessions_of_the_aws_cli(env: &Env) {
    let folder =
        aws_folder(env).ok().and_then(|folder| folder.join("cli").join("cache").read_dir().ok());
    for file in folder.into_iter().flatten().flatten().map(|file| LoginFile::read(file.path())) {
        if file.contents.is_ok_and(|contents| contents["ProviderType"] == "sso") {
            let _ = std::fs::remove_file(&file.path);
        }
    }
}
