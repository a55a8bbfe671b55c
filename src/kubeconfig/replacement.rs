//! Gives a person's file new contents: under its lock, backed up, through links, and all at once.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::backup;
use super::lock::Locks;
use super::publish::{Staged, follow_links};
use crate::system::Env;
use crate::system::files::overwrite;

pub struct Replacement<'a> {
    target: PathBuf,
    /// `None` if there was no file.
    old: Option<Cow<'a, [u8]>>,
    /// The new contents, also on disk. `None` if the file is to be removed.
    new: Option<(Cow<'a, [u8]>, Staged)>,
    backup: Option<PathBuf>,
}

impl<'a> Replacement<'a> {
    /// Meets every failure that can be foreseen, and leaves the file as it is. With no `new`
    /// contents, the file is to be removed.
    pub fn prepare(
        path: &Path,
        old: Option<Cow<'a, [u8]>>,
        new: Option<Cow<'a, [u8]>>,
        locks: &Locks,
        env: &Env,
    ) -> io::Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let target = follow_links(path);
        locks.require(&target)?;
        // This also finds out whether we may change the file, which removing it must respect too.
        let staged = Staged::successor(&target, new.as_deref().unwrap_or_default())?;
        let backup = old.as_ref().map(|old| backup::keep(&target, old, env)).transpose();
        let backup =
            backup.map_err(|cause| io::Error::other(format!("cannot keep a backup: {cause}")))?;
        Ok(Self { target, old, new: new.map(|new| (new, staged)), backup })
    }

    /// Gives the path of the backup, if there was a file to back up.
    pub fn publish(self) -> io::Result<Option<PathBuf>> {
        let Self { target, old, new, backup } = self;
        // The AWS CLI and text editors take no lock.
        if !holds(&target, old.as_deref())? {
            return Err(io::Error::other(
                "another program changed it meanwhile; run this command again",
            ));
        }
        let Some((new, staged)) = new else {
            return std::fs::remove_file(&target).map(|()| backup);
        };
        match (staged.publish(), old.as_ref().zip(backup.as_ref())) {
            (Err(cause), Some((old, backup))) if cause.kind() == ErrorKind::ResourceBusy => {
                overwrite(&target, &new).map_err(|cause| match overwrite(&target, old) {
                    Ok(()) => cause,
                    Err(_) => io::Error::other(format!(
                        "{cause}; it may be half written, so restore it from {}",
                        backup.display()
                    )),
                })?;
            }
            (outcome, _) => outcome?,
        }
        Ok(backup)
    }
}

/// Whether the file holds exactly `bytes`, or is absent if there are none.
fn holds(path: &Path, bytes: Option<&[u8]>) -> io::Result<bool> {
    let Some(bytes) = bytes else { return Ok(!path.try_exists()?) };
    let mut file = std::fs::File::open(path)?;
    // Piece by piece, to spare a second copy of a large file.
    let mut buffer = vec![0; 1 << 16];
    let mut rest = bytes;
    loop {
        let length = file.read(&mut buffer)?;
        match rest.strip_prefix(&buffer[..length]) {
            Some(after) if length > 0 => rest = after,
            after => return Ok(after.is_some_and(<[u8]>::is_empty)),
        }
    }
}
