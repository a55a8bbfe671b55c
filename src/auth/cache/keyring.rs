//! Reads or creates the cache's encryption key in the OS keyring.
//!
//! The keyring holds only this one key. The entries stay on disk, because Windows limits a keyring
//! item to 2,560 bytes.

use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use zeroize::Zeroizing;

use super::{EntryName, Folder};
use crate::auth::identity::Digest;
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::lock::FileLock;
use crate::system::secret::{quote_safely, random};
use crate::system::terminal::Terminal;

const SERVICE: &str = "eks-token";
const ACCOUNT: &str = "cache-key";

const TIMEOUT: Duration = Duration::from_secs(3);
/// The timeout when the keyring may be showing the user a dialog to unlock it.
const DIALOG_TIMEOUT: Duration = Duration::from_secs(60);

/// Whether to wait for the keyring's unlock dialog, and whether a missing key may be created.
#[derive(Clone, Copy)]
pub enum KeyringUse {
    /// Nobody can answer a dialog, so the keyring gets only a short timeout.
    Unattended,
    /// The user can answer the keyring's dialog.
    Attended,
    /// Like `Attended`, but a missing key is not created.
    ReadOnly,
}

pub type KeyringKey = Zeroizing<[u8; 32]>;

/// Returns the cache's encryption key, and creates it if there is none. Returns `None` only if
/// there is no key and `keyring_use` does not allow creating one.
pub fn key(
    system: &System,
    folder: &Folder,
    keyring_use: KeyringUse,
) -> Result<Option<KeyringKey>> {
    let (attended, may_create) = match keyring_use {
        KeyringUse::Unattended => (false, true),
        KeyringUse::Attended => (true, true),
        KeyringUse::ReadOnly => (true, false),
    };
    let has_desktop =
        !cfg!(target_os = "linux") || system.env.first(&["DISPLAY", "WAYLAND_DISPLAY"]).is_some();
    let may_show_dialog = attended && has_desktop && Terminal::open().is_ok();
    let timeout = if may_show_dialog { DIALOG_TIMEOUT } else { TIMEOUT };
    if may_create {
        folder.prepare().map_err(|cause| folder.unusable(&cause))?;
    }
    let lock = may_create.then(|| {
        folder.path.join(EntryName::Lock(Digest::builder("keyring").finish()).to_string())
    });

    // A call to a locked keyring can block forever, so it runs on a thread that is abandoned after
    // the timeout.
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new()
        .spawn(move || sender.send(fetch_or_create(lock.as_deref()).map_err(explain)).is_ok());
    let answer = thread.map_err(|cause| format!("cannot start a thread: {cause}")).and_then(|_| {
        let answer = receiver.recv_timeout(timeout);
        answer.unwrap_or_else(|_| Err(format!("it gave no answer in {} s", timeout.as_secs())))
    });
    answer.map_err(|cause| {
        Error::config(format!("cannot use the keyring: {}", quote_safely(&cause, &[]))).remedy(
            "Unlock the keyring. To do without it, remove --keyring and unset EKS_TOKEN_KEYRING.",
        )
    })
}

fn from_hex(digits: &[u8]) -> Option<KeyringKey> {
    let mut key = KeyringKey::default();
    hex::decode_to_slice(digits, key.as_mut_slice()).ok()?;
    Some(key)
}

/// Returns the key from the keyring. A missing key is created only if `lock` is the path of a lock
/// file, which stops two processes from creating different keys.
fn fetch_or_create(lock: Option<&Path>) -> keyring::Result<Option<KeyringKey>> {
    let item = keyring::Entry::new(SERVICE, ACCOUNT)?;
    let fetch = || match item.get_secret() {
        Err(keyring::Error::NoEntry) => Ok(None),
        found => found.map(|digits| from_hex(&Zeroizing::new(digits))),
    };
    let found = fetch()?;
    let (None, Some(lock)) = (&found, lock) else { return Ok(found) };

    let failed = |cause: io::Error| keyring::Error::PlatformFailure(cause.into());
    let _lock = FileLock::acquire(lock, DIALOG_TIMEOUT).map_err(failed)?;
    if let Some(key) = fetch()? {
        return Ok(Some(key));
    }
    // The key is stored as hex, because some keyrings accept only text.
    let digits = Zeroizing::new(hex::encode(random::<32>().map_err(failed)?));
    item.set_secret(digits.as_bytes())?;
    Ok(from_hex(digits.as_bytes()))
}

fn explain(error: keyring::Error) -> String {
    match (&error, keyring::Entry::store_status()) {
        (keyring::Error::NoDefaultStore, Err(cause)) => cause.to_string(),
        _ => error.to_string(),
    }
}
