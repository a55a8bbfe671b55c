//! Encrypts cache entries with AES-256-GCM. The key comes from the OS keyring, from the secret of a
//! CI job or a pod, or from both.

use std::io;

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use zeroize::Zeroizing;

use super::entry_format::{Header, StoredEntry};
use super::keyring::KeyringKey;
use crate::system::secret::{Secret, random};

pub struct CacheCipher(LessSafeKey);

impl CacheCipher {
    /// Makes a cipher from the secrets that are present, or returns `None` if neither is.
    /// Decrypting needs all of the same secrets.
    ///
    /// The keyring's key alone is used directly. With a job secret, the key is derived by
    /// HKDF-SHA-256, and the keyring's key, if any, is the salt.
    pub fn new(keyring_key: Option<KeyringKey>, job_secret: Option<&Secret>) -> Option<Self> {
        let keyring_key = keyring_key.as_ref().map(|key| key.as_slice());
        let key = match job_secret {
            None => UnboundKey::new(&AES_256_GCM, keyring_key?).ok()?,
            Some(secret) => Salt::new(HKDF_SHA256, keyring_key.unwrap_or_default())
                .extract(secret.expose().as_bytes())
                .expand(&[b"eks-token cache"], &AES_256_GCM)
                .ok()?
                .into(),
        };
        Some(Self(LessSafeKey::new(key)))
    }

    /// Encrypts `body`. Returns a random nonce, followed by the ciphertext and its authentication
    /// tag.
    pub fn encrypt(
        &self,
        file_name: &str,
        header: &Header,
        mut body: Vec<u8>,
    ) -> io::Result<Vec<u8>> {
        let nonce = random::<NONCE_LEN>()?;
        let outcome = self.0.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            associated_data(file_name, header),
            &mut body,
        );
        outcome.map_err(|_| io::Error::other("cannot encrypt it"))?;
        Ok([&nonce[..], &body].concat())
    }

    /// Decrypts an entry's body. Returns `None` if the key is wrong, or if the body, the file name
    /// or the header's times have been changed.
    pub fn open(&self, file_name: &str, stored: &StoredEntry<'_>) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, ciphertext) = stored.body.split_first_chunk()?;
        let mut buffer = Zeroizing::new(ciphertext.to_vec());
        let body = self.0.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            associated_data(file_name, &stored.header),
            &mut buffer,
        );
        body.ok().map(|body| Zeroizing::new(body.to_vec()))
    }
}

/// Returns the data that is authenticated along with the body, so that an entry cannot be moved to
/// another name or given a later expiry. The label and the provenance are not authenticated.
fn associated_data(file_name: &str, header: &Header) -> Aad<String> {
    Aad::from(format!("{file_name} {} {}", header.written_micros, header.expires))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(expires: i64) -> Header {
        Header { written_micros: 1, expires, sealed: true, ..Header::default() }
    }

    fn cipher(keyring_byte: Option<u8>, job_secret: Option<&str>) -> CacheCipher {
        let keyring_key = keyring_byte.map(|byte| Zeroizing::new([byte; 32]));
        CacheCipher::new(keyring_key, job_secret.map(Secret::new).as_ref()).unwrap()
    }

    #[test]
    fn a_body_opens_with_its_own_name_and_times_only() {
        let cipher = cipher(Some(1), None);
        let body = cipher.encrypt("name", &header(2), b"secret".to_vec()).unwrap();
        let stored = |expires| StoredEntry { header: header(expires), body: &body };

        assert_eq!(cipher.open("name", &stored(2)).unwrap().as_slice(), b"secret");
        assert_eq!(cipher.open("other", &stored(2)), None);
        assert_eq!(cipher.open("name", &stored(3)), None);
    }

    #[test]
    fn a_body_opens_only_with_both_of_the_secrets_that_closed_it() {
        let secrets = [
            (Some(1), None),
            (Some(2), None),
            (None, Some("job")),
            (None, Some("next job")),
            (Some(1), Some("job")),
        ];
        for writer in secrets {
            let body = cipher(writer.0, writer.1).encrypt("name", &header(2), vec![0]).unwrap();
            let stored = StoredEntry { header: header(2), body: &body };
            for reader in secrets {
                let opens = cipher(reader.0, reader.1).open("name", &stored).is_some();
                assert_eq!(opens, reader == writer, "{writer:?}, then {reader:?}");
            }
        }
    }
}
