//! STS's limits on its text parameters, so that a mistake is named before any call is made.

use std::ops::RangeInclusive;

use super::setting::Setting;
use crate::error::Result;

/// A parameter's length, and what it may hold beside ASCII letters and digits.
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
    pub fn check(&self, setting: Option<Setting<'_>>) -> Result<Option<String>> {
        let Some(setting) = setting else { return Ok(None) };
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
            None => return Ok(Some(setting.value)),
        };
        let rule = format!(
            "STS takes {} to {} characters from letters, digits and {punctuation}",
            length.start(),
            length.end()
        );
        Err(setting.error(format_args!("is not a valid {what}: {problem}")).remedy(rule))
    }
}
