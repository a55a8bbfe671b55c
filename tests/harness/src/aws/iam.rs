//! Users, roles, MFA devices, and the credentials issued to them.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::{FakeAws, World, random_text, sha256};
use crate::time::{self, HOUR};

/// The account of every user and role that is given by name alone.
pub const ACCOUNT: &str = "111122223333";

#[derive(Clone, Debug)]
pub struct Keys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
    pub expires: Option<i64>,
    /// The ARN of the IAM user or role.
    pub principal: String,
}

impl Keys {
    /// The lines of a profile that holds these keys.
    pub fn ini(&self) -> String {
        let Self { id, secret, .. } = self;
        let mut lines = format!("aws_access_key_id = {id}\naws_secret_access_key = {secret}\n");
        if let Some(token) = &self.session_token {
            lines += &format!("aws_session_token = {token}\n");
        }
        lines
    }

    /// What a `credential_process` prints.
    pub fn process_json(&self) -> Value {
        let mut json =
            json!({"Version": 1, "AccessKeyId": self.id, "SecretAccessKey": self.secret});
        if let (Some(token), Some(expires)) = (&self.session_token, self.expires) {
            json["SessionToken"] = json!(token);
            json["Expiration"] = json!(time::rfc3339(expires));
        }
        json
    }
}

/// Who signed a request, and how they came to be that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    /// As GetCallerIdentity gives it.
    pub arn: String,
    /// The IAM user or role, without its path: what a cluster maps.
    pub principal: String,
    pub account: String,
    pub user_id: String,
    pub access_key_id: String,
    pub session_name: Option<String>,
    /// Where the chain began: a user's ARN, a web identity's subject, the person who signed in,
    /// or the first role if it was handed out directly.
    pub origin: String,
    /// The ARNs of the roles assumed, first to last.
    pub roles: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tags: Vec<String>,
    pub source_identity: Option<String>,
    /// When the code was given, for a session from GetSessionToken.
    pub mfa_at: Option<i64>,
}

impl Caller {
    fn user(arn: &str) -> Self {
        Self {
            arn: arn.into(),
            principal: arn.into(),
            account: arn_field(arn, 4).into(),
            user_id: unique_id("AIDA", arn),
            origin: arn.into(),
            ..Self::default()
        }
    }

    /// A session of `role` that starts a chain.
    pub(super) fn session(role: &str, session_name: &str, origin: &str) -> Self {
        let (partition, account) = (arn_field(role, 1), arn_field(role, 4));
        let name = last_segment(role);
        Self {
            arn: format!("arn:{partition}:sts::{account}:assumed-role/{name}/{session_name}"),
            principal: format!("arn:{partition}:iam::{account}:role/{name}"),
            account: account.into(),
            user_id: format!("{}:{session_name}", unique_id("AROA", role)),
            session_name: Some(session_name.into()),
            origin: origin.into(),
            roles: vec![role.into()],
            ..Self::default()
        }
    }
}

/// A role and its trust policy. With no `trusts…` call, it trusts every AWS principal but itself.
#[derive(Clone, Debug, Default)]
pub struct Role {
    pub(super) arn: String,
    pub(super) principals: Vec<String>,
    pub(super) web_statements: Vec<Value>,
    pub(super) external_id: Option<String>,
    pub(super) max_mfa_age: Option<i64>,
    pub(super) allows_tags: bool,
    pub(super) allows_source_identity: bool,
    pub(super) max_duration: i64,
    pub(super) lifetime: Option<i64>,
}

impl Role {
    pub fn named(name: &str) -> Self {
        Self::with_arn(&format!("arn:aws:iam::{ACCOUNT}:role/{name}"))
    }

    pub fn with_arn(arn: &str) -> Self {
        Self { arn: arn.into(), max_duration: 12 * HOUR, ..Self::default() }
    }

    /// Trusts the IAM user or role with this ARN.
    pub fn trusts(mut self, principal: &str) -> Self {
        self.principals.push(principal.into());
        self
    }

    pub fn needs_external_id(self, id: &str) -> Self {
        Self { external_id: Some(id.into()), ..self }
    }

    pub fn needs_mfa(self) -> Self {
        self.needs_mfa_within(i64::MAX)
    }

    /// A condition on `aws:MultiFactorAuthAge`.
    pub fn needs_mfa_within(self, seconds: i64) -> Self {
        Self { max_mfa_age: Some(seconds), ..self }
    }

    /// Grants `sts:TagSession`.
    pub fn allows_tags(self) -> Self {
        Self { allows_tags: true, ..self }
    }

    /// Grants `sts:SetSourceIdentity`.
    pub fn allows_source_identity(self) -> Self {
        Self { allows_source_identity: true, ..self }
    }

    pub fn max_duration(self, seconds: i64) -> Self {
        Self { max_duration: seconds, ..self }
    }

    /// Cuts its sessions short, whatever duration was asked for.
    pub fn sessions_last(self, seconds: i64) -> Self {
        Self { lifetime: Some(seconds), ..self }
    }

    pub(super) fn admits(&self, caller: &Caller) -> bool {
        let principal = caller.roles.last().unwrap_or(&caller.principal);
        let is_open = self.principals.is_empty() && self.web_statements.is_empty();
        self.principals.contains(principal) || (is_open && *principal != self.arn)
    }
}

#[derive(Default)]
pub(super) struct Iam {
    pub credentials: HashMap<String, (Keys, Caller)>,
    pub roles: HashMap<String, Role>,
    /// Serial and code, for each code not yet used.
    pub mfa_codes: Vec<(String, String)>,
    mfa_codes_issued: u32,
    session_token_length: usize,
}

impl World {
    /// Credentials for `caller`: temporary ones if they have a lifetime.
    pub(super) fn issue(&mut self, mut caller: Caller, lifetime: Option<i64>) -> Keys {
        let prefix = if lifetime.is_some() { "ASIA" } else { "AKIA" };
        let width = self.iam.session_token_length;
        let keys = Keys {
            id: format!("{prefix}FAKE{}", random_text(12).to_uppercase()),
            secret: self.secret("secretkey"),
            session_token: lifetime.map(|_| format!("{:x>width$}", self.secret("sessiontoken"))),
            expires: lifetime.map(|seconds| self.now() + seconds),
            principal: caller.principal.clone(),
        };
        caller.access_key_id = keys.id.clone();
        self.iam.credentials.insert(keys.id.clone(), (keys.clone(), caller));
        keys
    }

    /// How long a session lasts when a service hands out `role` for `usual` seconds.
    pub(super) fn lifetime_of(&self, role: &str, usual: i64) -> i64 {
        self.iam.roles.get(role).and_then(|role| role.lifetime).unwrap_or(usual)
    }
}

impl FakeAws {
    /// New long-term keys for the IAM user with this name.
    pub fn user(&self, name: &str) -> Keys {
        self.user_with_arn(&format!("arn:aws:iam::{ACCOUNT}:user/{name}"))
    }

    pub fn user_with_arn(&self, arn: &str) -> Keys {
        self.world().issue(Caller::user(arn), None)
    }

    /// Adds or replaces a role, and gives its ARN.
    pub fn add_role(&self, role: Role) -> String {
        let arn = role.arn.clone();
        self.world().iam.roles.insert(arn.clone(), role);
        arn
    }

    /// Temporary credentials, as if someone had assumed `role` elsewhere.
    pub fn session(&self, role: &str, session_name: &str, lifetime: i64) -> Keys {
        self.world().issue(Caller::session(role, session_name, role), Some(lifetime))
    }

    /// A code that the device with this serial accepts once.
    pub fn mfa_code(&self, serial: &str) -> String {
        let iam = &mut self.world().iam;
        iam.mfa_codes_issued += 1;
        // Leading zeros catch a client that treats the code as a number.
        let code = format!("{:06}", 73_500 + iam.mfa_codes_issued);
        iam.mfa_codes.push((serial.into(), code.clone()));
        code
    }

    pub fn revoke(&self, access_key_id: &str) {
        self.world().iam.credentials.remove(access_key_id);
    }

    /// Ends every temporary session issued so far.
    pub fn revoke_sessions(&self) {
        self.world().iam.credentials.retain(|_, (keys, _)| keys.expires.is_none());
    }

    /// Pads the session tokens issued from now on.
    pub fn set_session_token_length(&self, length: usize) {
        self.world().iam.session_token_length = length;
    }
}

pub(super) fn arn_field(arn: &str, index: usize) -> &str {
    arn.split(':').nth(index).unwrap_or_default()
}

pub(super) fn last_segment(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or_default()
}

fn unique_id(prefix: &str, arn: &str) -> String {
    format!("{prefix}{}", &hex::encode_upper(sha256(arn))[..17])
}
