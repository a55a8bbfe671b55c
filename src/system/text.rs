//! Text as editors, shells and clipboards leave it.

use std::borrow::Cow;

/// Decodes UTF-8 or UTF-16, with or without a byte order mark. Lines that are
/// neither are read as Latin-1, so that one old comment costs nothing.
pub fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let mut text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(&bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| decode_mixed(error.as_bytes())),
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

fn decode_mixed(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

/// White space, and the invisible characters that come along from web pages and DOS.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Trims, and takes off one pair of enclosing quotes.
pub fn unquote(text: &str) -> &str {
    let text = trim(text);
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, trim)
}

/// Shows control characters as escapes, such as `\n` and `\u{1b}`, so that text from a file or a
/// server cannot move the terminal's cursor, start a line of its own or reorder the line it is on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_display) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_display(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// Control characters, Unicode's line and paragraph separators, and its `Bidi_Control` characters.
fn steers_display(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// "Did you mean …?", if any of `names` comes near to `wanted`.
pub fn suggestion<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: String| {
        // A context is often an ARN, of which people type the end.
        if name.ends_with(&wanted) { 1.0 } else { strsim::jaro_winkler(&name, &wanted) }
    };
    let scored = names.into_iter().map(|name| (likeness(name.to_lowercase()), name));
    let mut near: Vec<_> = scored.filter(|(score, _)| *score > 0.75).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let near: Vec<_> = near.iter().take(3).map(|(_, name)| format!("{name:?}")).collect();
    (!near.is_empty()).then(|| format!("Did you mean {}?", near.join(" or ")))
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
            ("UTF-16 LE", le(text)),
            ("UTF-16 LE with mark", le(&marked)),
            ("UTF-16 BE", be(text)),
            ("UTF-16 BE with mark", be(&marked)),
            ("Latin-1", b"# caf\xe9\n[default]\n".to_vec()),
        ] {
            assert_eq!(decode(bytes), text, "{case}");
        }
    }
}
