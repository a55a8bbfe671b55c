//! Validation of values such as role ARNs, durations and session tags, whether they come from an
//! option, a variable or a profile. A mistake is reported before any request is sent.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use url::Url;

use super::setting::{Setting, Span};
use crate::auth::aws::arn::Arn;
use crate::auth::token::host::checked_region;
use crate::error::{Error, Result};
use crate::system::clock::{HOUR, MINUTE};

/// The session lengths that STS allows for a role.
const ROLE_SESSION_SECONDS: RangeInclusive<i64> = 900..=43_200;
const MAX_TAGS: usize = 50;
/// The session lengths that STS allows for `GetSessionToken`.
const MFA_SESSION_SECONDS: RangeInclusive<i32> = 900..=129_600;
const MAX_REUSE_SECONDS: i32 = 36 * HOUR as i32;
const MAX_ROLE_WAIT_SECONDS: i32 = 10 * MINUTE as i32;

/// The constraints on a text parameter of STS: its length, and the punctuation that it may contain
/// besides ASCII letters and digits.
pub struct Rule {
    what: &'static str,
    length: RangeInclusive<usize>,
    punctuation: &'static str,
}

pub const SESSION_NAME: Rule =
    Rule { what: "session name", length: 2..=64, punctuation: "_+=,.@-" };
pub const EXTERNAL_ID: Rule =
    Rule { what: "external id", length: 2..=1224, punctuation: "_+=,.@:/-" };
pub const MFA_SERIAL: Rule = Rule { what: "MFA serial", length: 9..=256, punctuation: "_+=/:,.@-" };
pub const SOURCE_IDENTITY: Rule =
    Rule { what: "source identity", length: 2..=256, punctuation: "_+=,.@-" };

impl Rule {
    pub fn check_optional(&self, setting: Option<Setting<'_>>) -> Result<Option<String>> {
        setting.map(|setting| self.check(setting)).transpose()
    }

    pub fn check(&self, setting: Setting<'_>) -> Result<String> {
        let Self { what, length, punctuation } = self;
        let problem = match setting
            .value
            .chars()
            .find(|&c| !c.is_ascii_alphanumeric() && !punctuation.contains(c))
        {
            Some(c) => format!("it holds {c:?}"),
            None if !length.contains(&setting.value.len()) => {
                format!("its length is {}", setting.value.len())
            }
            None => return Ok(setting.value),
        };
        let rule = format!(
            "STS takes {} to {} characters from letters, digits and {punctuation}",
            length.start(),
            length.end()
        );
        Err(setting.error(format_args!("is not a valid {what}: {problem}")).remedy(rule))
    }
}

pub fn role_arn(setting: Setting<'_>) -> Result<String> {
    let arn = &setting.value;
    let fits = arn.len() <= 2048 && arn.bytes().all(|byte| byte.is_ascii_graphic());
    match Arn::parse(arn) {
        Some(arn) if fits && arn.is_role() && !arn.account.is_empty() => Ok(setting.value),
        _ => Err(setting
            .error(format_args!("is not the ARN of an IAM role: {arn:.200?}"))
            .remedy("Write it as arn:aws:iam::ACCOUNT:role/NAME.")),
    }
}

/// Parses the length of a role session.
pub fn seconds(setting: Setting<'_>) -> Result<i32> {
    let seconds = setting
        .value
        .parse()
        .ok()
        .filter(|&seconds: &i32| ROLE_SESSION_SECONDS.contains(&seconds.into()));
    seconds.ok_or_else(|| {
        setting
            .error(format_args!("is {:.40?}, which STS would refuse", setting.value))
            .remedy("Use 900 to 43200 seconds.")
    })
}

/// A session tag.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    pub key: String,
    pub value: String,
}

impl Tag {
    pub fn parse(setting: Setting<'_>) -> Result<Self> {
        let is_allowed = |c: char| {
            c.is_alphanumeric() || c.is_whitespace() && !c.is_control() || "_.:/=+-@".contains(c)
        };
        let fits = |text: &str, length: RangeInclusive<usize>| {
            length.contains(&text.chars().count()) && text.chars().all(is_allowed)
        };
        let pair = setting
            .value
            .split_once('=')
            .filter(|(key, value)| fits(key, 1..=128) && fits(value, 0..=256));
        pair.map(|(key, value)| Self { key: key.into(), value: value.into() })
            .ok_or_else(|| Self::invalid_tag_error(&setting.value))
    }

    /// Checks that there are not too many tags, that no key is repeated, and that every transitive
    /// key is among the tags. Keys are compared without regard to case.
    pub fn check_all(tags: &[Self], transitive: &[String]) -> Result<()> {
        let has = |tags: &[Self], key: &str| {
            tags.iter().any(|tag| tag.key.to_lowercase() == key.to_lowercase())
        };
        if let Some((_, tag)) =
            tags.iter().enumerate().find(|(at, tag)| *at == MAX_TAGS || has(&tags[..*at], &tag.key))
        {
            return Err(Self::invalid_tag_error(&tag.to_string()));
        }
        transitive.iter().find(|key| !has(tags, key)).map_or(Ok(()), |key| {
            Err(Error::usage(format!("--transitive-tag {key:?} is not among the tags"))
                .remedy("Set it with --tag KEY=VALUE."))
        })
    }

    fn invalid_tag_error(tag: &str) -> Error {
        Error::usage(format!("--tag {tag:?} would be refused by STS")).remedy(
            "Give at most 50 tags as KEY=VALUE, each key once: a key of 1 to 128 characters and a value of up to 256,\n\
             from letters, digits, spaces and _.:/=+-@",
        )
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

pub fn account_id(setting: Setting<'_>) -> Result<String> {
    match setting.value.len() == 12 && setting.value.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(setting.value),
        false => Err(setting
            .error(format_args!("is not an account id: {:.40?}", setting.value))
            .remedy("Pass the account's twelve digits, without dashes.")),
    }
}

pub fn region_name(setting: &Setting<'_>) -> Result<String> {
    checked_region(&setting.value, |problem| setting.error(problem))
}

pub fn http_url(setting: &Setting<'_>) -> Result<Url> {
    let url =
        Url::parse(&setting.value).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        setting
            .error("is not an HTTP or HTTPS URL")
            .remedy("Write it as https://HOST or https://HOST:PORT.")
    })
}

/// Parses the length of an MFA session.
pub fn session_span(setting: Setting<'_>) -> Result<Span> {
    setting.span(MFA_SESSION_SECONDS, "Use 15m to 36h, written like 12h, 90m or 3600.")
}

/// Parses the time for which a credential helper's output is reused. Zero is allowed, so that
/// `--reuse-helper 0` can switch off a profile's setting.
pub fn reuse_span(setting: Setting<'_>) -> Result<Span> {
    setting.span(0..=MAX_REUSE_SECONDS, "Use up to 36h, written like 8h, 15m or 900.")
}

pub fn role_wait_span(setting: Setting<'_>) -> Result<Span> {
    setting.span(0..=MAX_ROLE_WAIT_SECONDS, "Use up to 10m, written like 2m, 30s or 30.")
}
