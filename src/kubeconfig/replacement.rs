//! Replaces the contents of one of the user's files. The replacement requires the file's lock,
//! keeps a backup, follows symlinks, and is atomic unless the file is a mount point.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::backup;
use super::lock::Locks;
use super::publish::{TemporaryFile, follow_links};
use crate::system::Env;
use crate::system::files::overwrite;

pub struct Replacement<'a> {
    target: PathBuf,
    /// The contents that were read, or `None` if the file did not exist.
    old: Option<Cow<'a, [u8]>>,
    /// The new contents, and the temporary file that holds them. `None` if the file is to be
    /// removed.
    new: Option<(Cow<'a, [u8]>, TemporaryFile)>,
    backup: Option<PathBuf>,
}

impl<'a> Replacement<'a> {
    /// Writes the temporary file and the backup without changing the file itself, so that every
    /// foreseeable failure happens here. If `new` is `None`, the file is to be removed.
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
        // Creating the temporary file also checks that the target is writable, so it is done even
        // if the target is to be removed.
        let temporary = TemporaryFile::inheriting(&target, new.as_deref().unwrap_or_default())?;
        let backup = backup::keep_first(&target, old.as_deref().unwrap_or_default(), env)
            .map_err(|cause| io::Error::other(format!("cannot keep a backup: {cause}")))?;
        Ok(Self { target, old, new: new.map(|new| (new, temporary)), backup })
    }

    /// Replaces or removes the file. Returns the path of the backup, if one was made.
    pub fn publish(self) -> io::Result<Option<PathBuf>> {
        let Self { target, old, new, backup } = self;
        // The file may have changed despite the lock, because the AWS CLI and text editors do not
        // take it.
        if !has_contents(&target, old.as_deref())? {
            return Err(io::Error::other(
                "another program changed it meanwhile; run this command again",
            ));
        }
        let Some((new, temporary)) = new else {
            return std::fs::remove_file(&target).map(|()| backup);
        };
        match (temporary.publish(), &old) {
            (Err(cause), Some(old)) if cause.kind() == ErrorKind::ResourceBusy => {
                overwrite(&target, &new).map_err(|cause| {
                    match (overwrite(&target, old), &backup) {
                        (Err(_), Some(backup)) => io::Error::other(format!(
                            "{cause}; it may be half written, so restore it from {}",
                            backup.display()
                        )),
                        _ => cause,
                    }
                })?;
            }
            (outcome, _) => outcome?,
        }
        Ok(backup)
    }
}

/// Whether the file contains exactly `bytes`. If `bytes` is `None`, whether the file is absent.
fn has_contents(path: &Path, bytes: Option<&[u8]>) -> io::Result<bool> {
    let Some(bytes) = bytes else { return Ok(!path.try_exists()?) };
    let mut file = std::fs::File::open(path)?;
    // Compare in chunks, to avoid holding a second copy of a large file in memory.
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
