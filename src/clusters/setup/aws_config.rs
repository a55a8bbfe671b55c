//! Adds sections to the AWS config file and takes them out again, and keeps every other byte.
//!
//! Each of ours has a comment with a digest of its lines, which shows whether a person has changed it.

use std::ops::Range;

use ring::digest::{Context, SHA256};

use crate::error::{Error, Result};
use crate::system::text;

const MARK: &str = "# eks-token setup wrote this section, and leaves it if you change it.";
const FIRST_LINE: &str = "# eks-token setup created this file.";

pub struct AwsConfig {
    /// They are bytes, since a comment may be in any encoding. The last line has its line break.
    bytes: Vec<u8>,
    /// The parts of `bytes` to leave out.
    removed: Vec<Range<usize>>,
    line_break: &'static str,
    lacks_last_break: bool,
}

pub struct ConfigSection {
    /// `profile` or `sso-session`, for example.
    pub kind: String,
    pub name: String,
    pub author: Author,
    /// Only those of Identity Center.
    values: Vec<(String, String)>,
    /// The bytes from the blank line above its header, if there is one, to its last setting.
    place: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Person,
    Setup,
    /// A person has changed what `setup` wrote.
    Both,
}

impl AwsConfig {
    /// `None` stands for a file that does not exist.
    pub fn parse(bytes: Option<&[u8]>) -> Self {
        let mut bytes = bytes.map_or_else(|| format!("{FIRST_LINE}\n").into_bytes(), Vec::from);
        let break_of =
            |line: &[u8]| ["\r\n", "\n", "\r"].into_iter().find(|it| line.ends_with(it.as_bytes()));
        let line_break = lines(&bytes).next().and_then(|(_, line)| break_of(line)).unwrap_or("\n");
        let lacks_last_break = !bytes.is_empty() && break_of(&bytes).is_none();
        if lacks_last_break {
            bytes.extend(line_break.bytes());
        }
        Self { bytes, removed: Vec::new(), line_break, lacks_last_break }
    }

    /// `None` if `setup` created the file, and nothing is left in it.
    pub fn into_bytes(mut self) -> Option<Vec<u8>> {
        self.removed.sort_by_key(|place| place.start);
        let (mut bytes, mut kept_from) = (Vec::with_capacity(self.bytes.len()), 0);
        for place in &self.removed {
            bytes.extend(&self.bytes[kept_from..place.start]);
            kept_from = place.end;
        }
        bytes.extend(&self.bytes[kept_from..]);
        if self.lacks_last_break && bytes.ends_with(self.line_break.as_bytes()) {
            bytes.truncate(bytes.len() - self.line_break.len());
        }
        Some(bytes).filter(|bytes| bytes.trim_ascii() != FIRST_LINE.as_bytes())
    }

    /// The sections that have to do with Identity Center, or that `setup` wrote.
    pub fn sections(&self) -> Vec<ConfigSection> {
        let is_header = |line: &[u8]| text::trim(&String::from_utf8_lossy(line)).starts_with('[');
        let (mut sections, mut current, mut gap) = (Vec::new(), None, 0);
        // An empty header stands for the end of the file.
        for (at, line) in lines(&self.bytes).chain([(self.bytes.len(), &b"["[..])]) {
            if is_header(line)
                && let Some((start, gap)) = current.replace((at, gap))
            {
                let section = ConfigSection::read(&self.bytes[start..at], start, gap);
                let matters = section.kind == "sso-session"
                    || section.author != Author::Person
                    || !section.values.is_empty();
                sections.extend(matters.then_some(section));
            }
            gap = if line.trim_ascii().is_empty() { line.len() } else { 0 };
        }
        sections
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
        if lines(&self.bytes).take(2).any(|(_, line)| line.contains(&0)) {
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

    /// Each goes with the blank line above it. The other sections' places stay valid.
    pub fn remove(&mut self, section: &ConfigSection) {
        self.removed.push(section.place.clone());
    }
}

impl ConfigSection {
    /// `bytes` go from its header, at `start`, to the next one. `gap` is the length of a blank line above.
    fn read(bytes: &[u8], start: usize, gap: usize) -> Self {
        let is_setting = |line: &str| !line.is_empty() && !line.starts_with(['#', ';']);
        let last_setting = lines(bytes).filter(|(_, line)| is_setting(&trimmed(line))).last();
        let length = last_setting.map_or(0, |(at, line)| at + line.len());
        let texts = || lines(&bytes[..length]).map(|(_, line)| trimmed(line));

        let header = texts().next().unwrap_or_default();
        let title =
            text::trim(header.trim_start_matches('[').split(']').next().unwrap_or_default());
        let (kind, name) = title.split_once(text::is_blank).unwrap_or(("", title));
        let author = match texts().position(|line| line.starts_with(MARK)) {
            Some(1) if texts().nth(1) == Some(mark(texts().take(1).chain(texts().skip(2)))) => {
                Author::Setup
            }
            Some(_) => Author::Both,
            None => Author::Person,
        };
        let pair = |line: String| {
            let (key, value) = line.split_once(['=', ':'])?;
            let key = text::trim(key).to_lowercase();
            key.starts_with("sso_").then(|| (key, text::unquote(value).into()))
        };
        Self {
            kind: kind.into(),
            name: text::unquote(name).into(),
            author,
            values: texts().skip(1).filter_map(pair).collect(),
            place: start - gap..start + length,
        }
    }

    /// Empty if it is not set.
    pub fn get(&self, key: &str) -> &str {
        self.values.iter().find(|(other, _)| other == key).map_or("", |(_, value)| value)
    }
}

/// Each line with its line break, and where it begins. Nothing is copied, as there may be millions.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_one_line = |&byte: &u8, &next: &u8| byte != b'\n' && (byte != b'\r' || next == b'\n');
    bytes
        .chunk_by(is_one_line)
        .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)))
}

fn trimmed(line: &[u8]) -> String {
    text::trim(&String::from_utf8_lossy(line)).into()
}

/// The comment for a section that has these lines, the first of which is its header.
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
