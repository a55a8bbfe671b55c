//! Chooses the environment variables to pin, that is, to write into the `env` of a kubeconfig entry
//! so that it resolves to the same identity in any shell or desktop client. A setting that has a
//! command-line option goes into the entry's arguments instead.

use super::{Identity, KeysOrigin, Options, Source};
use crate::error::{Error, Result};
use crate::system::{Env, files};

/// The variables that name the AWS config and credentials files.
pub const SHARED_FILES: [&str; 2] = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"];
const LEGACY_FILES: [&str; 2] = ["AWS_CREDENTIAL_FILE", "BOTO_CONFIG"];
const LOGIN_FOLDER: [&str; 1] = ["AWS_LOGIN_CACHE_DIRECTORY"];
const WEB_IDENTITY_FILE: [&str; 1] = ["AWS_WEB_IDENTITY_TOKEN_FILE"];
const WEB_IDENTITY_ROLE: [&str; 2] = ["AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME"];

/// Every variable that may be pinned.
pub const PINNED_VARIABLES: [&[&str]; 5] =
    [&SHARED_FILES, &LEGACY_FILES, &LOGIN_FOLDER, &WEB_IDENTITY_FILE, &WEB_IDENTITY_ROLE];

/// Returns the variables that name the AWS config and credentials files, if they are set, with
/// their paths made absolute.
pub fn pinned_files(env: &Env) -> Result<Vec<(String, String)>> {
    absolute_paths(&SHARED_FILES, env)
}

impl Identity {
    /// Returns the name and value of each variable in `env` that, together with `options`, selected
    /// this identity. None of them is a secret.
    pub fn pinned_variables(&self, options: &Options, env: &Env) -> Result<Vec<(String, String)>> {
        let is_named_by_options = options.profile.is_some() || options.web_identity.is_some();
        let (paths, values): (&[_], &[_]) = match self.source {
            Source::AccessKeys(_, KeysOrigin::LegacyFile(_)) => (&LEGACY_FILES, &[]),
            Source::Console(_) => (&LOGIN_FOLDER, &[]),
            Source::WebIdentity(_) if !is_named_by_options => {
                (&WEB_IDENTITY_FILE, &WEB_IDENTITY_ROLE)
            }
            _ => (&[], &[]),
        };
        let values = values.iter().filter_map(|&name| Some((name.into(), env.get(name)?.into())));
        Ok([pinned_files(env)?, absolute_paths(paths, env)?, values.collect()].concat())
    }
}

fn absolute_paths(names: &[&str], env: &Env) -> Result<Vec<(String, String)>> {
    let set = names.iter().filter_map(|&name| Some((name, env.path(name)?)));
    set.map(|(name, path)| {
        let path = files::absolute(&path);
        let path = path.to_str().ok_or_else(|| {
            Error::config(format!("{name} is not Unicode, so a kubeconfig cannot hold it"))
                .remedy("Rename that file or its folder.")
        })?;
        Ok((name.into(), path.into()))
    })
    .collect()
}
