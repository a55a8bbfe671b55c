//! A parser for the INI syntax of `~/.aws/config` and `~/.aws/credentials`.
//!
//! Opening a file only locates its section headers. A section's lines are parsed when that section
//! is requested, so thousands of other profiles cost little, and a mistake in one of them does no
//! harm.
//!
//! The INI crates are not used because they parse the whole file, and none follows Python's rules
//! for indented lines and `[DEFAULT]`. Those rules affect which identity the AWS CLI chooses.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use super::setting::{Origin, Place, Setting};
use crate::error::Result;
use crate::system::text;

/// The keys that select an identity. If one were silently ignored, a different identity could be
/// used.
const IDENTITY_KEYS: &str = "aws_access_key_id aws_secret_access_key aws_security_token \
    aws_session_token credential_process credential_source external_id login_session mfa_serial \
    role_arn role_session_name source_profile sso_account_id sso_region sso_role_name sso_session \
    sso_start_url web_identity_token_file";

pub struct Ini {
    pub path: PathBuf,
    text: String,
    /// The byte range of each header, from its `[` to its `]`, or to the end of the line if the `]`
    /// is missing.
    headers: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Section<'a>(Vec<KeyValue<'a>>);

/// A section together with its text and position in the file, for code that edits the file.
pub struct WrittenSection<'a> {
    pub title: &'a str,
    /// The text from the start of the header's line to the end of the last setting, without the
    /// final line break.
    pub text: &'a str,
    /// Where `text` begins in the file, in bytes.
    pub start: usize,
    pub settings: Section<'a>,
}

struct KeyValue<'a> {
    /// The key that this one is indented under, as in a `services` section.
    parent: Option<&'a str>,
    key: &'a str,
    value: Cow<'a, str>,
    place: Place<'a>,
    /// Whether the key comes from `[DEFAULT]`, whose keys Python's parser adds to every section.
    inherited: bool,
}

impl Ini {
    pub fn new(path: PathBuf, text: String) -> Self {
        let bytes = text.as_bytes();
        let starts_line = |&open: &usize| {
            let mut before = text[..open].chars().rev();
            before.find(|&c| is_line_end(c) || !text::is_blank(c)).is_none_or(is_line_end)
        };
        let header = |open: usize| {
            let length = memchr::memchr3(b']', b'\n', b'\r', &bytes[open..]);
            let first = length.map_or(bytes.len(), |length| open + length);
            open..first + title_length_after_bracket(&text[open + 1..first], &text[first..])
        };
        let headers = memchr::memchr_iter(b'[', bytes).filter(starts_line).map(header).collect();
        Self { path, text, headers }
    }

    /// Returns each section's title, which is the text between the header's brackets, and its
    /// location.
    pub fn titles(&self) -> impl Iterator<Item = (&str, Place<'_>)> {
        self.headers.iter().map(|header| (self.title(header), self.place(header.start)))
    }

    fn title(&self, header: &Range<usize>) -> &str {
        self.text[header.start + 1..header.end].trim_ascii()
    }

    /// Returns the section whose title satisfies `wanted`. Sections with the same title are merged.
    pub fn section(&self, wanted: impl Fn(&str) -> bool) -> Result<Option<Section<'_>>> {
        let mut section = Section::default();
        let mut chosen = None;
        let mut defaults = Vec::new();
        // Search backwards: if two different titles match, such as `[default]` and
        // `[profile default]`, the AWS CLI uses the later one.
        for index in (0..self.headers.len()).rev() {
            let title = self.title(&self.headers[index]);
            if wanted(title) && *chosen.get_or_insert(title) == title {
                self.read_section(index, false, &mut section)?;
            } else if title == "DEFAULT" {
                defaults.push(index);
            }
        }
        if chosen.is_none() {
            return Ok(None);
        }
        defaults.into_iter().try_for_each(|index| self.read_section(index, true, &mut section))?;
        Ok(Some(section))
    }

    /// Returns every section in file order, for a caller that edits the file. Sections with the
    /// same title are not merged. A section with a syntax error has only the settings before the
    /// error.
    pub fn sections_as_written(&self) -> impl Iterator<Item = WrittenSection<'_>> {
        self.headers.iter().enumerate().map(|(index, header)| {
            let start = self.text[..header.start].rfind(is_line_end).map_or(0, |at| at + 1);
            let next = self.headers.get(index + 1).map_or(self.text.len(), |next| next.start);
            let last_line = self.lines(header.start..next).last();
            let end = last_line.map_or(header.end, |(line, place)| place.before.len() + line.len());
            let mut settings = Section::default();
            let _ = self.read_section(index, false, &mut settings);
            WrittenSection {
                title: self.title(header),
                text: &self.text[start..end],
                start,
                settings,
            }
        })
    }

    /// Locates the first header that is not valid UTF-8. It may explain why a section was not
    /// found.
    pub fn garbled_header(&self) -> Option<Place<'_>> {
        self.titles().find(|(title, _)| text::is_garbled(title)).map(|(_, place)| place)
    }

    /// Whether the file has NUL bytes, as in UTF-16 without a byte order mark or in a file that a
    /// crash has zeroed. Such a file would seem to have no profiles, and a different identity would
    /// be used. In both cases a NUL appears by the end of the first header, so the search stops
    /// there.
    pub fn is_binary(&self) -> bool {
        let end = self.headers.first().map_or(self.text.len(), |header| header.end);
        self.text.as_bytes()[..end].contains(&0)
    }

    /// Locates the first `key = value` line that comes before any header.
    pub fn stray_setting(&self) -> Option<Place<'_>> {
        let end = self.headers.first().map_or(self.text.len(), |header| header.start);
        self.lines(0..end).find(|(line, _)| line.contains('=')).map(|(_, place)| place)
    }

    fn read_section<'a>(
        &'a self,
        index: usize,
        inherited: bool,
        section: &mut Section<'a>,
    ) -> Result<()> {
        let header = &self.headers[index];
        if !self.text[header.end..].starts_with(']') {
            return Err(self
                .place(header.start)
                .error("this header has no closing ]")
                .remedy("Add the bracket."));
        }
        let end = self.headers.get(index + 1).map_or(self.text.len(), |next| next.start);
        let start = self.text[header.end..end].find(is_line_end).map_or(end, |at| header.end + at);

        // The index and indentation of the most recent key that is not nested.
        let mut outer: Option<(usize, usize)> = None;
        for (line, place) in self.lines(start..end) {
            let indent = line.chars().take_while(|&c| text::is_blank(c)).count();
            let line = text::trim(line);
            let pair = line
                .split_once(['=', ':'])
                .map(|(key, value)| (text::trim(key), text::trim(value)));
            // A key with invalid UTF-8 would be treated as unknown, and its setting silently
            // ignored.
            if text::is_garbled(pair.map_or(before_comment(line), |(key, _)| key)) {
                return Err(place.garbled());
            }
            let above = outer
                .filter(|&(_, outer_indent)| indent > outer_indent)
                .map(|(at, _)| &mut section.0[at]);
            if let (Some(above), Some((key, _))) = (&above, pair)
                && IDENTITY_KEYS.split(' ').any(|known| known.eq_ignore_ascii_case(key))
            {
                let problem = format!(
                    "{key} is indented, so the AWS CLI takes it for a part of {} and does not see it",
                    text::printable(above.key)
                );
                return Err(place.error(problem).remedy("Remove the space before it."));
            }
            let (parent, (key, value)) = match (above, pair.filter(|(key, _)| !key.is_empty())) {
                (Some(above), Some(pair)) if above.value.is_empty() && is_key_name(pair.0) => {
                    (Some(above.key), pair)
                }
                // This looks like a key that was indented by mistake. Python would append the line
                // to the value above it, but we read it as a separate key, unless that value is a
                // command.
                (Some(above), Some(pair))
                    if is_key_name(pair.0) && !above.key.ends_with("_process") =>
                {
                    (None, pair)
                }
                (Some(above), _) => {
                    above.value.to_mut().extend(["\n", line]);
                    continue;
                }
                (None, Some(pair)) => (None, pair),
                // The error does not quote the line, which may be a secret that was pasted on its
                // own.
                (None, None) => {
                    let error = place.error("this line is neither `key = value` nor a [header]");
                    return Err(
                        error.remedy("Correct it, or start it with # to make it a comment.")
                    );
                }
            };
            if parent.is_none() {
                outer = Some((section.0.len(), indent));
            }
            section.0.push(KeyValue { parent, key, value: value.into(), place, inherited });
        }
        Ok(())
    }

    /// The lines in `range` that are neither blank nor comments.
    fn lines(&self, range: Range<usize>) -> impl Iterator<Item = (&str, Place<'_>)> {
        let mut offset = range.start;
        self.text[range].split(is_line_end).filter_map(move |line| {
            let place = self.place(offset);
            offset += line.len() + 1;
            let first = line.chars().find(|&c| !text::is_blank(c))?;
            (!matches!(first, '#' | ';')).then_some((line, place))
        })
    }

    fn place(&self, offset: usize) -> Place<'_> {
        Place { path: &self.path, before: &self.text[..offset] }
    }
}

impl<'a> Section<'a> {
    /// Whether the key is present, even with an empty value.
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|entry| entry.is(None, key))
    }

    /// Returns the value without quotes or a trailing comment. Returns `None` if the key is
    /// missing, has conflicting values, or is not valid UTF-8.
    pub fn plain_value(&self, key: &str) -> Option<String> {
        Some(plain(&self.get(None, key).ok()??.value).into())
    }

    pub fn keep_only(&mut self, keys: &[&str]) {
        self.0.retain(|entry| keys.iter().any(|key| entry.is(None, key)));
    }

    /// Returns the value as written. A key with two different values is an error, because either
    /// could be the intended one.
    pub fn get(&self, parent: Option<&str>, key: &str) -> Result<Option<Setting<'a>>> {
        // Entries from `[DEFAULT]` come last, so the section's own value takes precedence.
        let mut entries = self.0.iter().filter(|entry| entry.is(parent, key));
        let Some(first) = entries.next() else { return Ok(None) };
        if text::is_garbled(before_comment(&first.value)) {
            return Err(first.place.garbled());
        }
        let setting = Setting {
            value: text::trim(&first.value).into(),
            origin: Origin::File { key: first.key, place: first.place },
        };
        match entries.find(|other| other.inherited == first.inherited && other.value != first.value)
        {
            Some(other) => Err(setting
                .error(format_args!("has another value on line {}", other.place.line()))
                .remedy("Remove one of the two.")),
            None => Ok(Some(setting)),
        }
    }
}

impl KeyValue<'_> {
    fn is(&self, parent: Option<&str>, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
            && self.parent.unwrap_or_default().eq_ignore_ascii_case(parent.unwrap_or_default())
    }
}

impl Drop for Ini {
    fn drop(&mut self) {
        // The text may hold secret keys, so it is wiped. `Zeroize` writes one byte at a time, which
        // is slow for a file with thousands of profiles.
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        bytes.fill(0);
        zeroize::optimization_barrier(&bytes[..]);
    }
}

/// Returns how many bytes a title continues past its first `]`. `start` is the title before that
/// bracket, and `rest` is the file from that bracket on.
///
/// Python ends a title at the last `]` on the line, so a name may contain brackets. We do the same,
/// except that we ignore brackets in a trailing comment.
fn title_length_after_bracket(start: &str, rest: &str) -> usize {
    if !rest.starts_with(']') || rest[1..].starts_with(is_line_end) {
        return 0;
    }
    let line = rest.split(is_line_end).next().unwrap_or_default();
    let mut depth = start.matches('[').count() + 1;
    let balanced = line.find(|c| {
        depth = depth + usize::from(c == '[') - usize::from(c == ']');
        depth == 0
    });
    let before_a_comment =
        balanced.filter(|end| text::trim(&line[end + 1..]).starts_with(['#', ';']));
    before_a_comment.or(line.rfind(']')).unwrap_or(0)
}

/// Strips quotes and a trailing comment from a value. The AWS CLI keeps both, and then fails on the
/// value.
pub fn plain(value: &str) -> &str {
    text::unquote(before_comment(value))
}

/// The name in a title such as `profile dev`, if the title is of that `kind`.
pub fn name_after<'t>(title: &'t str, kind: &str) -> Option<&'t str> {
    title.strip_prefix(kind).filter(|rest| rest.starts_with(text::is_blank)).map(text::unquote)
}

/// Strips a trailing comment from a value.
pub fn before_comment(value: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| value[..at].ends_with(text::is_blank);
    value.match_indices(['#', ';']).find(starts_comment).map_or(value, |(at, _)| &value[..at])
}

fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn is_key_name(text: &str) -> bool {
    text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, parent: Option<&str>, key: &str) -> Result<Option<String>> {
        let ini = Ini::new("config".into(), text.into());
        let section = ini.section(|title| title == "a")?.unwrap_or_default();
        Ok(section.get(parent, key)?.map(|setting| setting.value))
    }

    #[test]
    fn every_way_of_writing_a_key_gives_its_value() {
        for text in [
            "[a]\nkey = v=1",
            "[a]\r\nKEY=v=1\r\n",
            "[a]\rkey: v=1\r",
            "  [ a ]  # note\n\t key = v=1 \n",
            "[a]\nother = x\n  # note\n\n  key = v=1",
            "[a]\nkey =\u{a0}v=1\u{200b}",
            "[a]\nkey = v=1\n[b]\nbroken\nkey = 2\n[b\n[a]\nkey = v=1",
            "[b]\nkey = 2\n\u{feff}[a]\nkey = v=1",
            "[a]\ns3 =\n  key = nested\nkey = v=1",
            "[DEFAULT]\nkey = v=1\n[a]",
            "[DEFAULT]\nkey = 2\n[a]\nkey = v=1",
        ] {
            assert_eq!(read(text, None, "key").unwrap().as_deref(), Some("v=1"), "{text:?}");
        }
    }

    #[test]
    fn a_title_may_hold_brackets_and_so_may_a_comment_after_it() {
        for (line, want) in [
            ("[profile Acme-[live]/Admin]", "profile Acme-[live]/Admin"),
            ("[profile a[1]] ; was [b]\r", "profile a[1]"),
            ("[profile \"a[1] #2\"]", "profile \"a[1] #2\""),
            ("[a] # was [b]", "a"),
            ("[a]b]", "a]b"),
            ("[a[b] ", "a[b"),
        ] {
            let ini = Ini::new("config".into(), format!("{line}\nkey = [v]"));
            assert_eq!(Vec::from_iter(ini.titles().map(|(title, _)| title)), [want]);
        }
    }

    #[test]
    fn indentation_nests_keys_and_continues_commands() {
        let nested = read("[a]\nsts =\n  endpoint_url = http://h\n", Some("sts"), "endpoint_url");
        assert_eq!(nested.unwrap().as_deref(), Some("http://h"));
        let command = read(
            "[a]\ncredential_process = creds\n  --team=blue\n  mode=fast\n",
            None,
            "credential_process",
        );
        assert_eq!(command.unwrap().as_deref(), Some("creds\n--team=blue\nmode=fast"));
    }

    #[test]
    fn mistakes_are_reported_with_their_line_and_not_their_text() {
        for (text, want) in [
            ("[a]\r\n\r\nhunter2\r\n", "config:3: this line is neither"),
            ("# note\n[a\nkey = hunter2", "config:2: this header has no closing"),
            ("[a]\nkey = hunter2\nkey = other", "config:2: key has another value on line 3"),
        ] {
            let error = read(text, None, "key").unwrap_err().to_string();
            assert!(error.starts_with(want) && !error.contains("hunter2"), "{error}");
        }
    }
}
