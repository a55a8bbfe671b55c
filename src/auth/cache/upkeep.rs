//! Operations on the whole cache folder: listing entries, removing selected ones, sweeping out
//! expired ones, and clearing the cache.

use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::entry_format::{self, Fault, Header, MAX_ENTRY_BYTES};
use super::{Cache, EntryName};
use crate::auth::identity::Digest;
use crate::error::{Error, Result};
use crate::system::clock::MINUTE;
use crate::system::files::{self, TEMPORARY_PREFIX};
use crate::system::lock::FileLock;
use crate::system::private;

/// A file with no readable expiry, such as a lock or a temporary file, is considered unused once it
/// has not been modified for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

const SWEEP_BATCH: usize = 64;
/// The seconds to wait before sweeping a large folder again, once a sweep has reached its end.
const SWEEP_PAUSE: i64 = 5 * MINUTE;
/// The seconds for which an unfinished sweep's position is remembered. Runs may be days apart.
const SWEEP_POSITION_LIFETIME: i64 = 30 * 24 * 60 * MINUTE;

/// The progress of the sweep, which is stored in the cache between runs.
#[derive(Serialize, Deserialize)]
enum Sweep {
    /// The next sweep starts at this index in the folder's listing. If other runs add or remove
    /// files, some may be skipped, and are then checked in the next pass.
    GoesOnAt(usize),
    /// The sweep has reached the end of the folder, and pauses until this record expires.
    Resting,
}

/// A file that eks-token wrote in the cache folder. `name` is `None` for a temporary file, such as
/// one left by a killed process, and for a kind of entry that only another version of eks-token
/// knows.
struct CacheFile {
    name: Option<EntryName>,
    path: PathBuf,
}

impl Cache<'_> {
    /// Returns the cached tokens and sessions, each with its header or the reason why that cannot
    /// be read.
    pub fn list(&self) -> Result<Vec<(EntryName, io::Result<Header>)>> {
        let entries = self.files()?.into_iter().filter_map(|file| {
            let name = file.name.filter(|name| name.holds_credentials())?;
            Some((
                name,
                read_header(name, &file.path)
                    .and_then(|header| header.map_err(|fault| io::Error::other(fault.reason()))),
            ))
        });
        Ok(entries.collect())
    }

    /// Removes a session and the tokens that were signed with it.
    pub fn forget(&self, session: Digest) {
        self.system.log.note(format_args!("dropping the cached session and its tokens"));
        self.remove_where(|name, _| name.session() == Some(session));
    }

    pub fn forget_all_tokens(&self) {
        self.remove_where(|name, _| matches!(name, EntryName::Token { .. }));
    }

    /// Removes the tokens that earlier runs cached for `session`. Call it after replacing that
    /// session, because those tokens were signed with the old credentials.
    pub fn forget_old_tokens(&self, session: Digest) {
        let is_old = |header: Header| header.written_micros < self.system.clock.started_micros();
        self.remove_where(|name, header| {
            matches!(name, EntryName::Token { .. })
                && name.session() == Some(session)
                && header().is_none_or(is_old)
        });
    }

    /// Removes every token and session for which `should_remove` returns true. It is called with
    /// the entry's header, or with `None` if that cannot be read.
    ///
    /// Returns how many entries were removed, and an error if any could not be.
    pub fn remove_credentials(
        &self,
        should_remove: impl Fn(Option<&Header>) -> bool,
    ) -> (usize, Result<()>) {
        let mut files = match self.files() {
            Ok(files) => files,
            Err(error) => return (0, Err(error)),
        };
        files.retain(|file| {
            file.name.filter(|name| name.holds_credentials()).is_some_and(|name| {
                should_remove(read_header(name, &file.path).ok().and_then(|it| it.ok()).as_ref())
            })
        });
        let failures: Vec<_> = files.iter().filter_map(|file| file.remove().err()).collect();
        let outcome = failures.first().zip(self.path()).map_or(Ok(()), |(cause, folder)| {
            let (folder, left) = (folder.display(), failures.len());
            let problem = format!(
                "cannot remove {left} of the cached sessions and tokens in {folder}: {cause}"
            );
            Err(Error::config(problem).remedy("Make that folder writable, and sign out again."))
        });
        (files.len() - failures.len(), outcome)
    }

    /// Returns the headers of the unexpired sessions whose provenance ends in `key`. Those are the
    /// sessions of the source or role that `key` stands for, and not of roles assumed from it.
    pub fn sessions_of(&self, key: Digest) -> impl Iterator<Item = Header> {
        let names = self.files().unwrap_or_default().into_iter().filter_map(|file| file.name);
        let sessions = names.filter(|name| matches!(name, EntryName::Session(_)));
        let key = key.to_string();
        sessions
            .filter_map(|name| self.header(name))
            .filter(move |it| it.provenance.ends_with(&key))
    }

    fn remove_where(&self, is_unwanted: impl Fn(EntryName, &dyn Fn() -> Option<Header>) -> bool) {
        let files = self.writable_folder().and_then(|_| self.files().ok()).unwrap_or_default();
        let unwanted = files.into_iter().filter(|file| {
            file.name
                .is_some_and(|name| is_unwanted(name, &|| read_header(name, &file.path).ok()?.ok()))
        });
        unwanted.for_each(|file| drop(file.remove()));
    }

    /// Removes expired, damaged and abandoned files, checking at most [`SWEEP_BATCH`] files per
    /// call. The next call continues where this one stopped. After a full pass over a large folder,
    /// the sweep pauses for [`SWEEP_PAUSE`] seconds.
    pub fn sweep(&self) {
        if self.writable_folder().is_none() {
            return;
        }
        let note = EntryName::Note(Digest::builder("sweep").finish());
        let start = match self.get(note).map(|entry| entry.value) {
            Some(Sweep::Resting) => return,
            Some(Sweep::GoesOnAt(position)) => position,
            None => 0,
        };
        let Ok(listing) = self.listing() else { return };
        let batch: Vec<_> = listing.skip(start).take(SWEEP_BATCH).collect();
        let now = self.system.clock.now();
        let obsolete = batch.iter().filter_map(CacheFile::of).filter(|file| file.is_obsolete(now));
        let removed = obsolete.filter(|file| file.remove().is_ok()).count();

        let (progress, lifetime) = match batch.len() {
            SWEEP_BATCH => {
                (Sweep::GoesOnAt(start + SWEEP_BATCH - removed), SWEEP_POSITION_LIFETIME)
            }
            _ if start > 0 => (Sweep::Resting, SWEEP_PAUSE),
            // The whole folder fits in one batch, and sweeping it again is cheaper than recording
            // the progress.
            _ => return,
        };
        self.put(note, &progress, now + lifetime, "the sweep's progress".into());
    }

    /// Removes all of eks-token's files from the cache folder, except locks that are held. Returns
    /// how many tokens and sessions were removed.
    pub fn clear(&self) -> Result<usize> {
        let folder = self.folder()?;
        let files = self.files()?;
        // Try to remove every file before reporting the first failure.
        let outcomes: Vec<_> = files.iter().map(CacheFile::remove).collect();
        outcomes
            .into_iter()
            .collect::<io::Result<()>>()
            .map_err(|cause| folder.unusable(&cause))?;
        Ok(files.iter().filter(|file| file.name.is_some_and(EntryName::holds_credentials)).count())
    }

    fn files(&self) -> Result<Vec<CacheFile>> {
        Ok(self.listing()?.filter_map(|file| CacheFile::of(&file)).collect())
    }

    /// Returns a lazy iterator over everything in the folder, including files that are not
    /// eks-token's.
    fn listing(&self) -> Result<impl Iterator<Item = DirEntry>> {
        let folder = self.folder()?;
        let listing = match fs::read_dir(&folder.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            listing => Some(listing.map_err(|cause| folder.unusable(&cause))?),
        };
        Ok(listing.into_iter().flatten().flatten())
    }
}

impl CacheFile {
    /// Returns `None` if eks-token did not write `file`.
    fn of(file: &DirEntry) -> Option<Self> {
        let file_name = file.file_name().into_string().ok()?;
        let name = EntryName::parse(&file_name);
        let has_our_checksum = || {
            // `--cache-dir` may name a folder with other files in it, and those are not read.
            file_name.split_once('-').and_then(|(_kind, key)| Digest::parse(key)).is_some()
                && private::read(&file.path(), MAX_ENTRY_BYTES)
                    .is_ok_and(|bytes| entry_format::decode(&file_name, &bytes).is_ok())
        };
        let is_ours =
            (name.is_some() || file_name.starts_with(TEMPORARY_PREFIX) || has_our_checksum())
                && file.file_type().is_ok_and(|kind| !kind.is_dir());
        is_ours.then(|| Self { name, path: file.path() })
    }

    fn is_obsolete(&self, now: i64) -> bool {
        let entry =
            self.name.filter(|name| !matches!(name, EntryName::Lock(_) | EntryName::Recipients));
        match entry.map(|name| read_header(name, &self.path)) {
            Some(Ok(Ok(header))) => header.expires <= now,
            Some(Ok(Err(Fault::Damaged))) => true,
            _ => self.is_abandoned(),
        }
    }

    fn is_abandoned(&self) -> bool {
        let modified = self.path.symlink_metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    }

    /// Removes the file, unless it is a lock that is held. Removing that would let a second process
    /// create and lock a new file of the same name.
    fn remove(&self) -> io::Result<()> {
        let lock = matches!(self.name, Some(EntryName::Lock(_)))
            .then(|| FileLock::acquire(&self.path, Duration::ZERO));
        if matches!(&lock, Some(Err(cause)) if cause.kind() == ErrorKind::WouldBlock) {
            return Ok(());
        }
        files::remove_if_present(&self.path)
    }
}

fn read_header(name: EntryName, path: &Path) -> io::Result<std::result::Result<Header, Fault>> {
    let bytes = private::read(path, MAX_ENTRY_BYTES)?;
    Ok(entry_format::decode(&name.to_string(), &bytes).map(|stored| stored.header))
}
