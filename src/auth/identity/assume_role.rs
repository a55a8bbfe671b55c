//! The parameters of one STS `AssumeRole` call, read from a profile or from the options.

use std::fmt;

use serde_json::json;

use super::digest::DigestBuilder;
use super::profiles::Profile;
use super::setting::Setting;
use super::values::{EXTERNAL_ID, SESSION_NAME, Tag, role_arn, seconds};
use super::{Digest, Mfa, Options};
use crate::error::Result;

/// The role session name that `aws eks get-token` uses. Clusters derive Kubernetes user names from
/// it, so it must not change.
pub const DEFAULT_SESSION_NAME: &str = "EKSGetTokenAuth";

/// The longest session that STS allows for a role that is assumed from another session (role
/// chaining).
pub const MAX_CHAINED_SESSION_SECONDS: i32 = 3600;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AssumeRole {
    pub role_arn: String,
    pub session_name: SessionName,
    pub duration: Option<i32>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub tags: Vec<Tag>,
    pub transitive_tags: Vec<String>,
    pub mfa: Option<Mfa>,
    /// Whether the role comes from a profile rather than from `--role-arn`. The AWS CLI caches the
    /// session of a profile's role, and assumes any other role again on every call.
    pub is_from_profile: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SessionName {
    /// A name that is generated at the time of the call, as the AWS CLI does for a profile's role.
    #[default]
    Generated,
    Fixed(String),
    /// The name of the session that assumes the role (`--forward-session-name`).
    Forwarded,
}

impl AssumeRole {
    pub(super) fn from_profile(profile: &Profile<'_>) -> Result<Self> {
        // Like the AWS CLI, ignore a duration that is not a whole number.
        let duration =
            profile.get("duration_seconds")?.filter(|setting| setting.value.parse::<i64>().is_ok());
        Ok(Self {
            role_arn: role_arn(profile.require("role_arn", "role_arn")?)?,
            session_name: session_name(profile.get("role_session_name")?)?.unwrap_or_default(),
            duration: duration.map(seconds).transpose()?,
            external_id: EXTERNAL_ID.check_optional(profile.get("external_id")?)?,
            mfa: Mfa::from_profile(profile)?,
            is_from_profile: true,
            ..Self::default()
        })
    }

    /// Returns one role for each `--role-arn`. `default_name` is the session name to use if no
    /// option sets one.
    pub(super) fn from_flags(options: &Options, default_name: &str) -> Vec<Self> {
        let session_name = match &options.session_name {
            None if options.forward_session_name => SessionName::Forwarded,
            name => SessionName::Fixed(name.as_deref().unwrap_or(default_name).into()),
        };
        let role = |arn: &String| Self {
            role_arn: arn.clone(),
            session_name: session_name.clone(),
            ..Self::default()
        };
        options.role_arns.iter().map(role).collect()
    }

    /// Returns a copy for assuming the role from an MFA session. That call needs no MFA code, and
    /// its session lasts an hour at most.
    pub fn within_mfa_session(&self) -> Self {
        let duration = self.duration.map(|seconds| seconds.min(MAX_CHAINED_SESSION_SECONDS));
        Self { duration, mfa: None, ..self.clone() }
    }

    /// Returns the key under which the AWS CLI caches this role's session, if we share that session
    /// with it.
    ///
    /// The key covers only the `AssumeRole` request, and not who made it. A session is therefore
    /// shared only if the request names an MFA device, which belongs to one user.
    pub fn aws_cli_cache_key(&self) -> Option<Digest> {
        let Self {
            role_arn,
            session_name,
            duration,
            external_id,
            source_identity: None,
            tags,
            transitive_tags: _,
            mfa: Some(mfa),
            is_from_profile: true,
        } = self
        else {
            return None;
        };
        let session_name = match session_name {
            SessionName::Generated => None,
            SessionName::Fixed(name) => Some(name),
            SessionName::Forwarded => return None,
        };
        let request = [
            ("DurationSeconds", json!(duration)),
            ("ExternalId", json!(external_id)),
            ("RoleArn", json!(role_arn)),
            ("RoleSessionName", json!(session_name)),
            ("SerialNumber", json!(mfa.serial)),
        ];
        // The AWS CLI hashes the request as Python writes JSON: sorted, and with these spaces.
        let given = request.iter().filter(|(_, value)| !value.is_null());
        let fields: Vec<_> = given.map(|(name, value)| format!("\"{name}\": {value}")).collect();
        tags.is_empty().then(|| Digest::sha1(&format!("{{{}}}", fields.join(", "))))
    }

    /// Applies the options that affect only the last role of a chain.
    pub(super) fn apply_last_role_flags(&mut self, options: &Options, duration: Option<i32>) {
        self.external_id = options.external_id.clone().or(self.external_id.take());
        self.duration = duration.or(self.duration);
        self.source_identity.clone_from(&options.source_identity);
        self.tags.clone_from(&options.tags);
        self.transitive_tags.clone_from(&options.transitive_tags);
    }

    pub(super) fn add_to(&self, key: &mut DigestBuilder) {
        let Self {
            role_arn,
            session_name,
            duration,
            external_id,
            source_identity,
            tags,
            transitive_tags,
            mfa,
            is_from_profile: _,
        } = self;
        session_name.add_to(key);
        key.add(role_arn).add_optional(duration.map(i32::to_be_bytes));
        key.add_optional(external_id.as_ref()).add_optional(source_identity.as_ref());
        key.add_list(&tags.iter().flat_map(|Tag { key, value }| [key, value]).collect::<Vec<_>>())
            .add_list(transitive_tags);
        // The MFA command is left out, because the way the code is supplied does not affect the
        // identity.
        key.add_optional(mfa.as_ref().map(|Mfa { serial, command: _ }| serial));
    }
}

impl SessionName {
    pub(super) fn add_to(&self, key: &mut DigestBuilder) {
        match self {
            Self::Generated => key.add("generated"),
            Self::Fixed(name) => key.add("fixed").add(name),
            Self::Forwarded => key.add("forwarded"),
        };
    }
}

impl fmt::Display for AssumeRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "role {}", self.role_arn)?;
        self.mfa.iter().try_for_each(|mfa| write!(f, " with {mfa}"))
    }
}

pub(super) fn session_name(setting: Option<Setting<'_>>) -> Result<Option<SessionName>> {
    Ok(SESSION_NAME.check_optional(setting)?.map(SessionName::Fixed))
}
