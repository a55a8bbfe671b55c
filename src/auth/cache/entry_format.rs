//! The file format of a cache entry. Other releases read the same files, so a field may be added,
//! but any other change needs a new version number.
//!
//! ```text
//! eks-token-cache 1 CHECKSUM
//! {"written_micros":…,"expires":…,"sealed":…,"label":…,"provenance":…}
//! BODY
//! ```
//!
//! The body is JSON, which may be encrypted. The checksum covers the file name and everything after
//! the first line, so an entry that is copied to another name is rejected.

use std::io;

use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::auth::identity::Digest;
use crate::system::files::MIB;

pub const MAX_ENTRY_BYTES: u64 = MIB;

const MAGIC: &str = "eks-token-cache";
const VERSION: &str = "1";

/// An entry's metadata, which is never encrypted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub written_micros: i64,
    /// When the entry expires, in Unix seconds by the local clock.
    pub expires: i64,
    /// Whether the body is encrypted.
    pub sealed: bool,
    pub label: String,
    /// The digests of everything that the entry was derived from, separated by spaces. The first is
    /// the credential source, such as the sign-in or the access key.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub provenance: String,
}

impl Header {
    pub fn came_from(&self, key: Digest) -> bool {
        self.provenance.split(' ').any(|named| Digest::parse(named) == Some(key))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct StoredEntry<'a> {
    pub header: Header,
    pub body: &'a [u8],
}

/// Why a file could not be decoded as an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OtherVersion,
    Damaged,
}

impl Fault {
    pub fn reason(self) -> &'static str {
        match self {
            Self::OtherVersion => "another version of eks-token wrote it",
            Self::Damaged => "it is damaged",
        }
    }
}

pub fn encode(file_name: &str, header: &Header, body: &[u8]) -> io::Result<Zeroizing<Vec<u8>>> {
    let rest = Zeroizing::new([&serde_json::to_vec(header)?, body].join(&b'\n'));
    let first_line = format!("{MAGIC} {VERSION} {}\n", checksum(file_name, &rest));
    Ok(Zeroizing::new([first_line.as_bytes(), &rest].concat()))
}

pub fn decode<'a>(file_name: &str, bytes: &'a [u8]) -> Result<StoredEntry<'a>, Fault> {
    let (first_line, rest) = split_line(bytes)?;
    match str::from_utf8(first_line).map_err(|_| Fault::Damaged)?.split(' ').collect::<Vec<_>>()[..]
    {
        [MAGIC, VERSION, sum] if sum == checksum(file_name, rest) => {}
        [MAGIC, version, ..] if version != VERSION => return Err(Fault::OtherVersion),
        _ => return Err(Fault::Damaged),
    }
    let (header, body) = split_line(rest)?;
    Ok(StoredEntry { header: serde_json::from_slice(header).map_err(|_| Fault::Damaged)?, body })
}

fn split_line(bytes: &[u8]) -> Result<(&[u8], &[u8]), Fault> {
    let end = bytes.iter().position(|&byte| byte == b'\n').ok_or(Fault::Damaged)?;
    Ok((&bytes[..end], &bytes[end + 1..]))
}

fn checksum(file_name: &str, rest: &[u8]) -> String {
    Digest::builder("checksum").add(file_name).add(rest).finish().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> (Header, Vec<u8>) {
        let header = Header {
            written_micros: 1,
            expires: 2,
            label: "two\nlines".into(),
            ..Header::default()
        };
        let bytes = encode("name", &header, b"body\n").unwrap();
        (header, bytes.to_vec())
    }

    #[test]
    fn an_entry_opens_under_its_own_name_only() {
        let (header, bytes) = sample();
        assert_eq!(decode("name", &bytes), Ok(StoredEntry { header, body: b"body\n" }));
        assert_eq!(decode("other", &bytes), Err(Fault::Damaged));
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_noticed() {
        let (_, bytes) = sample();
        for at in 0..bytes.len() {
            assert!(decode("name", &bytes[..at]).is_err(), "cut at {at}");
            for bit in 0..8 {
                let mut changed = bytes.clone();
                changed[at] ^= 1 << bit;
                assert!(decode("name", &changed).is_err(), "byte {at}, bit {bit}");
            }
        }
    }

    #[test]
    fn a_newer_version_is_told_apart_from_damage() {
        assert_eq!(decode("name", b"eks-token-cache 2 anything\n"), Err(Fault::OtherVersion));
    }
}
