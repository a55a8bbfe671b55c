//! Replaces a file all at once and durably, and keeps its owner and permissions.

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::system::files::{self, folder_of};

/// The file that `path` leads to, even through a link whose target does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    // The kernel follows no more links than this. If they form a loop, opening the file fails later.
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(target);
    }
    path
}

/// Removes the copies that a killed edit of `target` has left, which hold all its secrets. The caller
/// holds the lock of the file that is being edited.
pub fn remove_staged_copies(target: &Path) {
    for copy in files::staged_for(target) {
        let _ = fs::remove_file(copy);
    }
}

/// A name in the same folder, built around the file's own.
pub fn beside(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    let mut name = OsString::from(prefix);
    name.push(path.file_name().unwrap_or_default());
    name.push(suffix);
    path.with_file_name(name)
}

/// New contents, on disk and waiting to take a file's place.
pub struct Staged {
    file: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    /// For a file that only its owner may read.
    pub fn private(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        remove_staged_copies(target);
        Ok(Self { file: files::stage_for(target, bytes)?, target: target.to_owned() })
    }

    /// Takes on the owner and permissions of `target`, if it exists.
    pub fn successor(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        // A rename would get past a file that was made read-only on purpose.
        let old = match OpenOptions::new().read(true).write(true).open(target) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return Self::private(target, bytes);
            }
            old => old?,
        };
        let metadata = old.metadata()?;
        let staged = Self::private(target, bytes)?;
        #[cfg(unix)]
        unix::inherit(staged.file.as_file(), &old, &metadata)?;
        staged.file.as_file().set_permissions(metadata.permissions())?;
        Ok(staged)
    }

    pub fn publish(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        files::replace(self.file, &self.target)?;
        // Not every system can sync a folder, and the file is whole either way.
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

    /// They hold access control lists and SELinux labels. Some cannot be set, and some file systems have none.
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
