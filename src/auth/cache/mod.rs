//! The on-disk cache. Each token, session and note (a small record with no secret) is one file.
//!
//! A cache hit takes no lock and replaces no file. A problem with the cache must never stop the
//! user from getting a token, so a failed read or write is logged and treated as a miss.

pub mod aws_cli;
mod cipher;
pub mod cooldown;
pub mod entry_format;
mod folder;
mod keyring;
mod locks;
mod name;
mod recipients;
mod upkeep;
mod used_folders;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::auth::identity::Digest;
use crate::error::{Cause, Error, Result};
use crate::system::secret::Secret;
use crate::system::{System, files, private};
use cipher::CacheCipher;
use entry_format::{Header, MAX_ENTRY_BYTES, StoredEntry};
use folder::Folder;
pub use keyring::KeyringUse;
pub use locks::Lock;
pub use name::EntryName;
pub use recipients::Delivery;
pub use used_folders::used_folders;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CacheOptions {
    pub mode: CacheMode,
    pub folder: Option<PathBuf>,
    pub keyring: bool,
}

impl CacheOptions {
    /// Returns the command-line arguments that make another eks-token use the same cache entries.
    pub fn to_arguments(&self) -> Vec<String> {
        let folder = self.folder.iter().flat_map(|folder| {
            ["--cache-dir".to_owned(), files::absolute(folder).display().to_string()]
        });
        folder.chain(self.keyring.then(|| "--keyring".to_owned())).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CacheMode {
    #[default]
    Normal,
    /// Credentials that earlier runs cached are not used. They are replaced once new ones have been
    /// fetched.
    Refresh,
    /// Nothing is written, because an untrusted kubeconfig may have chosen the folder.
    ReadOnly,
    Off,
}

pub struct Cache<'a> {
    system: &'a System,
    store: Store,
    is_read_only: bool,
}

/// Where entries are stored, and whether credentials are encrypted.
enum Store {
    /// Nothing is cached. The error says why.
    Disabled(Error),
    /// Credentials must be encrypted but there is no key, so only entries without credentials are
    /// cached. The error, if any, says why the keyring could not be used.
    NotesOnly(Folder, Option<Error>),
    Plain(Folder),
    /// Tokens and sessions are encrypted. Other entries hold no secret, and are not.
    Encrypted(Folder, Box<CacheCipher>),
}

pub struct Entry<T> {
    pub value: T,
    /// The seconds since the entry was written.
    pub age: i64,
    /// Whether the value was obtained after this process started. If so, it is as fresh as anything
    /// that we could fetch.
    pub is_new: bool,
}

impl<T> Entry<T> {
    pub fn new(value: T) -> Self {
        Self { value, age: 0, is_new: true }
    }
}

impl<'a> Cache<'a> {
    /// Opens the cache for work with credentials. They are encrypted with the keyring's key if
    /// `options` ask for the keyring, and with `job_secret` (a CI job's or a pod's secret) if there
    /// is one. Reading them back needs the same secrets.
    pub fn open(
        system: &'a System,
        options: &CacheOptions,
        keyring: KeyringUse,
        job_secret: Option<&Secret>,
    ) -> Self {
        let mut cache = Self::open_unencrypted(system, options);
        let encrypted_store = |folder, key| match CacheCipher::new(key, job_secret) {
            Some(cipher) => Store::Encrypted(folder, cipher.into()),
            None => Store::NotesOnly(folder, None),
        };
        cache.store = match cache.store {
            Store::Plain(folder) if options.keyring => {
                let keyring = if cache.is_read_only { KeyringUse::ReadOnly } else { keyring };
                match keyring::key(system, &folder, keyring) {
                    Ok(Some(key)) => encrypted_store(folder, Some(key)),
                    no_key => Store::NotesOnly(folder, no_key.err()),
                }
            }
            Store::Plain(folder) if job_secret.is_some() => encrypted_store(folder, None),
            store => store,
        };
        if let Some(error) = cache.unavailable_reason().filter(|_| options.mode != CacheMode::Off) {
            system
                .log
                .warn_if_terminal(format_args!("nothing will be cached: {}", error.message()));
        }
        cache
    }

    /// Opens the cache without an encryption key, and so without touching the keyring. Use this
    /// only for work that neither reads nor stores credentials.
    pub fn open_unencrypted(system: &'a System, options: &CacheOptions) -> Self {
        let folder = match options.mode {
            CacheMode::Off => Err(Error::usage("--no-cache is given").remedy("Remove it.")),
            CacheMode::Normal | CacheMode::Refresh | CacheMode::ReadOnly => {
                Folder::find(options.folder.as_deref(), &system.env)
            }
        };
        let store = folder.map_or_else(Store::Disabled, Store::Plain);
        Self { system, store, is_read_only: options.mode == CacheMode::ReadOnly }
    }

    /// Returns the entry `name`. If it is missing, expired, damaged or cannot be decrypted, logs
    /// the reason and returns `None`.
    pub fn get<T: DeserializeOwned>(&self, name: EntryName) -> Option<Entry<T>> {
        let clock = &self.system.clock;
        let entry = self.read(name, |file_name, stored| {
            let decrypted;
            let body = match (self.folder_and_cipher(name)?.1, stored.header.sealed) {
                (Some(cipher), true) => {
                    decrypted = cipher
                        .open(file_name, stored)
                        .ok_or_else(|| miss("it is encrypted with another key"))?;
                    &decrypted
                }
                (None, true) => return Err(miss("it is encrypted, and --keyring is not given")),
                // Credentials are meant to be encrypted, so do not leave this plaintext copy on
                // disk. They can be fetched again.
                (Some(_), false) => {
                    self.remove(name);
                    return Err(miss("it is not encrypted"));
                }
                (_, false) => stored.body,
            };
            let written = stored.header.written_micros;
            Ok(Entry {
                // serde's error message is discarded, because it could quote a secret.
                value: serde_json::from_slice(body)
                    .map_err(|_| miss("its contents are not what we store"))?,
                age: clock.now_micros().saturating_sub(written) / 1_000_000,
                is_new: written >= clock.started_micros(),
            })
        });
        let log = &self.system.log;
        entry
            .inspect_err(|reason| log.note(format_args!("no cached {}: {reason}", name.kind())))
            .ok()
    }

    /// Like [`Self::get`], but does not log a miss. Use it for an entry that is usually absent, to
    /// keep the output of `--verbose` short.
    pub fn get_note<T: DeserializeOwned>(&self, name: EntryName) -> Option<Entry<T>> {
        self.header(name).and_then(|_| self.get(name))
    }

    /// Returns the header of an entry that has not expired. Headers are not encrypted, so a cache
    /// from [`Self::open_unencrypted`] can read them without the keyring.
    pub fn header(&self, name: EntryName) -> Option<Header> {
        self.read(name, |_, stored| Ok(stored.header.clone())).ok()
    }

    /// Reads an entry's file, checks its owner, mode, checksum and times, and passes it to
    /// `extract`.
    fn read<T>(
        &self,
        name: EntryName,
        extract: impl Fn(&str, &StoredEntry<'_>) -> io::Result<T>,
    ) -> io::Result<T> {
        let file_name = name.to_string();
        let bytes =
            private::read(&self.folder_and_cipher(name)?.0.path.join(&file_name), MAX_ENTRY_BYTES);
        let bytes = Zeroizing::new(bytes.map_err(|cause| {
            if cause.kind() == ErrorKind::NotFound { miss("there is none") } else { cause }
        })?);
        let stored =
            entry_format::decode(&file_name, &bytes).map_err(|fault| miss(fault.reason()))?;
        let now = self.system.clock.now_micros();
        if stored.header.written_micros > now {
            return Err(miss("it was written in the future"));
        }
        if stored.header.expires <= now / 1_000_000 {
            return Err(miss("it has expired"));
        }
        extract(&file_name, &stored)
    }

    /// Stores `value` under `name`. A failure is only logged.
    ///
    /// `expires` is in Unix seconds by the local clock. `label` is shown by `cache list` and is
    /// never encrypted, so it must not contain a secret.
    pub fn put(&self, name: EntryName, value: &impl Serialize, expires: i64, label: String) {
        self.put_with_provenance(&[], name, value, expires, label);
    }

    /// Like [`Self::put`], but also records what the entry was derived from, so that `logout` can
    /// find it.
    pub fn put_with_provenance(
        &self,
        provenance: &[Digest],
        name: EntryName,
        value: &impl Serialize,
        expires: i64,
        label: String,
    ) {
        let provenance = provenance.iter().map(Digest::to_string).collect::<Vec<_>>().join(" ");
        let header = Header { expires, label, provenance, ..Header::default() };
        if let Err(cause) = self.write(name, value, header) {
            self.system.log.note(format_args!("the {} is not cached: {cause}", name.kind()));
        }
    }

    fn write(&self, name: EntryName, value: &impl Serialize, header: Header) -> io::Result<()> {
        let (folder, cipher) = self.folder_and_cipher(name)?;
        if self.is_read_only {
            return Err(miss("the cache is only being read"));
        }
        let written_micros = self.system.clock.now_micros();
        let header = Header { written_micros, sealed: cipher.is_some(), ..header };
        let file_name = name.to_string();
        let mut body = Zeroizing::new(serde_json::to_vec(value)?);
        if let Some(cipher) = cipher {
            *body = cipher.encrypt(&file_name, &header, std::mem::take(&mut body))?;
        }
        folder.prepare()?;
        if name.holds_credentials()
            && let Err(cause) = used_folders::add(&folder.path, &self.system.env)
        {
            self.system.log.note(format_args!("cannot note the cache folder for logout: {cause}"));
        }
        // There is no fsync, because an entry that a crash damages is only a cache miss.
        let bytes = entry_format::encode(&file_name, &header, &body)?;
        files::write_atomically(&folder.path.join(file_name), &bytes)
    }

    pub fn remove(&self, name: EntryName) {
        if let Some(folder) = self.writable_folder() {
            let _ = std::fs::remove_file(folder.path.join(name.to_string()));
        }
    }

    /// Returns the cache folder, or an error that says why credentials cannot be stored there. A
    /// missing folder is created only if `may_create` is set.
    pub fn check_writable(&self, may_create: bool) -> Result<PathBuf> {
        let folder =
            self.unavailable_reason().map_or_else(|| self.folder(), |fault| Err(fault.clone()))?;
        if may_create && self.is_read_only {
            return Err(Cause::Untrusted {
                requested: format!("store credentials in {}", folder.path.display()),
            }
            .into());
        }
        folder.probe(may_create).map_err(|cause| folder.unusable(&cause))?;
        Ok(folder.path.clone())
    }

    /// Returns whether credentials that this process gets are stored for other processes to use.
    pub fn shares_credentials(&self) -> bool {
        match self.store {
            Store::Plain(_) | Store::Encrypted(..) => !self.is_read_only,
            Store::Disabled(_) | Store::NotesOnly(..) => false,
        }
    }

    /// Returns whether credentials are stored unencrypted, as the AWS CLI stores its own.
    pub fn stores_plain_credentials(&self) -> bool {
        matches!(self.store, Store::Plain(_)) && !self.is_read_only
    }

    pub fn path(&self) -> Option<&Path> {
        self.folder().ok().map(|folder| &*folder.path)
    }

    /// Returns the reason why credentials cannot be cached, if one is known.
    fn unavailable_reason(&self) -> Option<&Error> {
        match &self.store {
            Store::Disabled(reason) => Some(reason),
            Store::NotesOnly(_, reason) => reason.as_ref(),
            Store::Plain(_) | Store::Encrypted(..) => None,
        }
    }

    fn folder(&self) -> Result<&Folder> {
        match &self.store {
            Store::Disabled(reason) => Err(reason.clone()),
            Store::NotesOnly(folder, _) | Store::Plain(folder) | Store::Encrypted(folder, _) => {
                Ok(folder)
            }
        }
    }

    fn writable_folder(&self) -> Option<&Folder> {
        self.folder().ok().filter(|_| !self.is_read_only)
    }

    /// Returns the folder for the entry `name`, and the cipher if that entry must be encrypted.
    fn folder_and_cipher(&self, name: EntryName) -> io::Result<(&Folder, Option<&CacheCipher>)> {
        match (&self.store, name.holds_credentials()) {
            (Store::Disabled(_), _) | (Store::NotesOnly(..), true) => Err(miss("the cache is off")),
            (Store::Encrypted(folder, cipher), true) => Ok((folder, Some(cipher))),
            (Store::NotesOnly(folder, _) | Store::Encrypted(folder, _), false)
            | (Store::Plain(folder), _) => Ok((folder, None)),
        }
    }
}

fn miss(reason: &'static str) -> io::Error {
    io::Error::other(reason)
}
