//! Gives a tunnel's command the exec entry's identity, through a generated AWS profile.
//!
//! Access keys in the environment would not do: they cannot be renewed, and they would override a
//! profile that the command names. So `AWS_PROFILE` selects a profile whose `credential_process`
//! asks the supervisor. AWS tools read only one config file, so that profile goes into a copy of
//! the user's, which has none of its secrets.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::Tunnel;
use crate::auth::exec_credential::INFO_VARIABLE;
use crate::auth::identity::ini::{Ini, WrittenSection};
use crate::auth::identity::{Identity, config_file};
use crate::system::files::{self, MIB};
use crate::system::secret::{AccessKeys, Secret, is_secret_name};
use crate::system::{Env, shell};

/// The arguments that run eks-token as the profile's `credential_process`. They are internal, so the
/// help does not list them.
pub const HELPER_ARGUMENTS: [&str; 2] = ["tunnel", "credentials"];

/// Variables that the command does not inherit. They would take precedence over a profile, or are
/// meant only for eks-token.
const WITHHELD_VARIABLES: [&str; 12] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_ACCESS_KEY",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SECRET_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_SECURITY_TOKEN",
    "AWS_CREDENTIAL_EXPIRATION",
    "AWS_ACCOUNT_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_ROLE_ARN",
    "AWS_DEFAULT_PROFILE",
    INFO_VARIABLE,
];

pub struct GeneratedProfile {
    name: String,
    /// The start of each `credential_process` that we write.
    helper: String,
    users_config: PathBuf,
    /// The command's environment, but for the path of the generated file.
    pub env: Env,
}

pub struct GeneratedConfig {
    pub text: String,
    /// The access keys that the user's config file holds. In the copy, their profiles ask the
    /// supervisor for them by their index here.
    pub keys: Vec<AccessKeys>,
}

impl GeneratedProfile {
    /// Relative paths are resolved now, because the command runs in another folder.
    pub fn new(tunnel: &Tunnel, identity: &Identity, own: &Env) -> io::Result<Self> {
        let (name, settings) = (format!("eks-token-tunnel-{}", tunnel.port), &identity.settings);
        let region = tunnel.region.as_ref().or(identity.region.as_ref()).map(OsString::from);
        let absolute = |path: &PathBuf| files::absolute(path).into();
        let switch = |is_on: bool| is_on.then(|| "true".into());
        let variables: [(_, Option<OsString>); 8] = [
            ("AWS_PROFILE", Some(name.clone().into())),
            // Without this, older SDKs ignore the config file, and would use the machine's role.
            ("AWS_SDK_LOAD_CONFIG", switch(true)),
            (
                "AWS_SHARED_CREDENTIALS_FILE",
                own.path("AWS_SHARED_CREDENTIALS_FILE").as_ref().map(absolute),
            ),
            ("AWS_REGION", region.clone()),
            ("AWS_DEFAULT_REGION", region),
            ("AWS_CA_BUNDLE", settings.ca_bundle.as_ref().map(|it| absolute(&it.path))),
            ("AWS_USE_FIPS_ENDPOINT", switch(settings.fips)),
            ("AWS_USE_DUALSTACK_ENDPOINT", switch(settings.dual_stack)),
        ];
        let inherited = own.iter().filter(|(name, _)| {
            !WITHHELD_VARIABLES.iter().any(|withheld| name.eq_ignore_ascii_case(withheld))
        });
        let env = Env::default().with(inherited);
        let env = env.with(variables.into_iter().filter_map(|(name, value)| Some((name, value?))));
        let users_config = config_file(own).map(|path| files::absolute(&path)).unwrap_or_default();
        Ok(Self { name, helper: helper_command()?, users_config, env })
    }

    /// Reads the user's config file again, so that each start of the command sees their edits.
    pub fn generate_config(&self) -> GeneratedConfig {
        let Self { name, helper, users_config, .. } = self;
        let original = files::read_text(users_config, 16 * MIB).unwrap_or_default();
        let (mut text, mut keys) = (String::new(), Vec::new());
        for section in Ini::new(users_config.clone(), original).sections_as_written() {
            text.extend(
                section
                    .text
                    .split(['\r', '\n'])
                    .filter(|line| is_kept(line))
                    .flat_map(|line| [line, "\n"]),
            );
            if let Some(found) = keys_in(&section) {
                text += &format!("credential_process = {helper} {}\n", keys.len());
                keys.push(found);
            }
        }
        text += &format!("[profile {name}]\ncredential_process = {helper}\n");
        GeneratedConfig { text, keys }
    }
}

/// Comments are left out too, because people keep old keys in them.
fn is_kept(line: &str) -> bool {
    let line = line.trim();
    let key = line.split(['=', ':']).next().unwrap_or_default().trim_end();
    line.starts_with('[')
        || !(line.is_empty() || line.starts_with(['#', ';']) || is_secret_name(key))
}

/// Returns the section's access keys, unless it has a helper, which would take precedence anyway.
fn keys_in(WrittenSection { settings, .. }: &WrittenSection<'_>) -> Option<AccessKeys> {
    let secret = |key| settings.plain_value(key).map(Secret::new);
    let keys = AccessKeys {
        access_key_id: settings.plain_value("aws_access_key_id")?,
        secret_access_key: secret("aws_secret_access_key")?,
        session_token: secret("aws_session_token").or_else(|| secret("aws_security_token")),
        expires: None,
    };
    (!settings.has("credential_process")).then_some(keys)
}

fn helper_command() -> io::Result<String> {
    let path = std::env::current_exe()?.to_string_lossy().into_owned();
    if path.contains(char::is_control) {
        return Err(io::Error::other("the path of eks-token holds a control character"));
    }
    // The Go SDK misreads a value that begins with a double quote, so Windows gets one only if the
    // path needs it.
    let is_plain = cfg!(windows) && !path.contains(' ');
    let program = if is_plain { path } else { shell::join(&[path]) };
    Ok(format!("{program} {}", HELPER_ARGUMENTS.join(" ")))
}
