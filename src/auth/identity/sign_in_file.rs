//! A sign-in as the AWS CLI stores it, for Identity Center or for `aws login`.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use zeroize::Zeroizing;

use super::stored_sign_in::StoredSignIn;
use crate::error::{Error, Result, SignInEnding};
use crate::system::files::{self, MIB};
use crate::system::{Env, folders};

const OWN_FOLDER: &str = "sign-ins";

#[derive(Clone, PartialEq, Eq)]
pub struct SignInFile {
    /// The one of its [`Self::places`] that is in use.
    pub path: PathBuf,
    /// Where the AWS CLI keeps it.
    shared: PathBuf,
    /// Where we keep one of our own while `shared` is read-only, as in a dev container.
    own: Option<PathBuf>,
    /// The sign-in, or the reason why there is none.
    pub contents: std::result::Result<StoredSignIn, SignInEnding>,
}

impl SignInFile {
    /// `name` is the `[sso-session]`'s, or in the legacy layout the start URL.
    pub(super) fn for_sso(env: &Env, name: &str) -> Result<Self> {
        let name = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, name.as_bytes()));
        Ok(Self::named(env, Self::sso_folder(env)?, name))
    }

    pub(super) fn for_console(env: &Env, session: &str) -> Result<Self> {
        let name = hex::encode(digest(&SHA256, session.as_bytes()));
        Ok(Self::named(env, Self::console_folder(env)?, name))
    }

    fn named(env: &Env, folder: PathBuf, name: String) -> Self {
        let name = name + ".json";
        Self::choose(folder.join(&name), folders::state(env, OWN_FOLDER).map(|own| own.join(name)))
    }

    /// Where sign-ins may have been kept while `~/.aws` was read-only.
    pub fn own_folders(env: &Env) -> Vec<PathBuf> {
        folders::all_states(env, OWN_FOLDER)
    }

    pub fn sso_folder(env: &Env) -> Result<PathBuf> {
        Ok(aws_folder(env)?.join("sso").join("cache"))
    }

    pub fn console_folder(env: &Env) -> Result<PathBuf> {
        let usual = || Ok(aws_folder(env)?.join("login").join("cache"));
        env.path("AWS_LOGIN_CACHE_DIRECTORY").map_or_else(usual, Ok)
    }

    pub fn read(path: PathBuf) -> Self {
        Self::choose(path, None)
    }

    /// The same sign-in as it is now.
    pub fn read_again(&self) -> Self {
        Self::choose(self.shared.clone(), self.own.clone())
    }

    pub fn places(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.shared).chain(&self.own)
    }

    /// Where a sign-in that is ours to keep is written.
    pub fn place_to_write(&self) -> &PathBuf {
        self.own.as_ref().filter(|_| files::is_read_only(&self.shared)).unwrap_or(&self.shared)
    }

    fn choose(shared: PathBuf, own: Option<PathBuf>) -> Self {
        let in_use = own.as_ref().filter(|own| own.exists() && files::is_read_only(&shared));
        let path = in_use.unwrap_or(&shared).clone();
        let contents = match files::read_text(&path, MIB).map(Zeroizing::new) {
            Ok(text) => serde_json::from_str(&text)
                .map_err(|_| SignInEnding::Damaged(format!("{} is damaged", path.display()))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(SignInEnding::Missing),
            Err(cause) => {
                Err(SignInEnding::Damaged(format!("cannot read {}: {cause}", path.display())))
            }
        };
        Self { path, shared, own, contents }
    }

    /// The [`StoredSignIn::lineage`] of its contents. It is empty if there are none.
    pub fn lineage(&self) -> String {
        self.contents.as_ref().map(StoredSignIn::lineage).unwrap_or_default()
    }
}

/// `~/.aws`
pub fn aws_folder(env: &Env) -> Result<PathBuf> {
    let home = env.home().ok_or_else(|| {
        Error::config("there is no home folder in which to look for the sign-in")
            .remedy("Set HOME.")
    })?;
    Ok(home.join(".aws"))
}

impl fmt::Debug for SignInFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoginFile").field("path", &self.path).finish_non_exhaustive()
    }
}

/// `~/.aws/eks-token`, for what every user of a sign-in must agree on, whatever their cache.
pub fn own_aws_folder(env: &Env) -> Result<PathBuf> {
    Ok(aws_folder(env)?.join("eks-token"))
}
