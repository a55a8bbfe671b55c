//! One `AssumeRole` call, checked against STS's limits before any call is made.

use std::fmt;
use std::ops::RangeInclusive;

use super::key::KeyBuilder;
use super::profiles::Profile;
use super::rule::{EXTERNAL_ID, SESSION_NAME, SOURCE_IDENTITY};
use super::setting::Setting;
use super::{Mfa, Options};
use crate::aws::arn::Arn;
use crate::error::{Error, Result};

/// The AWS CLI uses this name. Clusters derive user names from it, so it must not change.
pub const DEFAULT_SESSION_NAME: &str = "EKSGetTokenAuth";

const DURATION_SECONDS: RangeInclusive<i64> = 900..=43_200;
/// The most that STS gives to a role that is assumed from another session.
pub const CHAINED_SECONDS: i32 = 3600;
const MAX_TAGS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AssumeRole {
    pub role_arn: String,
    pub session_name: SessionName,
    pub duration: Option<i32>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub tags: Vec<(String, String)>,
    pub transitive_tags: Vec<String>,
    pub mfa: Option<Mfa>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SessionName {
    /// Made at the time of the call, as the AWS CLI does for a profile's role.
    #[default]
    Generated,
    Fixed(String),
    /// The name of the session that makes the call.
    Forwarded,
}

impl AssumeRole {
    pub(super) fn from_profile(profile: &Profile<'_>) -> Result<Self> {
        // The AWS CLI drops a duration that is not a whole number.
        let duration =
            profile.get("duration_seconds")?.filter(|setting| setting.value.parse::<i64>().is_ok());
        Ok(Self {
            role_arn: role_arn(profile.require("role_arn", "role_arn")?)?,
            session_name: session_name(profile.get("role_session_name")?)?.unwrap_or_default(),
            duration: duration.map(seconds).transpose()?,
            external_id: EXTERNAL_ID.check(profile.get("external_id")?)?,
            mfa: Mfa::from_profile(profile)?,
            ..Self::default()
        })
    }

    /// One role for each `--role-arn`.
    pub(super) fn from_flags(options: &Options) -> Result<Vec<Self>> {
        let name =
            match session_name(Setting::flag("--session-name", options.session_name.as_ref()))? {
                Some(name) => name,
                None if options.forward_session_name.is_some() => SessionName::Forwarded,
                None => SessionName::Fixed(DEFAULT_SESSION_NAME.into()),
            };
        let arns = options.role_arns.iter().flat_map(|arn| Setting::flag("--role-arn", Some(arn)));
        arns.map(|arn| {
            Ok(Self { role_arn: role_arn(arn)?, session_name: name.clone(), ..Self::default() })
        })
        .collect()
    }

    /// The same call made from an MFA session, which needs no code, and gets an hour at most.
    pub fn within_mfa_session(&self) -> Self {
        let duration = self.duration.map(|seconds| seconds.min(CHAINED_SECONDS));
        Self { duration, mfa: None, ..self.clone() }
    }

    pub(super) fn take_last_role_flags(&mut self, options: &Options) -> Result<()> {
        let external_id =
            EXTERNAL_ID.check(Setting::flag("--external-id", options.external_id.as_ref()))?;
        self.external_id = external_id.or(self.external_id.take());
        self.duration = duration_flag(options)?.or(self.duration);
        self.source_identity = SOURCE_IDENTITY
            .check(Setting::flag("--source-identity", options.source_identity.as_ref()))?;
        self.tags = tags(options)?;
        self.transitive_tags.clone_from(&options.transitive_tags);
        match self.transitive_tags.iter().find(|key| !has_tag(&self.tags, key)) {
            Some(key) => {
                Err(Error::usage(format!("--transitive-tag {key:?} is not among the tags"))
                    .remedy("Set it with --tag KEY=VALUE."))
            }
            None => Ok(()),
        }
    }

    pub(super) fn add_to(&self, key: &mut KeyBuilder) {
        let Self {
            role_arn,
            session_name,
            duration,
            external_id,
            source_identity,
            tags,
            transitive_tags,
            mfa,
        } = self;
        session_name.add_to(key);
        key.add(role_arn).add_optional(duration.map(i32::to_be_bytes));
        key.add_optional(external_id.as_ref()).add_optional(source_identity.as_ref());
        key.add_list(&tags.iter().flat_map(|(key, value)| [key, value]).collect::<Vec<_>>())
            .add_list(transitive_tags);
        // How the code is supplied does not change who the caller becomes.
        key.add_optional(mfa.as_ref().map(|Mfa { serial, command: _ }| serial));
    }
}

impl SessionName {
    pub(super) fn add_to(&self, key: &mut KeyBuilder) {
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

pub(super) fn role_arn(setting: Setting<'_>) -> Result<String> {
    let arn = &setting.value;
    let fits = arn.len() <= 2048 && arn.bytes().all(|byte| byte.is_ascii_graphic());
    match Arn::parse(arn) {
        Some(arn) if fits && arn.is_role() && !arn.account.is_empty() => Ok(setting.value),
        _ => Err(setting
            .error(format_args!("is not the ARN of an IAM role: {arn:.200?}"))
            .remedy("Write it as arn:aws:iam::ACCOUNT:role/NAME.")),
    }
}

pub(super) fn session_name(setting: Option<Setting<'_>>) -> Result<Option<SessionName>> {
    Ok(SESSION_NAME.check(setting)?.map(SessionName::Fixed))
}

pub(super) fn duration_flag(options: &Options) -> Result<Option<i32>> {
    Setting::flag("--duration", options.duration.as_ref()).map(seconds).transpose()
}

fn seconds(setting: Setting<'_>) -> Result<i32> {
    let seconds = setting
        .value
        .parse()
        .ok()
        .filter(|&seconds: &i32| DURATION_SECONDS.contains(&seconds.into()));
    seconds.ok_or_else(|| {
        setting
            .error(format_args!("is {}, which STS would refuse", setting.value))
            .remedy("Use 900 to 43200 seconds.")
    })
}

fn tags(options: &Options) -> Result<Vec<(String, String)>> {
    let fits = |text: &str, length: RangeInclusive<usize>| {
        length.contains(&text.chars().count())
            && text.chars().all(|c| {
                c.is_alphanumeric()
                    || (c.is_whitespace() && !c.is_control())
                    || "_.:/=+-@".contains(c)
            })
    };
    let mut tags = Vec::new();
    for tag in &options.tags {
        let pair = tag.split_once('=').filter(|(key, value)| {
            fits(key, 1..=128) && fits(value, 0..=256) && !has_tag(&tags, key)
        });
        let Some((key, value)) = pair.filter(|_| tags.len() < MAX_TAGS) else {
            return Err(Error::usage(format!("--tag {tag:?} would be refused by STS")).remedy(
                "Give at most 50 tags as KEY=VALUE, each key once: a key of 1 to 128 characters and a value of up to 256,\n\
                 from letters, digits, spaces and _.:/=+-@",
            ));
        };
        tags.push((key.to_owned(), value.to_owned()));
    }
    Ok(tags)
}

fn has_tag(tags: &[(String, String)], key: &str) -> bool {
    tags.iter().any(|(other, _)| other.to_lowercase() == key.to_lowercase())
}
