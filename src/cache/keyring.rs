//! Seals entries with one key that the OS keyring holds.
//!
//! The entries themselves stay on disk, since Windows caps an item at 2,560 bytes.

use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use zeroize::Zeroizing;

use super::entry::{Header, StoredEntry};
use super::{Folder, Name};
use crate::error::{Error, Result};
use crate::identity::Key;
use crate::secret::{quote_safely, random};
use crate::system::System;
use crate::system::lock::FileLock;
use crate::system::terminal::Terminal;

const SERVICE: &str = "eks-token";
const ACCOUNT: &str = "cache-key";

const PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_FOR_A_DIALOG: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum KeyringUse {
    Unattended,
    /// A person can answer the keyring's dialog.
    Attended,
    /// The same, but no key is made if there is none.
    ReadOnly,
}

pub struct CacheCipher(LessSafeKey);

impl CacheCipher {
    /// `None` only if the keyring holds no key, and we may not make one.
    pub fn from_keyring(system: &System, folder: &Folder, how: KeyringUse) -> Result<Option<Self>> {
        let (attended, may_create) = match how {
            KeyringUse::Unattended => (false, true),
            KeyringUse::Attended => (true, true),
            KeyringUse::ReadOnly => (true, false),
        };
        let has_desktop = !cfg!(target_os = "linux")
            || system.env.first(&["DISPLAY", "WAYLAND_DISPLAY"]).is_some();
        let may_show_dialog = attended && has_desktop && Terminal::open().is_ok();
        let patience = if may_show_dialog { PATIENCE_FOR_A_DIALOG } else { PATIENCE };
        if may_create {
            folder.prepare().map_err(|cause| folder.unusable(&cause))?;
        }
        let lock = may_create
            .then(|| folder.path.join(Name::Lock(Key::builder("keyring").finish()).to_string()));

        // A locked keyring blocks with no deadline of its own, so the thread may be left behind.
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .spawn(move || sender.send(fetch_or_create(lock.as_deref()).map_err(explain)).is_ok());
        let answer =
            thread.map_err(|cause| format!("cannot start a thread: {cause}")).and_then(|_| {
                let answer = receiver.recv_timeout(patience);
                answer.unwrap_or_else(|_| {
                    Err(format!("it gave no answer in {} s", patience.as_secs()))
                })
            });
        answer.map_err(|cause| {
            Error::config(format!("cannot use the keyring: {}", quote_safely(&cause, &[])))
                .remedy("Unlock the keyring. To do without it, remove --keyring and unset EKS_TOKEN_KEYRING.")
        })
    }

    fn from_hex(digits: &[u8]) -> Option<Self> {
        Some(Self(LessSafeKey::new(
            UnboundKey::new(&AES_256_GCM, &Zeroizing::new(hex::decode(digits).ok()?)).ok()?,
        )))
    }

    /// A random nonce, then the ciphertext and its tag.
    pub fn close(
        &self,
        file_name: &str,
        header: &Header,
        mut body: Vec<u8>,
    ) -> io::Result<Vec<u8>> {
        let nonce = random::<NONCE_LEN>()?;
        let sealed = self.0.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            bound_to(file_name, header),
            &mut body,
        );
        sealed.map_err(|_| io::Error::other("cannot encrypt it"))?;
        Ok([&nonce[..], &body].concat())
    }

    pub fn open(&self, file_name: &str, stored: &StoredEntry<'_>) -> Option<Zeroizing<Vec<u8>>> {
        let (nonce, sealed) = stored.body.split_first_chunk()?;
        let mut sealed = Zeroizing::new(sealed.to_vec());
        let body = self.0.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            bound_to(file_name, &stored.header),
            &mut sealed,
        );
        body.ok().map(|body| Zeroizing::new(body.to_vec()))
    }
}

fn bound_to(file_name: &str, header: &Header) -> Aad<String> {
    Aad::from(format!("{file_name} {} {}", header.written_micros, header.expires))
}

/// Makes a key only if given the `lock` under which to do so.
fn fetch_or_create(lock: Option<&Path>) -> keyring::Result<Option<CacheCipher>> {
    let item = keyring::Entry::new(SERVICE, ACCOUNT)?;
    let fetch = || match item.get_secret() {
        Err(keyring::Error::NoEntry) => Ok(None),
        found => found.map(|digits| CacheCipher::from_hex(&Zeroizing::new(digits))),
    };
    let found = fetch()?;
    let (None, Some(lock)) = (&found, lock) else { return Ok(found) };

    let failed = |cause: io::Error| keyring::Error::PlatformFailure(cause.into());
    let _lock = FileLock::acquire(lock, PATIENCE_FOR_A_DIALOG).map_err(failed)?;
    if let Some(cipher) = fetch()? {
        return Ok(Some(cipher));
    }
    // As hex, because some stores take only text.
    let digits = Zeroizing::new(hex::encode(random::<32>().map_err(failed)?));
    item.set_secret(digits.as_bytes())?;
    Ok(CacheCipher::from_hex(digits.as_bytes()))
}

fn explain(error: keyring::Error) -> String {
    match (&error, keyring::Entry::store_status()) {
        (keyring::Error::NoDefaultStore, Err(cause)) => cause.to_string(),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_body_opens_with_its_own_key_name_and_times_only() {
        let header =
            |expires| Header { written_micros: 1, expires, sealed: true, ..Header::default() };
        let [cipher, other] =
            ["ab", "cd"].map(|digits| CacheCipher::from_hex(digits.repeat(32).as_bytes()).unwrap());
        let body = cipher.close("name", &header(2), b"secret".to_vec()).unwrap();
        let stored = |expires| StoredEntry { header: header(expires), body: &body };

        assert_eq!(cipher.open("name", &stored(2)).unwrap().as_slice(), b"secret");
        assert_eq!(other.open("name", &stored(2)), None);
        assert_eq!(cipher.open("other", &stored(2)), None);
        assert_eq!(cipher.open("name", &stored(3)), None);
    }
}
