//! Replaces a file atomically and durably, preserving its owner and permissions.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::system::files::{self, folder_of};

/// Follows symlinks to the file that `path` refers to, even if that file does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    // Linux follows at most 40 symlinks. If they form a loop, opening the file fails later.
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(target);
    }
    path
}

/// Removes the temporary files left by an edit of `target` that was killed, because they contain
/// all its secrets. The caller must hold the lock of the file that is being edited.
pub fn remove_abandoned_temporary_files(target: &Path) {
    for copy in files::temporary_files_for(target) {
        let _ = fs::remove_file(copy);
    }
}

/// Returns a path in the same folder, with `prefix` and `suffix` added to the file name.
pub fn beside(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    let mut name = OsString::from(prefix);
    name.push(path.file_name().unwrap_or_default());
    name.push(suffix);
    path.with_file_name(name)
}

/// A temporary file that holds the new contents of `target` until [`Self::publish`] renames it into
/// place.
pub struct TemporaryFile {
    file: NamedTempFile,
    target: PathBuf,
}

impl TemporaryFile {
    /// Writes `bytes` to a temporary file that only its owner may read.
    pub fn private(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        remove_abandoned_temporary_files(target);
        Ok(Self { file: files::write_temporary_for(target, bytes)?, target: target.to_owned() })
    }

    /// Writes `bytes` to a temporary file with the owner and permissions of `target`. If `target`
    /// does not exist, the file is private.
    pub fn inheriting(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        // Open the target for writing to check its permissions. A rename alone would replace a file
        // that was made read-only on purpose.
        let old = match OpenOptions::new().read(true).write(true).open(target) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return Self::private(target, bytes);
            }
            old => old?,
        };
        let metadata = old.metadata()?;
        let temporary = Self::private(target, bytes)?;
        #[cfg(unix)]
        unix::inherit(temporary.file.as_file(), &old, &metadata)?;
        temporary.file.as_file().set_permissions(metadata.permissions())?;
        Ok(temporary)
    }

    pub fn publish(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        files::replace(self.file, &self.target)?;
        // A failure is ignored, because not every system can sync a folder and the file is complete
        // either way.
        let _ = fs::File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};

    pub fn inherit(new: &File, old: &File, metadata: &Metadata) -> io::Result<()> {
        if metadata.nlink() > 1 {
            return Err(io::Error::other(
                "it has other hard links, which would keep the old contents",
            ));
        }
        let ours = new.metadata()?;
        if (ours.uid(), ours.gid()) != (metadata.uid(), metadata.gid()) {
            fchown(new, Some(metadata.uid()), Some(metadata.gid())).map_err(|cause| {
                io::Error::other(format!("its owner and group cannot be kept: {cause}"))
            })?;
        }
        copy_extended_attributes(new, old);
        Ok(())
    }

    /// Copies the extended attributes, which hold access control lists and SELinux labels. Failures
    /// are ignored, because some attributes cannot be set and some file systems have none.
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    fn copy_extended_attributes(new: &File, old: &File) {
        use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

        let (mut names, mut value) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        let listed = flistxattr(old, &mut names[..]).unwrap_or(0);
        for name in names[..listed].split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            if let Ok(length) = fgetxattr(old, name, &mut value[..]) {
                let _ = fsetxattr(new, name, &value[..length], XattrFlags::empty());
            }
        }
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn copy_extended_attributes(_new: &File, _old: &File) {}
}
