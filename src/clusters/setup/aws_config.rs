//! Adds, changes and removes sections of the AWS config file, leaving every other byte unchanged.
//!
//! Each section that `setup` writes has its [`Record`] in a comment under the header.

use std::ops::Range;

use super::migration;
use super::record::{Change, NAME, Record, Recorded, Values};
use crate::auth::identity::ini::{Ini, WrittenSection, name_after};
use crate::error::{Error, Result};
use crate::system::text;

const MARK: &str = "# eks-token setup keeps these values, unless you change them: ";
const FIRST_LINE: &str = "# eks-token setup created this file.";

pub const PROFILE: &str = "profile";
pub const SESSION: &str = "sso-session";

/// The settings that `setup` writes, in the order in which it writes them.
const KEYS: [&str; 7] = [
    "sso_start_url",
    "sso_region",
    "sso_registration_scopes",
    "sso_session",
    "sso_account_id",
    "sso_role_name",
    "region",
];

/// An AWS config file that is being edited.
pub struct AwsConfig {
    /// The file's contents, kept as bytes because a comment may be in any encoding. A missing final
    /// line break is added here, and removed again by `into_bytes`.
    bytes: Vec<u8>,
    /// The ranges of `bytes` that `into_bytes` replaces, each with its replacement.
    replaced: Vec<(Range<usize>, Vec<u8>)>,
    line_break: &'static str,
    lacks_last_break: bool,
}

pub struct ConfigSection {
    /// [`PROFILE`] or [`SESSION`]. It is empty for any other section, such as `[default]`.
    pub kind: &'static str,
    /// The section's [`NAME`], and those of the [`KEYS`] that it sets.
    pub values: Values,
    pub source_profile: Option<String>,
    pub record: Recorded,
    /// Whether the section has a line that is neither its header, its record nor one of `values`.
    has_other_lines: bool,
    /// The section's byte range in the file, from its header to the end of its last setting's line.
    range: Range<usize>,
    /// The length of the blank line above the header, if there is one.
    blank_line_above: usize,
}

impl AwsConfig {
    /// Parses the file's contents. Pass `None` if the file does not exist.
    pub fn parse(bytes: Option<&[u8]>) -> Self {
        let mut bytes = bytes.map_or_else(|| format!("{FIRST_LINE}\n").into_bytes(), Vec::from);
        let break_of =
            |line: &[u8]| ["\r\n", "\n", "\r"].into_iter().find(|it| line.ends_with(it.as_bytes()));
        let line_break = lines(&bytes).next().and_then(break_of).unwrap_or("\n");
        let lacks_last_break = !bytes.is_empty() && break_of(&bytes).is_none();
        if lacks_last_break {
            bytes.extend(line_break.bytes());
        }
        Self { bytes, replaced: Vec::new(), line_break, lacks_last_break }
    }

    /// Returns the edited contents, or `None` if `setup` created the file and nothing is left in
    /// it.
    pub fn into_bytes(mut self) -> Option<Vec<u8>> {
        self.replaced.sort_by_key(|(range, _)| range.start);
        let (mut bytes, mut kept_from) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, replacement) in &self.replaced {
            bytes.extend(&self.bytes[kept_from..range.start]);
            bytes.extend(replacement);
            kept_from = range.end;
        }
        bytes.extend(&self.bytes[kept_from..]);
        if self.lacks_last_break && bytes.ends_with(self.line_break.as_bytes()) {
            bytes.truncate(bytes.len() - self.line_break.len());
        }
        Some(bytes).filter(|bytes| bytes.trim_ascii() != FIRST_LINE.as_bytes())
    }

    /// Returns the sections as they were before any edit.
    pub fn sections(&self) -> Vec<ConfigSection> {
        // Each byte that is not valid UTF-8 becomes one `?`, so that offsets in the text match
        // offsets in the file.
        let mut text = String::with_capacity(self.bytes.len());
        for chunk in self.bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let ini = Ini::new(Default::default(), text);
        ini.sections_as_written()
            .map(|section| ConfigSection::read(&section, &self.bytes))
            .collect()
    }

    /// Adds a section with the values of `record`.
    pub fn append(&mut self, kind: &str, record: &Record) -> Result<()> {
        check_can_hold(kind, record)?;
        if lines(&self.bytes).take(2).any(|line| line.contains(&0)) {
            return Err(
                Error::config("the AWS config file is not UTF-8 text").remedy(text::SAVE_AS_UTF8)
            );
        }
        let header = header(kind, record.get(NAME).unwrap_or_default());
        let settings =
            KEYS.into_iter().filter_map(|key| Some(format!("{key} = {}", record.get(key)?)));
        let lines = [String::new(), header, comment(record)].into_iter().chain(settings);
        self.bytes.extend(lines.flat_map(|line| (line + self.line_break).into_bytes()));
        Ok(())
    }

    /// Rewrites the record of `section`, and the lines of the values that have `changes`.
    pub fn update(
        &mut self,
        section: &ConfigSection,
        changes: &[Change],
        record: &Record,
    ) -> Result<()> {
        check_can_hold(section.kind, record)?;
        let new_value =
            |key: &str| changes.iter().find(|it| it.key.eq_ignore_ascii_case(key))?.new.as_deref();
        let mut rewritten = Vec::new();
        for (number, line) in lines(&self.bytes[section.range.clone()]).enumerate() {
            let text = trimmed(line);
            let key = text.split(['=', ':']).next().unwrap_or_default().trim_end();
            let new = match number {
                0 => new_value(NAME).map(|name| header(section.kind, name)),
                _ if is_our_comment(&text) => Some(comment(record)),
                _ => new_value(key).filter(|_| key != NAME).map(|value| format!("{key} = {value}")),
            };
            rewritten.extend(
                new.map_or_else(|| line.to_vec(), |new| (new + self.line_break).into_bytes()),
            );
        }
        self.replaced.push((section.range.clone(), rewritten));
        Ok(())
    }

    /// Removes `section` and the blank line above it.
    pub fn remove(&mut self, section: &ConfigSection) {
        self.replaced
            .push((section.range.start - section.blank_line_above..section.range.end, Vec::new()));
    }
}

impl ConfigSection {
    fn read(
        WrittenSection { title, text, start, settings }: &WrittenSection<'_>,
        file: &[u8],
    ) -> Self {
        let named =
            [PROFILE, SESSION].into_iter().find_map(|kind| Some((kind, name_after(title, kind)?)));
        let (kind, name) = named.unwrap_or(("", title));
        let texts =
            || lines(text.as_bytes()).filter(|line| !line.trim_ascii().is_empty()).map(trimmed);
        let in_order: Vec<_> =
            KEYS.into_iter().filter_map(|key| Some((key, settings.plain_value(key)?))).collect();
        let record = match texts().find(|line| is_our_comment(line)) {
            Some(line) => match line.strip_prefix(MARK) {
                Some(json) => Recorded::parse(&serde_json::from_str(json).unwrap_or_default()),
                None => Recorded::Valid(migration::sections::record_of_section(
                    &line,
                    &header(kind, name),
                    name,
                    &in_order,
                )),
            },
            None => Recorded::Nothing,
        };
        let line_above =
            lines(&file[..*start]).next_back().filter(|line| line.trim_ascii().is_empty());
        let end = start + text.len();
        let line_break = lines(&file[end..]).next().unwrap_or_default();
        Self {
            kind,
            has_other_lines: texts().count() > in_order.len() + 2,
            values: in_order
                .into_iter()
                .chain([(NAME, name.into())])
                .map(|(key, value)| (key.into(), value))
                .collect(),
            source_profile: settings.plain_value("source_profile"),
            record,
            range: *start..end + line_break.len(),
            blank_line_above: line_above.map_or(0, <[u8]>::len),
        }
    }

    /// Returns the value of `key`, or an empty string if it is not set.
    pub fn get(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    pub fn valid_record(&self) -> Option<&Record> {
        if let Recorded::Valid(record) = &self.record { Some(record) } else { None }
    }

    /// Whether the section holds only what `setup` wrote, so that nothing is lost with it.
    pub fn is_untouched(&self) -> bool {
        !self.has_other_lines
            && self.valid_record().is_some_and(|record| record.values == self.values)
    }
}

fn check_can_hold(kind: &str, record: &Record) -> Result<()> {
    let is_plain = |text: &String| text.chars().all(|c| !c.is_control() && !matches!(c, '[' | ']'));
    let name = record.get(NAME).unwrap_or_default();
    if name.contains(text::is_blank) || !record.values.values().all(is_plain) {
        return Err(Error::other(format!(
            "left out the {kind} {name:.80?}, which an AWS config file cannot hold"
        )));
    }
    Ok(())
}

/// Splits `bytes` into lines that keep their line breaks. Nothing is copied, because a file may
/// have millions of lines.
fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
}

fn trimmed(line: &[u8]) -> String {
    text::trim(&String::from_utf8_lossy(line)).into()
}

fn header(kind: &str, name: &str) -> String {
    format!("[{kind} {name}]")
}

fn is_our_comment(line: &str) -> bool {
    line.starts_with(MARK) || line.starts_with(migration::sections::SECTION_MARK)
}

/// The comment is ASCII, because on Windows the AWS CLI reads the file in the local code page.
fn comment(record: &Record) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    MARK.to_owned()
        + &serde_json::json!(record).to_string().encode_utf16().map(escape).collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::super::record;
    use super::*;

    fn profile(name: &str, region: &str) -> Record {
        let values = record::values([(NAME, Some(name)), ("region", Some(region))]);
        Record { sources: vec!["/équipe/😀\n.yaml".into()], ..Record::new(values) }
    }

    fn with_two_profiles(before: Option<&[u8]>) -> Vec<u8> {
        let mut config = AwsConfig::parse(before);
        for name in ["a", "b"] {
            config.append(PROFILE, &profile(name, "eu-west-1")).unwrap();
        }
        config.into_bytes().unwrap()
    }

    #[test]
    fn removing_gives_back_every_byte() {
        for before in [
            None,
            Some(&b""[..]),
            Some(b"\n\n"),
            Some(b"[default]\nregion = x"),
            Some(b"\xef\xbb\xbf[default]\r\n# caf\xe9\r\n\r\n"),
            Some(b"[default]\r\nregion = x\n# the end"),
            Some(b"[default]\rregion = x\r"),
        ] {
            let written = with_two_profiles(before);
            assert!(written.strip_prefix(before.unwrap_or_default()).is_some_and(<[u8]>::is_ascii));
            let mut config = AwsConfig::parse(Some(&written));
            let ours: Vec<_> =
                config.sections().into_iter().filter(ConfigSection::is_untouched).collect();
            assert!(ours.len() == 2 && ours[0].valid_record() == Some(&profile("a", "eu-west-1")));
            ours.iter().for_each(|section| config.remove(section));
            assert_eq!(config.into_bytes().as_deref(), before);
        }
    }

    #[test]
    fn a_change_of_a_value_shows_and_one_of_the_layout_does_not() {
        let written = String::from_utf8(with_two_profiles(None)).unwrap();
        for (old, new, is_changed) in [
            ("eu-west-1\n", "us-east-1\n", true),
            ("eu-west-1\n", "eu-west-1\noutput = json\n", true),
            ("[profile a]", "[profile mine]", true),
            ("eu-west-1\n", "eu-west-1\n# About the next one.\n", false),
            ("region = ", "\nregion      = ", false),
            ("\n", "\r\n", false),
        ] {
            let sections = AwsConfig::parse(Some(written.replace(old, new).as_bytes())).sections();
            assert_eq!(!sections[0].is_untouched(), is_changed, "{new}");
        }
    }

    #[test]
    fn no_text_can_add_a_line_or_a_section() {
        let mut config = AwsConfig::parse(None);
        assert!(config.append(PROFILE, &profile("a]\n[default", "x")).is_err());
        assert!(config.append(PROFILE, &profile("a", "x\ncredential_process = b")).is_err());
        assert_eq!(config.into_bytes(), None);
    }
}
