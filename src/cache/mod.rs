//! Tokens and sessions on disk, one file each.
//!
//! A hit takes no lock and writes nothing. No fault here may cost a token:
//! whatever goes wrong is logged, and is a miss.

pub mod entry;
mod folder;
mod keyring;
mod locks;
mod name;
mod upkeep;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::plan::Key;
use crate::system::{System, files, private};
use entry::{Header, MAX_ENTRY_BYTES};
use folder::Folder;
use keyring::Seal;
pub use locks::{Lock, Patience};
pub use name::Name;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    pub folder: Option<PathBuf>,
    pub keyring: bool,
}

impl Options {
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
pub enum Mode {
    #[default]
    Normal,
    /// Credentials from before this run are not used.
    Refresh,
    /// Entries can be read and dropped, but none is written.
    ReadOnly,
    Off,
}

pub struct Cache<'a> {
    system: &'a System,
    mode: Mode,
    /// The error is the reason why we go uncached.
    folder: std::result::Result<Folder, Error>,
    seal: Option<Seal>,
    held_locks: RefCell<Vec<Key>>,
}

pub struct Entry<T> {
    pub value: T,
    pub age: i64,
    /// Written since this process began, so as fresh as anything that we could fetch.
    pub is_new: bool,
}

impl<'a> Cache<'a> {
    /// Opens the keyring too, if `options` ask for it. `attended` says that a person can answer its dialog.
    pub fn open(system: &'a System, options: &Options, attended: bool) -> Self {
        let mut cache = Self::open_unsealed(system, options);
        if let (true, Ok(folder)) = (options.keyring, &cache.folder) {
            match Seal::from_keyring(system, folder, attended, options.mode != Mode::ReadOnly) {
                Ok(seal) => cache.seal = seal,
                Err(error) => cache.folder = Err(error),
            }
            if cache.seal.is_none() && cache.folder.is_ok() {
                // The keyring works, but holds no key yet, and we may not make one.
                cache.mode = Mode::Off;
            }
        }
        if let (Err(error), true) = (&cache.folder, options.mode != Mode::Off) {
            system.log.warn_if_watched(format_args!("going uncached: {}", error.message));
        }
        cache
    }

    /// For work that involves no credentials, and so needs no keyring.
    pub fn open_unsealed(system: &'a System, options: &Options) -> Self {
        let folder = match options.mode {
            Mode::Off => Err(Error::usage("--no-cache is given").remedy("Remove it.")),
            _ => Folder::find(options.folder.as_deref(), &system.env),
        };
        Self { system, mode: options.mode, folder, seal: None, held_locks: RefCell::default() }
    }

    pub fn get<T: DeserializeOwned>(&self, name: Name) -> Option<Entry<T>> {
        let log = &self.system.log;
        self.read(name)
            .inspect_err(|reason| log.note(format_args!("no cached {}: {reason}", name.kind())))
            .ok()
    }

    fn read<T: DeserializeOwned>(&self, name: Name) -> io::Result<Entry<T>> {
        let miss = |reason: &'static str| io::Error::other(reason);
        let folder = self
            .folder
            .as_ref()
            .ok()
            .filter(|_| self.mode != Mode::Off)
            .ok_or_else(|| miss("the cache is off"))?;
        let file_name = name.to_string();
        let path = folder.path.join(&file_name);
        let bytes = private::read(&path, MAX_ENTRY_BYTES).map_err(|cause| {
            if cause.kind() == ErrorKind::NotFound { miss("there is none") } else { cause }
        })?;
        let stored = entry::decode(&file_name, &bytes).map_err(|fault| miss(fault.reason()))?;

        let clock = &self.system.clock;
        let (written, now) = (stored.header.written_micros, clock.now_micros());
        let is_new = written >= clock.started_micros();
        if written > now {
            return Err(miss("it was written in the future"));
        }
        if stored.header.expires <= now / 1_000_000 {
            return Err(miss("it has expired"));
        }
        if self.mode == Mode::Refresh && name.holds_credentials() && !is_new {
            return Err(miss("--refresh is given"));
        }
        let value = match (self.seal_for(name), stored.header.sealed) {
            (None, false) => serde_json::from_slice(stored.body),
            (Some(seal), true) => serde_json::from_slice(
                &seal.open(&file_name, &stored).ok_or_else(|| miss("another key sealed it"))?,
            ),
            (None, true) => return Err(miss("it is sealed, and --keyring is not given")),
            (Some(_), false) => {
                if self.mode != Mode::ReadOnly {
                    let _ = std::fs::remove_file(&path);
                }
                return Err(miss("it is not sealed"));
            }
        };
        // serde's own message could quote a secret.
        let value = value.map_err(|_| miss("its contents are not what we store"))?;
        Ok(Entry { value, age: now.saturating_sub(written) / 1_000_000, is_new })
    }

    /// `expires` is local time. `label` is what `cache list` shows, and is never sealed.
    pub fn put(&self, name: Name, value: &impl Serialize, expires: i64, label: String) {
        let (Ok(folder), true) = (&self.folder, self.may_write()) else { return };
        let seal = self.seal_for(name);
        let header = Header {
            written_micros: self.system.clock.now_micros(),
            expires,
            sealed: seal.is_some(),
            label,
        };
        let write = || {
            let file_name = name.to_string();
            let mut body = serde_json::to_vec(value)?;
            if let Some(seal) = seal {
                body = seal.close(&file_name, &header, body)?;
            }
            folder.prepare()?;
            // No fsync: an entry that a crash damages is only a miss.
            files::stage(&folder.path, &entry::encode(&file_name, &header, &body)?)?
                .persist(folder.path.join(file_name))?;
            io::Result::Ok(())
        };
        if let Err(cause) = write() {
            self.system.log.note(format_args!(
                "the {} is not cached in {}: {cause}",
                name.kind(),
                folder.path.display()
            ));
        }
    }

    pub fn remove(&self, name: Name) {
        if let Ok(folder) = &self.folder {
            let _ = std::fs::remove_file(folder.path.join(name.to_string()));
        }
    }

    /// The cache's folder, or why nothing could be stored there.
    pub fn check_writable(&self) -> Result<PathBuf> {
        let folder = self.folder.as_ref().map_err(Clone::clone)?;
        folder.probe(self.may_write()).map_err(|cause| folder.unusable(&cause))?;
        Ok(folder.path.clone())
    }

    fn may_write(&self) -> bool {
        matches!(self.mode, Mode::Normal | Mode::Refresh)
    }

    fn seal_for(&self, name: Name) -> Option<&Seal> {
        self.seal.as_ref().filter(|_| name.holds_credentials())
    }
}
