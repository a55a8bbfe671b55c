//! The one key for the cache that the OS keyring holds.
//!
//! The entries themselves stay on disk, since Windows caps an item at 2,560 bytes.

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
const DIALOG_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum KeyringUse {
    Unattended,
    /// A person can answer the keyring's dialog.
    Attended,
    /// The same, but no key is made if there is none.
    ReadOnly,
}

pub type KeyringKey = Zeroizing<[u8; 32]>;

/// `None` only if the keyring holds no key, and we may not make one.
pub fn key(system: &System, folder: &Folder, how: KeyringUse) -> Result<Option<KeyringKey>> {
    let (attended, may_create) = match how {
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

    // A locked keyring blocks with no deadline of its own, so the thread may be left behind.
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

/// Makes a key only if given the `lock` under which to do so.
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
    // As hex, because some stores take only text.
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
