//! Takes over the sections of the AWS config file that an earlier release wrote.

use ring::digest::{SHA256, digest};

use crate::clusters::setup::record::{self, NAME, Record};

/// The comment in a section of the AWS config file. A digest of the section's lines follows it.
pub const SECTION_MARK: &str =
    "# eks-token setup wrote this section, and leaves it if you change it.";

/// Returns the record of a section whose comment begins with [`SECTION_MARK`]. `settings` are the
/// section's values, in the order in which they were written.
///
/// The digest does not say which value the user has changed. If any has, the record holds only the
/// role, so that the section is recognized and all its other values are the user's.
pub fn record_of_section(
    comment: &str,
    header: &str,
    name: &str,
    settings: &[(&str, String)],
) -> Record {
    let lines = settings.iter().map(|(key, value)| format!("\n{key} = {value}"));
    let text = header.to_owned() + &lines.collect::<String>();
    let is_unchanged =
        comment.ends_with(&hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..4]));
    let kept = settings
        .iter()
        .filter(|(key, _)| is_unchanged || matches!(*key, "sso_account_id" | "sso_role_name"));
    let name = (NAME, is_unchanged.then_some(name));
    Record::new(record::values(kept.map(|(key, value)| (*key, Some(value.as_str()))).chain([name])))
}
