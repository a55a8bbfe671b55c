//! The encodings that client-go reads, so that a file is written back in the one that it came in.

use super::yaml::Problem;

const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    /// What `>` writes in Windows PowerShell.
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Unlike a lossy decoding, [`Self::encode`] reverses this exactly.
    pub fn decode(bytes: &[u8]) -> Result<(Self, String), Problem> {
        let (encoding, text) = match bytes {
            [0xff, 0xfe, rest @ ..] => (Self::Utf16Le, from_utf16(rest, u16::from_le_bytes)),
            [0xfe, 0xff, rest @ ..] => (Self::Utf16Be, from_utf16(rest, u16::from_be_bytes)),
            [0xef, 0xbb, 0xbf, rest @ ..] => (Self::Utf8WithBom, from_utf8(rest)),
            _ => (Self::Utf8, from_utf8(bytes)),
        };
        let message = "the text is not UTF-8, or UTF-16 with a byte order mark, so kubectl cannot read it either";
        text.map(|text| (encoding, text)).map_err(|line| Problem::at(line, message))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let marked = || format!("{BOM}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => marked().into(),
            Self::Utf16Le => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// Fails with the number of the first bad line. A NUL is the sign of UTF-16 without its mark.
fn from_utf8(bytes: &[u8]) -> Result<String, usize> {
    let valid = match (str::from_utf8(bytes), memchr::memchr(0, bytes)) {
        (Ok(text), None) => return Ok(text.to_owned()),
        (_, Some(nul)) => nul,
        (Err(error), None) => error.valid_up_to(),
    };
    Err(memchr::memchr_iter(b'\n', &bytes[..valid]).count() + 1)
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::new();
    let whole = char::decode_utf16(pairs.iter().map(|&pair| unit(pair)))
        .try_for_each(|c| c.map(|c| text.push(c)));
    if whole.is_ok() && odd_byte.is_empty() {
        Ok(text)
    } else {
        Err(text.matches('\n').count() + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn each_encoding_round_trips() {
        for (bytes, encoding) in [
            (&b"\xc3\xa9\n"[..], Encoding::Utf8),
            (b"\xef\xbb\xbf\xc3\xa9\n", Encoding::Utf8WithBom),
            (b"\xff\xfe\xe9\0\n\0", Encoding::Utf16Le),
            (b"\xfe\xff\0\xe9\0\n", Encoding::Utf16Be),
        ] {
            assert_eq!(Encoding::decode(bytes), Ok((encoding, "é\n".into())));
            assert_eq!(encoding.encode("é\n"), bytes);
        }
    }

    #[test]
    fn other_bytes_are_refused_with_their_line() {
        for (bytes, line) in [
            (&b"a\n# caf\xe9\n"[..], 2),
            (b"a\0:\0", 1),
            (b"\xff\xfe\n\0\0\xd8", 2),
            (b"\xff\xfea", 1),
        ] {
            assert_eq!(Encoding::decode(bytes).unwrap_err().line, Some(line));
        }
    }
}
