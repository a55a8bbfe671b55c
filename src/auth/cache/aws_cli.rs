//! The AWS CLI's cache of sessions, `~/.aws/cli/cache`. A role's session that costs an MFA code is
//! shared through it in both directions, so that one code serves both programs.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use zeroize::Zeroizing;

use crate::auth::identity::{Digest, aws_folder};
use crate::system::clock::{format_time, parse_time};
use crate::system::files::{self, MIB};
use crate::system::secret::{AccessKeys, Secret, SecretJson};
use crate::system::{Env, folders, private};

/// One file of the AWS CLI's cache. It need not exist.
pub struct AwsCliFile {
    pub path: PathBuf,
}

/// The fields of a file that show whose session it holds.
pub struct AwsCliSession {
    /// The file's cache key.
    pub key: Option<Digest>,
    pub is_from_identity_center: bool,
    /// The session's ARN, or an empty string if the file has none.
    pub arn: String,
}

impl AwsCliFile {
    /// Returns the file for a cache key, or `None` if there is no home folder.
    pub fn of(env: &Env, key: Digest) -> Option<Self> {
        Some(Self { path: folder(env)?.join(format!("{key}.json")) })
    }

    /// Returns every file that holds a session.
    pub fn all(env: &Env) -> impl Iterator<Item = (Self, AwsCliSession)> + use<> {
        let listing = folder(env).and_then(|folder| folder.read_dir().ok());
        listing.into_iter().flatten().flatten().filter_map(|file| {
            let path = file.path();
            AwsCliSession::read(&path).map(|session| (Self { path }, session))
        })
    }

    /// Returns the session's keys. Fails if the file is damaged, or is not private to this user.
    pub fn read(&self) -> io::Result<AccessKeys> {
        let bytes = Zeroizing::new(private::read(&self.path, MIB)?);
        let keys = serde_json::from_slice::<SecretJson>(&bytes).ok().and_then(|json| {
            let field = |name: &str| json["Credentials"][name].as_str();
            AccessKeys::temporary(
                field("AccessKeyId")?,
                field("SecretAccessKey")?,
                field("SessionToken")?,
                parse_time(field("Expiration")?)?,
            )
        });
        keys.ok_or_else(|| io::Error::other("it holds no session"))
    }

    /// Stores the keys of a session in `account`.
    pub fn write(&self, keys: &AccessKeys, account: Option<&str>, env: &Env) -> io::Result<()> {
        let AccessKeys { access_key_id, secret_access_key, session_token, expires } = keys;
        let contents = SecretJson(json!({"Credentials": {
            "AccessKeyId": access_key_id,
            "SecretAccessKey": secret_access_key.expose(),
            "SessionToken": session_token.as_ref().map(Secret::expose),
            "Expiration": expires.map(format_time),
            "AccountId": account,
        }}));
        folders::check_home_exists(env.home(), &self.path)?;
        private::create_folder(files::folder_of(&self.path))?;
        files::write_atomically(&self.path, Zeroizing::new(contents.to_string()).as_bytes())
    }

    /// Removes the file if it holds `keys`. It may hold a newer session, which cost an MFA code.
    pub fn remove_if_it_holds(&self, keys: &AccessKeys) {
        if self.read().is_ok_and(|stored| stored.access_key_id == keys.access_key_id) {
            let _ = files::remove_if_present(&self.path);
        }
    }
}

impl AwsCliSession {
    fn read(path: &Path) -> Option<Self> {
        let text = Zeroizing::new(files::read_text(path, MIB).ok()?);
        let json = serde_json::from_str::<SecretJson>(&text).ok()?;
        json.get("Credentials")?;
        Some(Self {
            key: path.file_stem()?.to_str().and_then(Digest::parse),
            is_from_identity_center: json["ProviderType"] == "sso",
            arn: json["AssumedRoleUser"]["Arn"].as_str().unwrap_or_default().into(),
        })
    }
}

fn folder(env: &Env) -> Option<PathBuf> {
    Some(aws_folder(env).ok()?.join("cli").join("cache"))
}
