//! The digests that serve as the names of cache entries and locks.

use std::fmt;

use serde::{Deserialize, Serialize};
// The sha2 crate is used instead of ring, because ring makes more queries for CPU features, and
// each of those is slow in a virtual machine.
use sha2::{Digest as _, Sha256};

/// The first 160 bits of a SHA-256 hash. It is truncated to keep file names short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest([u8; Self::BYTES]);

impl Digest {
    const BYTES: usize = 20;

    /// Starts a digest. `purpose` is hashed first, so digests for different purposes never collide.
    pub fn builder(purpose: &str) -> DigestBuilder {
        let mut builder = DigestBuilder(Sha256::new());
        builder.add(purpose);
        builder
    }

    /// Returns the SHA-1 hash of `text`, which has the same length. The AWS CLI names its files so.
    pub fn sha1(text: &str) -> Self {
        let hash = ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes());
        let mut bytes = [0; Self::BYTES];
        bytes.copy_from_slice(hash.as_ref());
        Self(bytes)
    }

    pub fn bytes(self) -> [u8; Self::BYTES] {
        self.0
    }

    /// Parses a digest in exactly the form in which it is displayed: 40 lowercase hex digits.
    pub fn parse(digits: &str) -> Option<Self> {
        let mut bytes = [0; Self::BYTES];
        hex::decode_to_slice(digits, &mut bytes).ok()?;
        Some(Self(bytes)).filter(|digest| digest.to_string() == digits)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// Builds a [`Digest`] from parts. The parts may be secrets, so each is hashed as it is added
/// instead of being collected.
pub struct DigestBuilder(Sha256);

impl DigestBuilder {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        // The length prefix makes ("ab", "c") hash differently from ("a", "bc").
        self.add_count(part.as_ref().len());
        self.0.update(part);
        self
    }

    pub fn add_optional(&mut self, part: Option<impl AsRef<[u8]>>) -> &mut Self {
        self.add_list(part.as_slice())
    }

    pub fn add_list(&mut self, parts: &[impl AsRef<[u8]>]) -> &mut Self {
        parts.iter().fold(self.add_count(parts.len()), Self::add)
    }

    pub fn add_flag(&mut self, flag: bool) -> &mut Self {
        self.add_count(flag.into())
    }

    pub fn add_count(&mut self, count: usize) -> &mut Self {
        self.0.update((count as u64).to_be_bytes());
        self
    }

    pub fn finish(&self) -> Digest {
        let mut bytes = [0; Digest::BYTES];
        bytes.copy_from_slice(&self.0.clone().finalize()[..Digest::BYTES]);
        Digest(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_bytes_in_other_parts_give_another_key() {
        let key = || Digest::builder("test");
        assert_ne!(key().add("ab").add("c").finish(), key().add("a").add("bc").finish());
        assert_ne!(
            key().add_optional(Some("")).finish(),
            key().add_optional(None::<&str>).finish()
        );
        assert_ne!(
            key().add_list(&["a"]).add_list(&["b", "c"]).finish(),
            key().add_list(&["a", "b"]).add_list(&["c"]).finish()
        );
    }
}
