//! Adds sections to the AWS config file and takes them out again, and keeps every other byte.
//!
//! Each of ours has a comment with a digest of its lines, which shows whether a person has changed it.

use std::borrow::Cow;
use std::ops::Range;

use ring::digest::{SHA256, digest};

use crate::error::{Error, Result};
use crate::system::text;

const MARK: &str = "# eks-token setup wrote this section, and leaves it if you change it.";
const FIRST_LINE: &str = "# eks-token setup created this file.";

pub struct AwsConfig {
    /// Each with its line break. They are bytes, since a comment may be in any encoding.
    lines: Vec<Vec<u8>>,
    line_break: &'static str,
    lacks_last_break: bool,
}

pub struct ConfigSection {
    /// `profile` or `sso-session`, for example.
    pub kind: String,
    pub name: String,
    pub author: Author,
    values: Vec<(String, String)>,
    /// From its header to its last setting.
    lines: Range<usize>,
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
        let created = format!("{FIRST_LINE}\n");
        let bytes = bytes.unwrap_or(created.as_bytes());
        let is_one_line =
            |&byte: &u8, &next: &u8| byte != b'\n' && (byte != b'\r' || next == b'\n');
        let mut lines: Vec<_> = bytes.chunk_by(is_one_line).map(Vec::from).collect();
        let break_of =
            |line: &[u8]| ["\r\n", "\n", "\r"].into_iter().find(|it| line.ends_with(it.as_bytes()));
        let line_break = lines.first().and_then(|line| break_of(line)).unwrap_or("\n");
        let unfinished = lines.last_mut().filter(|line| break_of(line).is_none());
        let lacks_last_break = unfinished.map(|line| line.extend(line_break.bytes())).is_some();
        Self { lines, line_break, lacks_last_break }
    }

    /// `None` if `setup` created the file, and nothing is left in it.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        let mut bytes = self.lines.concat();
        if self.lacks_last_break && bytes.ends_with(self.line_break.as_bytes()) {
            bytes.truncate(bytes.len() - self.line_break.len());
        }
        Some(bytes).filter(|bytes| bytes.trim_ascii() != FIRST_LINE.as_bytes())
    }

    pub fn sections(&self) -> Vec<ConfigSection> {
        let texts: Vec<Cow<'_, str>> =
            self.lines.iter().map(|line| String::from_utf8_lossy(line)).collect();
        let lines: Vec<_> = texts.iter().map(|line| text::trim(line)).collect();
        let starts: Vec<_> = (0..lines.len()).filter(|&at| lines[at].starts_with('[')).collect();
        let ends = starts.iter().skip(1).copied().chain([lines.len()]);
        starts
            .iter()
            .zip(ends)
            .map(|(&start, end)| ConfigSection::read(start, &lines[start..end]))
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
        if self.lines.iter().take(2).any(|line| line.contains(&0)) {
            return Err(
                Error::config("the AWS config file is not UTF-8 text").remedy(text::SAVE_AS_UTF8)
            );
        }
        let header = format!("[{kind} {name}]");
        let settings: Vec<_> =
            values.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        let mark = mark(&header, &settings);
        let lines = [String::new(), header, mark].into_iter().chain(settings);
        self.lines.extend(lines.map(|line| (line + self.line_break).into_bytes()));
        Ok(())
    }

    /// Each goes with the blank line above it. The other sections' places stay valid.
    pub fn remove(&mut self, section: &ConfigSection) {
        let Range { start, end } = section.lines;
        let has_gap = start > 0 && self.lines[start - 1].trim_ascii().is_empty();
        self.lines[start - usize::from(has_gap)..end].iter_mut().for_each(Vec::clear);
    }
}

impl ConfigSection {
    fn read(start: usize, lines: &[&str]) -> Self {
        let is_setting = |line: &&str| !line.is_empty() && !line.starts_with(['#', ';']);
        let lines = &lines[..=lines.iter().rposition(is_setting).unwrap_or(0)];
        let title = text::trim(lines[0][1..].split(']').next().unwrap_or_default());
        let (kind, name) = title.split_once(text::is_blank).unwrap_or(("", title));
        let author = match lines {
            [header, comment, settings @ ..] if *comment == mark(header, settings) => Author::Setup,
            _ if lines.iter().any(|line| line.starts_with(MARK)) => Author::Both,
            _ => Author::Person,
        };
        let pairs = lines[1..]
            .iter()
            .copied()
            .filter(is_setting)
            .filter_map(|it| it.split_once(['=', ':']));
        Self {
            kind: kind.into(),
            name: text::unquote(name).into(),
            author,
            values: pairs
                .map(|(key, it)| (text::trim(key).to_lowercase(), text::unquote(it).into()))
                .collect(),
            lines: start..start + lines.len(),
        }
    }

    /// Empty if it is not set.
    pub fn get(&self, key: &str) -> &str {
        self.values.iter().find(|(other, _)| other == key).map_or("", |(_, value)| value)
    }
}

fn mark(header: &str, settings: &[impl AsRef<str>]) -> String {
    let lines: Vec<_> = [header].into_iter().chain(settings.iter().map(AsRef::as_ref)).collect();
    format!("{MARK} {}", hex::encode(&digest(&SHA256, lines.join("\n").as_bytes()).as_ref()[..4]))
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
