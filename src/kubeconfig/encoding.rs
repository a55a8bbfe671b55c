//! Decodes the text encodings that client-go reads, and writes a file back in its original
//! encoding.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use super::yaml::Problem;

/// The encoding that a file's byte order mark names. A file without a mark is UTF-8.
#[derive(Clone, Copy)]
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl Encoding {
    /// Returns the encoding and the text. Malformed text is refused, as kubectl refuses it, so
    /// [`Self::encode`] always reproduces the original bytes.
    pub fn decode(bytes: &[u8]) -> Result<(Self, String), Problem> {
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        if is_malformed || text.contains('\0') {
            let good = text.split(['\0', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default();
            let message =
                "the text is not UTF-8, so kubectl cannot read it either; save it as UTF-8";
            return Err(Problem::at(good.split('\n').count(), message));
        }
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        Ok((Self(marked), text.into_owned()))
    }

    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        let Some(encoding) = self.0 else { return text.as_bytes().into() };
        let marked = format!("\u{feff}{text}");
        // encoding_rs reads UTF-16, but does not write it.
        if encoding == UTF_16LE {
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            marked.into_bytes().into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding;

    #[test]
    fn each_encoding_round_trips() {
        for bytes in [
            &b"\xc3\xa9\n"[..],
            b"\xef\xbb\xbf\xc3\xa9\n",
            b"\xff\xfe\xe9\0\n\0",
            b"\xfe\xff\0\xe9\0\n",
        ] {
            let (encoding, text) = Encoding::decode(bytes).unwrap();
            assert_eq!((&*text, &*encoding.encode(&text)), ("é\n", bytes));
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
            assert_eq!(Encoding::decode(bytes).err().unwrap().line, Some(line));
        }
    }
}
