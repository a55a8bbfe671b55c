//! Builds the sources for an IAM Identity Center role, an `aws login` session and a
//! `credential_process`.

use crate::auth::identity::portal::ProfileSettings;
use crate::auth::identity::profiles::{Profile, Profiles};
use crate::auth::identity::{Console, Helper, Options, Portal, SignInFile, Source, Sso};
use crate::error::{Error, Result};
use crate::system::Env;

pub fn sso_from_flags(options: &Options, env: &Env, profiles: &Profiles) -> Result<Source> {
    let portal = Portal::from_flags(options, env, profiles)?;
    let (Some(account_id), Some(role_name)) = (&options.sso_account_id, &options.sso_role_name)
    else {
        return Err(Error::usage("the --sso options do not say which role to use")
            .remedy("Pass both --sso-account-id ID and --sso-role-name NAME."));
    };
    Ok(Source::Sso(Sso { portal, account_id: account_id.clone(), role_name: role_name.clone() }))
}

pub fn sso(env: &Env, profiles: &Profiles, profile: &Profile<'_>) -> Result<Option<Source>> {
    // A profile with neither of these keys may have other `sso_*` settings for a credential helper
    // to read. That is not an error, and the next source is tried.
    let keys = ["sso_account_id", "sso_role_name"];
    let Some(settings) = ProfileSettings::find(profiles, profile, keys)? else { return Ok(None) };
    Ok(Some(Source::Sso(Sso {
        portal: settings.portal(env)?,
        account_id: settings.require("sso_account_id")?.value,
        role_name: settings.require("sso_role_name")?.value,
    })))
}

pub fn console(env: &Env, profile: &Profile<'_>) -> Result<Option<Source>> {
    if !profile.has("login_session") {
        return Ok(None);
    }
    let session = profile.require("login_session", "login_session")?.value;
    let sign_in_file = SignInFile::for_console(env, &session)?;
    Ok(Some(Source::Console(Console { session, profile: profile.name.clone(), sign_in_file })))
}

pub fn helper(env: &Env, profile: &Profile<'_>) -> Result<Option<Source>> {
    const KEY: &str = "credential_process";
    if !profile.has(KEY) {
        return Ok(None);
    }
    let line = profile.verbatim(KEY)?.ok_or_else(|| profile.missing_key_error(KEY, KEY))?;
    Ok(Some(Source::Helper(Helper::parse(&line, env)?)))
}
