//! Adds sections to the AWS config file and removes them again, leaving every other byte unchanged.
//!
//! Each section that `setup` writes has a marker comment with a digest of the section's lines. The
//! digest shows whether the user has edited the section since.

use std::ops::Range;

use ring::digest::{Context, SHA256};

use crate::auth::identity::ini::{Ini, WrittenSection, name_after};
use crate::error::{Error, Result};
use crate::system::text;

const MARK: &str = "# eks-token setup wrote this section, and leaves it if you change it.";
const FIRST_LINE: &str = "# eks-token setup created this file.";

pub const PROFILE: &str = "profile";
pub const SESSION: &str = "sso-session";

/// The settings of a section that `setup` looks at.
const KEYS: [&str; 5] =
    ["source_profile", "sso_session", "sso_start_url", "sso_account_id", "sso_role_name"];

/// An AWS config file that is being edited.
pub struct AwsConfig {
    /// The file's contents, kept as bytes because a comment may be in any encoding. A missing final
    /// line break is added here, and removed again by `into_bytes`.
    bytes: Vec<u8>,
    /// The ranges of `bytes` that `into_bytes` leaves out.
    removed: Vec<Range<usize>>,
    line_break: &'static str,
    lacks_last_break: bool,
}

pub struct ConfigSection {
    /// [`PROFILE`] or [`SESSION`]. It is empty for any other section, such as `[default]`.
    pub kind: &'static str,
    pub name: String,
    pub author: Author,
    /// The values of the [`KEYS`] that the section sets.
    values: Vec<(&'static str, String)>,
    /// The section's byte range in the file, from the blank line above its header (if there is one)
    /// to the end of its last setting.
    range: Range<usize>,
}

/// Who wrote a section, according to its marker comment.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Setup,
    /// `setup` wrote the section, and the user has edited it since.
    Both,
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
        Self { bytes, removed: Vec::new(), line_break, lacks_last_break }
    }

    /// Returns the edited contents, or `None` if `setup` created the file and nothing is left in
    /// it.
    pub fn into_bytes(mut self) -> Option<Vec<u8>> {
        self.removed.sort_by_key(|range| range.start);
        let (mut bytes, mut kept_from) = (Vec::with_capacity(self.bytes.len()), 0);
        for range in &self.removed {
            bytes.extend(&self.bytes[kept_from..range.start]);
            kept_from = range.end;
        }
        bytes.extend(&self.bytes[kept_from..]);
        if self.lacks_last_break && bytes.ends_with(self.line_break.as_bytes()) {
            bytes.truncate(bytes.len() - self.line_break.len());
        }
        Some(bytes).filter(|bytes| bytes.trim_ascii() != FIRST_LINE.as_bytes())
    }

    /// Returns the sections that relate to IAM Identity Center or that `setup` wrote.
    pub fn sections(&self) -> Vec<ConfigSection> {
        // Each byte that is not valid UTF-8 becomes one `?`, so that offsets in the text match
        // offsets in the file.
        let mut text = String::with_capacity(self.bytes.len());
        for chunk in self.bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let ini = Ini::new(Default::default(), text);
        let sections =
            ini.sections_as_written().map(|section| ConfigSection::read(&section, &self.bytes));
        sections
            .filter(|it| it.kind == SESSION || it.author != Author::Person || !it.values.is_empty())
            .collect()
    }

    pub fn append(&mut self, kind: &str, name: &str, values: &[(&str, &str)]) -> Result<()> {
        let is_plain =
            |text: &str| text.chars().all(|c| !c.is_control() && !matches!(c, '[' | ']'));
        if !is_plain(name)
            || name.contains(text::is_blank)
            || !values.iter().all(|(_, it)| is_plain(it))
        {
            return Err(Error::other(format!(
                "left out the {kind} {name:.80?}, which an AWS config file cannot hold"
            )));
        }
        if lines(&self.bytes).take(2).any(|line| line.contains(&0)) {
            return Err(
                Error::config("the AWS config file is not UTF-8 text").remedy(text::SAVE_AS_UTF8)
            );
        }
        let header = format!("[{kind} {name}]");
        let settings: Vec<_> =
            values.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        let mark = mark(std::iter::once(&header).chain(&settings));
        let lines = [String::new(), header, mark].into_iter().chain(settings);
        self.bytes.extend(lines.flat_map(|line| (line + self.line_break).into_bytes()));
        Ok(())
    }

    /// Removes `section` and the blank line above it. The byte ranges of the other sections stay
    /// valid.
    pub fn remove(&mut self, section: &ConfigSection) {
        self.removed.push(section.range.clone());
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
        let texts = || lines(text.as_bytes()).map(trimmed);
        let author = match texts().position(|line| line.starts_with(MARK)) {
            Some(1) if texts().nth(1) == Some(mark(texts().take(1).chain(texts().skip(2)))) => {
                Author::Setup
            }
            Some(_) => Author::Both,
            None => Author::Person,
        };
        let line_above =
            lines(&file[..*start]).next_back().filter(|line| line.trim_ascii().is_empty());
        let end = start + text.len();
        let line_break = lines(&file[end..]).next().unwrap_or_default();
        Self {
            kind,
            name: name.into(),
            author,
            values: KEYS
                .into_iter()
                .filter_map(|key| Some((key, settings.plain_value(key)?)))
                .collect(),
            range: start - line_above.map_or(0, <[u8]>::len)..end + line_break.len(),
        }
    }

    /// Returns the value of `key`, which must be one of [`KEYS`], or an empty string if it is not
    /// set.
    pub fn get(&self, key: &str) -> &str {
        self.values.iter().find(|(other, _)| *other == key).map_or("", |(_, value)| value)
    }
}

/// Splits `bytes` into lines that keep their line breaks. Nothing is copied, because a file may
/// have millions of lines.
fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
}

fn trimmed(line: &[u8]) -> String {
    text::trim(&String::from_utf8_lossy(line)).into()
}

/// Returns the marker comment for a section with these lines. The first line must be the header.
fn mark(lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut digest = Context::new(&SHA256);
    for (index, line) in lines.enumerate() {
        digest.update(if index == 0 { b"" } else { b"\n" });
        digest.update(line.as_ref().as_bytes());
    }
    format!("{MARK} {}", hex::encode(&digest.finish().as_ref()[..4]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_two_profiles(before: Option<&[u8]>) -> Vec<u8> {
        let mut config = AwsConfig::parse(before);
        for name in ["a", "b"] {
            config.append("profile", name, &[("region", "eu-west-1")]).unwrap();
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
            assert!(written.starts_with(before.unwrap_or_default()));
            let mut config = AwsConfig::parse(Some(&written));
            let ours: Vec<_> =
                config.sections().into_iter().filter(|it| it.author == Author::Setup).collect();
            assert_eq!(ours.len(), 2);
            ours.iter().for_each(|section| config.remove(section));
            assert_eq!(config.into_bytes().as_deref(), before);
        }
    }

    #[test]
    fn any_change_to_a_section_shows() {
        let written = String::from_utf8(with_two_profiles(None)).unwrap();
        for (old, new, is_changed) in [
            ("eu-west-1\n", "us-east-1\n", true),
            ("eu-west-1\n", "eu-west-1\noutput = json\n", true),
            ("[profile a]", "[profile mine]", true),
            ("eu-west-1\n", "eu-west-1\n# About the next one.\n", false),
            ("\n", "\r\n", false),
        ] {
            let sections = AwsConfig::parse(Some(written.replace(old, new).as_bytes())).sections();
            assert_eq!(sections[0].author == Author::Both, is_changed, "{new}");
        }
    }

    #[test]
    fn no_text_can_add_a_line_or_a_section() {
        let mut config = AwsConfig::parse(None);
        assert!(config.append("profile", "a]\n[default", &[]).is_err());
        assert!(
            config
                .append("profile", "a", &[("sso_role_name", "a\ncredential_process = b")])
                .is_err()
        );
        assert_eq!(config.into_bytes(), None);
    }
}
