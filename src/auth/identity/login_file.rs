//! A sign-in as the AWS CLI stores it, for Identity Center or for `aws login`.

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::Value;
use zeroize::Zeroizing;

use super::Key;
use crate::error::{Ending, Error, Result};
use crate::system::files::{self, MIB};
use crate::system::secret::SecretJson;
use crate::system::{Env, state};

/// The field that our refresh adds: `FIRST:CURRENT`, the digests of the access
/// token that the sign-in began with and of the one that we wrote.
const LINEAGE_FIELD: &str = "eksTokenLineage";

const OWN_FOLDER: &str = "sign-ins";

#[derive(Clone, PartialEq, Eq)]
pub struct LoginFile {
    /// The one of its [`Self::places`] that is in use.
    pub path: PathBuf,
    /// Where the AWS CLI keeps it.
    shared: PathBuf,
    /// Where we keep one of our own while `shared` is read-only, as in a dev container.
    own: Option<PathBuf>,
    /// A JSON object, or the reason why there is none.
    pub contents: std::result::Result<SecretJson, Ending>,
}

impl LoginFile {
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
        Self::choose(folder.join(&name), state::folder(env, OWN_FOLDER).map(|own| own.join(name)))
    }

    /// Where sign-ins may have been kept while `~/.aws` was read-only.
    pub fn own_folders(env: &Env) -> Vec<PathBuf> {
        state::all_folders(env, OWN_FOLDER)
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
            Ok(text) => serde_json::from_str::<SecretJson>(&text)
                .ok()
                .filter(|contents| contents.is_object())
                .ok_or_else(|| Ending::Damaged(format!("{} is damaged", path.display()))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Err(Ending::Missing),
            Err(cause) => Err(Ending::Damaged(format!("cannot read {}: {cause}", path.display()))),
        };
        Self { path, shared, own, contents }
    }

    /// Names this sign-in in cache keys. It survives our own refreshes, so the
    /// sessions of every profile that shares the sign-in carry over. Any other
    /// change of the access token may be another person, and gives another name.
    pub fn lineage(&self) -> String {
        let Ok(contents) = &self.contents else { return String::new() };
        let current = token_digest(contents);
        match contents[LINEAGE_FIELD].as_str().and_then(|field| field.split_once(':')) {
            Some((first, written)) if written == current => first.into(),
            _ => current,
        }
    }

    /// Marks `refreshed` as a continuation of this sign-in.
    pub fn pass_lineage_to(&self, refreshed: &mut Value) {
        refreshed[LINEAGE_FIELD] = format!("{}:{}", self.lineage(), token_digest(refreshed)).into();
    }
}

fn token_digest(contents: &Value) -> String {
    Key::builder("login").add(contents["accessToken"].to_string()).finish().to_string()
}

/// `~/.aws`
pub fn aws_folder(env: &Env) -> Result<PathBuf> {
    let home = env.home().ok_or_else(|| {
        Error::config("there is no home folder in which to look for the sign-in")
            .remedy("Set HOME.")
    })?;
    Ok(home.join(".aws"))
}

impl fmt::Debug for LoginFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoginFile").field("path", &self.path).finish_non_exhaustive()
    }
}

/// `~/.aws/eks-token`, for what every user of a sign-in must agree on, whatever their cache.
pub fn own_aws_folder(env: &Env) -> Result<PathBuf> {
    Ok(aws_folder(env)?.join("eks-token"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn login(contents: Value) -> LoginFile {
        LoginFile { contents: Ok(SecretJson(contents)), ..LoginFile::read(PathBuf::new()) }
    }

    #[test]
    fn only_our_own_refresh_keeps_the_lineage() {
        let first = login(json!({"accessToken": "one"}));
        let mut contents = json!({"accessToken": "two"});
        first.pass_lineage_to(&mut contents);
        assert_eq!(login(contents.clone()).lineage(), first.lineage());

        // Another tool replaces the token, and keeps the fields that it does not know.
        contents["accessToken"] = "three".into();
        assert_ne!(login(contents).lineage(), first.lineage());
    }
}
