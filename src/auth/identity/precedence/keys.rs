//! Reads access keys from each place in which the AWS CLI looks for them.

use std::path::PathBuf;

use crate::auth::identity::ini::{Ini, Section};
use crate::auth::identity::profiles::{Profile, read_ini, undecorated};
use crate::auth::identity::setting::Setting;
use crate::auth::identity::{KeysOrigin, Options, Source};
use crate::error::{Error, Result};
use crate::system::files::{self, KIB};
use crate::system::secret::{AccessKeys, Secret, is_key_part};
use crate::system::{Env, clock};

/// The profile settings in which tools such as saml2aws and gimme-aws-creds record when the access
/// keys expire.
const EXPIRY_KEYS: [&str; 3] =
    ["aws_session_expiration", "x_security_token_expires", "aws_expiration"];

pub fn from_environment(options: &Options, env: &Env) -> Result<Option<Source>> {
    const IDS: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"];
    const SECRETS: [&str; 2] = ["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"];
    // Accept the Go SDK's alternative names only if both the key id and the secret are set. That
    // SDK ignores an incomplete pair, and a lone variable with such a name may be for another tool.
    let has_both_parts = || env.first(&IDS).is_some() && env.first(&SECRETS).is_some();
    let spellings = if options.reads_go_variables && has_both_parts() { 2 } else { 1 };
    let Some(id) = Setting::variable(env, &IDS[..spellings]) else { return Ok(None) };
    let secret = Setting::variable(env, &SECRETS[..spellings]).ok_or_else(|| {
        id.error("is set, but AWS_SECRET_ACCESS_KEY is not").remedy("Set both, or neither.")
    })?;
    let token = Setting::variable(env, &["AWS_SECURITY_TOKEN", "AWS_SESSION_TOKEN"]);
    let expiration = Setting::variable(env, &["AWS_CREDENTIAL_EXPIRATION"]).map(|setting| {
        clock::parse_time(&setting.value).ok_or_else(|| {
            setting.error("is not a time").remedy("Write it as 2030-01-02T03:04:05Z, or unset it.")
        })
    });
    let keys =
        AccessKeys { expires: expiration.transpose()?, ..validated_keys(id, secret, token)? };
    Ok(Some(Source::AccessKeys(keys, KeysOrigin::Environment)))
}

/// Reads access keys from one of the profile's two sections, in the config file or the credentials
/// file. The key id and the secret must be in the same section.
pub fn from_section(profile: &Profile<'_>, section: &Section<'_>) -> Result<Option<Source>> {
    let keys = in_section(section, "aws_access_key_id", "aws_secret_access_key")?;
    Ok(keys.map(|keys| {
        let noted = |key| clock::parse_time(&undecorated(section.get(None, key).ok()??)?.value);
        // Long-term keys do not expire, so an expiry time beside them is left over from earlier
        // keys.
        let noted_expiry = keys
            .session_token
            .as_ref()
            .and_then(|_| EXPIRY_KEYS.into_iter().filter_map(noted).max());
        Source::AccessKeys(keys, KeysOrigin::Profile { name: profile.name.clone(), noted_expiry })
    }))
}

/// Fails if the profile has a secret access key. Call this after no key id was found, in which case
/// the key id's line is probably mistyped.
pub fn reject_lone_secret(profile: &Profile<'_>) -> Result<Option<Source>> {
    match profile.has("aws_secret_access_key") {
        true => Err(profile.missing_key_error("aws_access_key_id", "aws_secret_access_key")),
        false => Ok(None),
    }
}

/// Reads access keys from the files of the old EC2 tools and of boto 2. In the AWS CLI these take
/// precedence over container and instance roles.
pub fn from_legacy_files(env: &Env) -> Result<Option<Source>> {
    let found = |keys: Option<AccessKeys>, ini: &Ini| {
        keys.map(|keys| Source::AccessKeys(keys, KeysOrigin::LegacyFile(ini.path.clone())))
    };
    if let Some(path) = env.path("AWS_CREDENTIAL_FILE") {
        let text = files::read_text(&path, 64 * KIB).map_err(|cause| {
            Error::config(format!("cannot read {} (AWS_CREDENTIAL_FILE): {cause}", path.display()))
                .remedy("Correct or unset the variable.")
        })?;
        let ini = Ini::new(path, format!("[keys]\n{text}"));
        let keys = in_section(
            &ini.section(|_| true)?.unwrap_or_default(),
            "AWSAccessKeyId",
            "AWSSecretKey",
        )?;
        if keys.is_some() {
            return Ok(found(keys, &ini));
        }
    }
    let default_paths = || {
        std::iter::once(PathBuf::from("/etc/boto.cfg"))
            .chain(env.home().map(|home| home.join(".boto")))
            .collect()
    };
    for path in env.path("BOTO_CONFIG").map_or_else(default_paths, |path| vec![path]) {
        let ini = read_ini(path, &mut None)?;
        let section = ini.section(|title| title == "Credentials")?.unwrap_or_default();
        if let Some(source) =
            found(in_section(&section, "aws_access_key_id", "aws_secret_access_key")?, &ini)
        {
            return Ok(Some(source));
        }
    }
    Ok(None)
}

fn in_section(section: &Section<'_>, id_key: &str, secret_key: &str) -> Result<Option<AccessKeys>> {
    let Some(written) = section.get(None, id_key)? else { return Ok(None) };
    let get = |key| section.get(None, key).map(|setting| setting.and_then(undecorated));
    let id = get(id_key)?
        .ok_or_else(|| written.error("has no value").remedy("Fill it in, or remove the line."))?;
    let secret = get(secret_key)?.ok_or_else(|| {
        id.error(format_args!("has no {secret_key} beside it"))
            .remedy("Add it to the same section.")
    })?;
    let token = get("aws_security_token")?.or(get("aws_session_token")?);
    validated_keys(id, secret, token).map(Some)
}

fn validated_keys(
    id: Setting<'_>,
    secret: Setting<'_>,
    token: Option<Setting<'_>>,
) -> Result<AccessKeys> {
    let validate = |setting: Setting<'_>| match is_key_part(&setting.value) {
        true => Ok(setting.value),
        false => Err(setting
            .error("holds a space, a line break or a character that is not ASCII")
            .remedy("Paste it again, in one piece.")),
    };
    Ok(AccessKeys {
        access_key_id: validate(id)?,
        secret_access_key: Secret::new(validate(secret)?),
        session_token: token.map(validate).transpose()?.map(Secret::new),
        expires: None,
    })
}
