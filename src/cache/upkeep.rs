//! Work on the whole folder: listing, dropping, sweeping and clearing.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::entry::{self, Fault, Header, MAX_ENTRY_BYTES};
use super::{Cache, Name};
use crate::error::Result;
use crate::plan::Key;
use crate::system::files::{self, STAGED_PREFIX};
use crate::system::lock::FileLock;
use crate::system::private;

/// After this, nobody is still using a file that has no expiry we can read.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// A file of ours. One that a writer staged, and never published, has no name.
struct Found {
    name: Option<Name>,
    path: PathBuf,
}

impl Cache<'_> {
    /// Tokens and sessions, each with its header or the reason why it has none.
    pub fn list(&self) -> Result<Vec<(Name, io::Result<Header>)>> {
        let entries = self.files()?.into_iter().filter_map(|found| {
            let name = found.name.filter(|name| name.holds_credentials())?;
            Some((
                name,
                read_header(name, &found.path)
                    .and_then(|header| header.map_err(|fault| io::Error::other(fault.reason()))),
            ))
        });
        Ok(entries.collect())
    }

    /// Drops sessions, and the tokens that were signed with them. Returns how many entries went.
    pub fn forget(&self, sessions: &[Key]) -> usize {
        self.system.log.note(format_args!("dropping the cached session and its tokens"));
        let is_theirs = |found: &Found| {
            found.name.and_then(Name::session).is_some_and(|key| sessions.contains(&key))
        };
        self.files()
            .unwrap_or_default()
            .into_iter()
            .filter(is_theirs)
            .filter(|found| found.remove().is_ok())
            .count()
    }

    pub fn sweep(&self) {
        if !self.may_write() {
            return;
        }
        let now = self.system.clock.now();
        for found in self.files().unwrap_or_default() {
            let entry = found.name.filter(|name| !matches!(name, Name::Lock(_)));
            let is_dead = match entry.map(|name| read_header(name, &found.path)) {
                Some(Ok(Ok(header))) => header.expires <= now,
                Some(Ok(Err(Fault::Damaged))) => true,
                _ => found.is_abandoned(),
            };
            if is_dead {
                let _ = found.remove();
            }
        }
    }

    /// Returns how many tokens and sessions there were.
    pub fn clear(&self) -> Result<usize> {
        let folder = self.folder.as_ref().map_err(Clone::clone)?;
        let files = self.files()?;
        // Remove all that can be removed before reporting one that cannot.
        let outcomes: Vec<_> = files.iter().map(Found::remove).collect();
        outcomes
            .into_iter()
            .collect::<io::Result<()>>()
            .map_err(|cause| folder.unusable(&cause))?;
        Ok(files.iter().filter(|found| found.name.is_some_and(Name::holds_credentials)).count())
    }

    fn files(&self) -> Result<Vec<Found>> {
        let folder = self.folder.as_ref().map_err(Clone::clone)?;
        let listing = match fs::read_dir(&folder.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing.map_err(|cause| folder.unusable(&cause))?,
        };
        let ours = listing
            .flatten()
            .filter(|file| file.file_type().is_ok_and(|kind| !kind.is_dir()))
            .filter_map(|file| {
                let file_name = file.file_name().into_string().ok()?;
                let name = Name::parse(&file_name);
                (name.is_some() || file_name.starts_with(STAGED_PREFIX))
                    .then(|| Found { name, path: file.path() })
            });
        Ok(ours.collect())
    }
}

impl Found {
    fn is_abandoned(&self) -> bool {
        let modified = self.path.symlink_metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    }

    /// A lock that is held stays, or a second caller could take its successor.
    fn remove(&self) -> io::Result<()> {
        let lock = matches!(self.name, Some(Name::Lock(_)))
            .then(|| FileLock::acquire(&self.path, Duration::ZERO));
        if matches!(&lock, Some(Err(cause)) if cause.kind() == ErrorKind::WouldBlock) {
            return Ok(());
        }
        files::remove_if_present(&self.path)
    }
}

fn read_header(name: Name, path: &Path) -> io::Result<std::result::Result<Header, Fault>> {
    let bytes = private::read(path, MAX_ENTRY_BYTES)?;
    Ok(entry::decode(&name.to_string(), &bytes).map(|stored| stored.header))
}
