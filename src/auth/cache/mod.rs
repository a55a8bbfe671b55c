//! Tokens and sessions on disk, one file each.
//!
//! A hit takes no lock and replaces no file. No fault here may cost a token:
//! whatever goes wrong is logged, and is a miss.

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

use serde::Serialize;
use serde::de::DeserializeOwned;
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

#[derive(Clone, Debug, Default)]
pub struct CacheOptions {
    pub mode: CacheMode,
    pub folder: Option<PathBuf>,
    pub keyring: bool,
}

impl CacheOptions {
    /// The arguments with which another process finds the same entries.
    pub fn to_arguments(&self) -> Vec<String> {
        let folder = self.folder.iter().flat_map(|folder| {
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
            ["--cache-dir".to_owned(), folder.display().to_string()]
        });
        folder.chain(self.keyring.then(|| "--keyring".to_owned())).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CacheMode {
    #[default]
    Normal,
    /// Credentials from before this run are not used, and are replaced once we have new ones.
    Refresh,
    /// Nothing is written, because the folder may be a stranger's choice.
    ReadOnly,
    Off,
}

pub struct Cache<'a> {
    system: &'a System,
    store: Store,
    is_read_only: bool,
}

/// Where entries go.
enum Store {
    /// The error is the reason.
    Nowhere(Error),
    /// Credentials are to be sealed, and the keyring gave no key, for this reason.
    NotesOnly(Folder, Option<Error>),
    Plain(Folder),
    Sealed(Folder, Box<CacheCipher>),
}

pub struct Entry<T> {
    pub value: T,
    pub age: i64,
    /// Written since this process began, so as fresh as anything that we could fetch.
    pub is_new: bool,
}

impl<T> Entry<T> {
    pub fn new(value: T) -> Self {
        Self { value, age: 0, is_new: true }
    }
}

impl<'a> Cache<'a> {
    /// Opens the keyring too, if `options` ask for it. With a `job_secret`, no credentials that are
    /// stored can be read without it.
    pub fn open(
        system: &'a System,
        options: &CacheOptions,
        keyring: KeyringUse,
        job_secret: Option<&Secret>,
    ) -> Self {
        let mut cache = Self::open_unsealed(system, options);
        let sealed = |folder, key| match CacheCipher::new(key, job_secret) {
            Some(cipher) => Store::Sealed(folder, cipher.into()),
            None => Store::NotesOnly(folder, None),
        };
        cache.store = match cache.store {
            Store::Plain(folder) if options.keyring => {
                let keyring = if cache.is_read_only { KeyringUse::ReadOnly } else { keyring };
                match keyring::key(system, &folder, keyring) {
                    Ok(Some(key)) => sealed(folder, Some(key)),
                    no_key => Store::NotesOnly(folder, no_key.err()),
                }
            }
            Store::Plain(folder) if job_secret.is_some() => sealed(folder, None),
            store => store,
        };
        if let Some(error) = cache.fault().filter(|_| options.mode != CacheMode::Off) {
            system.log.warn_if_watched(format_args!("nothing will be cached: {}", error.message()));
        }
        cache
    }

    /// For work that involves no credentials, and so needs no keyring.
    pub fn open_unsealed(system: &'a System, options: &CacheOptions) -> Self {
        let folder = match options.mode {
            CacheMode::Off => Err(Error::usage("--no-cache is given").remedy("Remove it.")),
            CacheMode::Normal | CacheMode::Refresh | CacheMode::ReadOnly => {
                Folder::find(options.folder.as_deref(), &system.env)
            }
        };
        let store = folder.map_or_else(Store::Nowhere, Store::Plain);
        Self { system, store, is_read_only: options.mode == CacheMode::ReadOnly }
    }

    pub fn get<T: DeserializeOwned>(&self, name: EntryName) -> Option<Entry<T>> {
        let clock = &self.system.clock;
        let entry = self.read(name, |file_name, stored| {
            let opened;
            let body = match (self.place(name)?.1, stored.header.sealed) {
                (Some(cipher), true) => {
                    opened = cipher
                        .open(file_name, stored)
                        .ok_or_else(|| miss("it is encrypted with another key"))?;
                    &opened
                }
                (None, true) => return Err(miss("it is encrypted, and --keyring is not given")),
                // It can be fetched again, and must not go on lying there in the clear.
                (Some(_), false) => {
                    self.remove(name);
                    return Err(miss("it is not encrypted"));
                }
                (_, false) => stored.body,
            };
            let written = stored.header.written_micros;
            Ok(Entry {
                // serde's own message could quote a secret.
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

    /// The same for an entry that is usually absent, so that `--verbose` does not report a miss.
    pub fn get_note<T: DeserializeOwned>(&self, name: EntryName) -> Option<Entry<T>> {
        self.header(name).and_then(|_| self.get(name))
    }

    /// The header of an entry that has not expired. It can be read without the keyring.
    pub fn header(&self, name: EntryName) -> Option<Header> {
        self.read(name, |_, stored| Ok(stored.header.clone())).ok()
    }

    fn read<T>(
        &self,
        name: EntryName,
        take: impl Fn(&str, &StoredEntry<'_>) -> io::Result<T>,
    ) -> io::Result<T> {
        let file_name = name.to_string();
        let bytes = private::read(&self.place(name)?.0.path.join(&file_name), MAX_ENTRY_BYTES);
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
        take(&file_name, &stored)
    }

    /// `expires` is local time. `label` is what `cache list` shows, and is never sealed.
    pub fn put(&self, name: EntryName, value: &impl Serialize, expires: i64, label: String) {
        self.put_from(&[], name, value, expires, label);
    }

    /// The same for an entry that `logout` is to find by its `provenance`.
    pub fn put_from(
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
        let (folder, cipher) = self.place(name)?;
        if self.is_read_only {
            return Err(miss("the cache is only being read"));
        }
        let written_micros = self.system.clock.now_micros();
        let header = Header { written_micros, sealed: cipher.is_some(), ..header };
        let file_name = name.to_string();
        let mut body = Zeroizing::new(serde_json::to_vec(value)?);
        if let Some(cipher) = cipher {
            *body = cipher.close(&file_name, &header, std::mem::take(&mut body))?;
        }
        folder.prepare()?;
        if name.holds_credentials()
            && let Err(cause) = used_folders::add(&folder.path, &self.system.env)
        {
            self.system.log.note(format_args!("cannot note the cache folder for logout: {cause}"));
        }
        // No fsync: an entry that a crash damages is only a miss.
        let staged =
            files::stage(&folder.path, &entry_format::encode(&file_name, &header, &body)?)?;
        files::replace(staged, &folder.path.join(file_name))
    }

    pub fn remove(&self, name: EntryName) {
        if let Some(folder) = self.writable_folder() {
            let _ = std::fs::remove_file(folder.path.join(name.to_string()));
        }
    }

    /// The cache's folder, or why no credentials could be stored there.
    pub fn check_writable(&self, may_create: bool) -> Result<PathBuf> {
        let folder = self.fault().map_or_else(|| self.folder(), |fault| Err(fault.clone()))?;
        if may_create && self.is_read_only {
            return Err(Cause::Untrusted {
                wish: format!("store credentials in {}", folder.path.display()),
            }
            .into());
        }
        folder.probe(may_create).map_err(|cause| folder.unusable(&cause))?;
        Ok(folder.path.clone())
    }

    /// Whether what one caller stores can serve the next.
    pub fn shares_credentials(&self) -> bool {
        match self.store {
            Store::Plain(_) | Store::Sealed(..) => !self.is_read_only,
            Store::Nowhere(_) | Store::NotesOnly(..) => false,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.folder().ok().map(|folder| &*folder.path)
    }

    fn fault(&self) -> Option<&Error> {
        match &self.store {
            Store::Nowhere(reason) => Some(reason),
            Store::NotesOnly(_, reason) => reason.as_ref(),
            Store::Plain(_) | Store::Sealed(..) => None,
        }
    }

    fn folder(&self) -> Result<&Folder> {
        match &self.store {
            Store::Nowhere(reason) => Err(reason.clone()),
            Store::NotesOnly(folder, _) | Store::Plain(folder) | Store::Sealed(folder, _) => {
                Ok(folder)
            }
        }
    }

    fn writable_folder(&self) -> Option<&Folder> {
        self.folder().ok().filter(|_| !self.is_read_only)
    }

    /// The folder for such an entry, and the seal that it must have.
    fn place(&self, name: EntryName) -> io::Result<(&Folder, Option<&CacheCipher>)> {
        match (&self.store, name.holds_credentials()) {
            (Store::Nowhere(_), _) | (Store::NotesOnly(..), true) => Err(miss("the cache is off")),
            (Store::Sealed(folder, cipher), true) => Ok((folder, Some(cipher))),
            (Store::NotesOnly(folder, _) | Store::Sealed(folder, _), false)
            | (Store::Plain(folder), _) => Ok((folder, None)),
        }
    }
}

fn miss(reason: &'static str) -> io::Error {
    io::Error::other(reason)
}
