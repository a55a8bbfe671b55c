//! A profile's Identity Center role, `aws login` session or helper program.

use std::path::Path;

use crate::error::Result;
use crate::plan::profiles::{Profile, Profiles};
use crate::plan::settings::region_name;
use crate::plan::{Console, Helper, Key, LoginFile, Source, Sso};
use crate::system::{Env, shell};

pub fn sso(env: &Env, profiles: &Profiles, profile: &Profile<'_>) -> Result<Option<Source>> {
    // Without either key, the other sso_ settings may serve a helper, so the search goes on.
    let Some(trigger) =
        ["sso_account_id", "sso_role_name"].into_iter().find(|key| profile.has(key))
    else {
        return Ok(None);
    };
    let session = profile
        .verbatim("sso_session")?
        .map(|name| profiles.section("sso-session", &name))
        .transpose()?;
    let in_session = |key| session.as_ref().map_or(Ok(None), |session| session.get(key));
    let setting = |key| match (profile.get(key)?, in_session(key)?) {
        (Some(own), Some(shared)) if own.value != shared.value => Err(own
            .error(format_args!("differs from {}", shared.origin))
            .remedy("Remove it from the profile.")),
        (own, shared) => own.or(shared).ok_or_else(|| profile.lacks(key, trigger)),
    };

    let start_url = setting("sso_start_url")?.value;
    let scopes =
        in_session("sso_registration_scopes")?.map(|setting| setting.value).unwrap_or_default();
    let session = session.as_ref().map(|session| session.name.clone());
    Ok(Some(Source::Sso(Sso {
        region: region_name(&setting("sso_region")?)?,
        account_id: setting("sso_account_id")?.value,
        role_name: setting("sso_role_name")?.value,
        scopes: scopes
            .split(',')
            .map(str::trim)
            .filter(|scope| !scope.is_empty())
            .map(Into::into)
            .collect(),
        login: LoginFile::for_sso(env, session.as_ref().unwrap_or(&start_url))?,
        start_url,
        session,
    })))
}

pub fn console(env: &Env, profile: &Profile<'_>) -> Result<Option<Source>> {
    if !profile.has("login_session") {
        return Ok(None);
    }
    let session = profile.require("login_session", "login_session")?.value;
    let login = LoginFile::for_console(env, &session)?;
    Ok(Some(Source::Console(Console { session, profile: profile.name.clone(), login })))
}

pub fn helper(env: &Env, profile: &Profile<'_>) -> Result<Option<Source>> {
    const KEY: &str = "credential_process";
    if !profile.has(KEY) {
        return Ok(None);
    }
    let line = profile.verbatim(KEY)?.ok_or_else(|| profile.lacks(KEY, KEY))?;
    let words = shell::split(&line.value).filter(|words| !words.is_empty());
    let words =
        words.ok_or_else(|| line.error("has a quote that is never closed").remedy("Close it."))?;

    let mut key = Key::builder("helper");
    key.add_list(&words);
    let mut variables: Vec<_> = env
        .iter()
        .map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()])
        .filter(|[name, _]| name.starts_with(b"AWS_"))
        .collect();
    variables.sort_unstable();
    key.add_list(variables.as_flattened());
    // `./creds` is another program in every folder.
    let program = Path::new(&words[0]);
    let is_local = program.is_relative() && program.components().count() > 1;
    let folder = is_local.then(std::env::current_dir).and_then(|folder| folder.ok());
    key.add_optional(folder.as_ref().map(|folder| folder.as_os_str().as_encoded_bytes()));
    Ok(Some(Source::Helper(Helper { key: key.finish(), words })))
}
