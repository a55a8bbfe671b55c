//! Locates and reads the file in which the AWS CLI stores a sign-in, for IAM Identity Center or for
//! `aws login`.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use ring::digest::{SHA256, digest};
use zeroize::Zeroizing;

use super::Digest;
use super::stored_sign_in::StoredSignIn;
use crate::error::{Error, Result, SignInEnding};
use crate::system::files::{self, MIB};
use crate::system::{Env, folders};

const FALLBACK_FOLDER: &str = "sign-ins";

#[derive(Clone, PartialEq, Eq)]
pub struct SignInFile {
    /// The path that is in use, which is one of [`Self::places`].
    pub path: PathBuf,
    /// The path at which the AWS CLI stores this sign-in.
    shared: PathBuf,
    /// The path at which we store our own sign-in while `shared` is read-only, as in a dev
    /// container.
    fallback: Option<PathBuf>,
    /// The sign-in, or the reason why there is none.
    pub contents: std::result::Result<StoredSignIn, SignInEnding>,
}

impl SignInFile {
    /// `name` is the name of the `[sso-session]`, or the start URL for a profile in the legacy
    /// layout.
    pub(super) fn for_sso(env: &Env, name: &str) -> Result<Self> {
        Ok(Self::named(env, Self::sso_folder(env)?, Digest::sha1(name).to_string()))
    }

    pub(super) fn for_console(env: &Env, session: &str) -> Result<Self> {
        let name = hex::encode(digest(&SHA256, session.as_bytes()));
        Ok(Self::named(env, Self::console_folder(env)?, name))
    }

    fn named(env: &Env, folder: PathBuf, name: String) -> Self {
        let name = name + ".json";
        Self::read_from(
            folder.join(&name),
            folders::state(env, FALLBACK_FOLDER).map(|own| own.join(name)),
        )
    }

    /// The fallback folders in which we may have stored sign-ins while `~/.aws` was read-only.
    pub fn fallback_folders(env: &Env) -> Vec<PathBuf> {
        folders::state_locations(env, FALLBACK_FOLDER)
    }

    pub fn sso_folder(env: &Env) -> Result<PathBuf> {
        Ok(aws_folder(env)?.join("sso").join("cache"))
    }

    pub fn console_folder(env: &Env) -> Result<PathBuf> {
        let default = || Ok(aws_folder(env)?.join("login").join("cache"));
        env.path("AWS_LOGIN_CACHE_DIRECTORY").map_or_else(default, Ok)
    }

    pub fn read(path: PathBuf) -> Self {
        Self::read_from(path, None)
    }

    /// Reads this sign-in from disk again, to pick up changes by other processes.
    pub fn read_again(&self) -> Self {
        Self::read_from(self.shared.clone(), self.fallback.clone())
    }

    /// Every path at which this sign-in may be stored: the AWS CLI's, and then our fallback.
    pub fn places(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.shared).chain(&self.fallback)
    }

    /// The path at which to save a new sign-in: the AWS CLI's, or our fallback if that is
    /// read-only.
    pub fn path_to_write(&self) -> &PathBuf {
        self.fallback.as_ref().filter(|_| files::is_read_only(&self.shared)).unwrap_or(&self.shared)
    }

    fn read_from(shared: PathBuf, fallback: Option<PathBuf>) -> Self {
        let in_use = fallback.as_ref().filter(|path| path.exists() && files::is_read_only(&shared));
        let path = in_use.unwrap_or(&shared).clone();
        let contents = match files::read_text(&path, MIB).map(Zeroizing::new) {
            Ok(text) => serde_json::from_str(&text)
                .map_err(|_| SignInEnding::Damaged(format!("{} is damaged", path.display()))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(SignInEnding::Missing),
            Err(cause) => {
                Err(SignInEnding::Damaged(format!("cannot read {}: {cause}", path.display())))
            }
        };
        Self { path, shared, fallback, contents }
    }

    /// The [`StoredSignIn::lineage`] of the contents, or an empty string if there is no sign-in.
    pub fn lineage(&self) -> String {
        self.contents.as_ref().map(StoredSignIn::lineage).unwrap_or_default()
    }
}

/// Returns the path of `~/.aws`.
pub fn aws_folder(env: &Env) -> Result<PathBuf> {
    let home = env.home().ok_or_else(|| {
        Error::config("there is no home folder in which to look for the sign-in")
            .remedy("Set HOME.")
    })?;
    Ok(home.join(".aws"))
}

impl fmt::Debug for SignInFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignInFile").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Returns the path of `~/.aws/eks-token`. It holds state, such as locks, that all processes using
/// a sign-in must share even if they have different cache folders.
pub fn own_aws_folder(env: &Env) -> Result<PathBuf> {
    Ok(aws_folder(env)?.join("eks-token"))
}
