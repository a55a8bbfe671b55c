//! Decodes and cleans up text that comes from editors, shells and clipboards, and escapes text for
//! display.

use std::borrow::Cow;

use zeroize::Zeroizing;

/// The advice for a user whose file contains a byte that [`decode`] could not decode.
pub const SAVE_AS_UTF8: &str = "Open the file in an editor, and save it as UTF-8.";

/// Decodes text according to its byte order mark, or as UTF-8 if it has none. An invalid byte
/// becomes U+FFFD, which is harmless in a comment. Check a value with [`is_garbled`] before using
/// it.
pub fn decode(bytes: Vec<u8>) -> String {
    let bytes = match String::from_utf8(bytes) {
        // encoding_rs would produce the same text, but at the cost of a copy on every cache hit.
        Ok(text) if !text.starts_with('\u{feff}') => return text,
        Ok(marked) => marked.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    encoding_rs::UTF_8.decode(&Zeroizing::new(bytes)).0.into_owned()
}

/// Whether `text` was decoded from invalid UTF-8, or from UTF-16 without a byte order mark.
pub fn is_garbled(text: &str) -> bool {
    text.contains([char::REPLACEMENT_CHARACTER, '\0'])
}

/// Whether `c` is white space, or one of the invisible characters that come with text from web
/// pages and DOS files.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Trims `text`, and removes one pair of enclosing quotes.
pub fn unquote(text: &str) -> &str {
    let text = trim(text);
    let mut inside = text.chars();
    match (inside.next(), inside.next_back()) {
        (Some('"'), Some('"'))
        | (Some('\''), Some('\''))
        | (Some('“'), Some('”'))
        | (Some('‘'), Some('’')) => trim(inside.as_str()),
        _ => text,
    }
}

/// Shows control characters as escapes, such as `\n` and `\u{1b}`, so that text from a file or a
/// server cannot move the terminal's cursor, start a line of its own or reorder the line it is on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(affects_display) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if affects_display(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// Whether `c` can affect how other text is displayed. That is true of control characters,
/// Unicode's line and paragraph separators, and its `Bidi_Control` characters.
fn affects_display(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn is_true(text: &str) -> bool {
    ["true", "1", "yes", "on"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

pub fn is_false(text: &str) -> bool {
    ["false", "0", "no", "off"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_that_steer_the_display_are_escaped() {
        assert_eq!(printable("a\x1b[2J\r\n\u{9b}\u{202e}b"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}b");
        assert_eq!(printable(r#"C:\Zoë's "東京""#), r#"C:\Zoë's "東京""#);
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "# café\n[default]\n";
        let marked = format!("\u{feff}{text}");
        let le = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let be = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        for (case, bytes) in [
            ("UTF-8", text.into()),
            ("UTF-8 with mark", marked.clone().into()),
            ("UTF-16 LE with mark", le(&marked)),
            ("UTF-16 BE with mark", be(&marked)),
        ] {
            assert_eq!(decode(bytes), text, "{case}");
        }
    }
}
