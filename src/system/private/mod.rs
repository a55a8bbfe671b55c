//! Files and folders that only this user can read or replace.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod verdict;

use std::fs::File;
use std::io;
use std::path::Path;

use platform::options;
pub use platform::{check_folder, create_folder, restrict_folder, sharing};
pub use verdict::Sharing;

/// Reads a file that is ours alone. The checks are made on the open handle,
/// so nothing can be swapped in between.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = platform::no_follow(options().read(true)).open(path)?;
    let metadata = file.metadata()?;
    platform::check_file(&file, &metadata)?;
    super::files::read_open(&file, &metadata, limit)
}

/// Opens a file that is ours alone, to change it in place.
pub fn open(path: &Path) -> io::Result<File> {
    let file = platform::no_follow(options().read(true).write(true)).open(path)?;
    platform::check_file(&file, &file.metadata()?)?;
    Ok(file)
}

/// Opens a file to lock. It is never given any contents.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    let file = platform::no_follow(options().read(true).write(true).create(true)).open(path)?;
    platform::adopt_lock(&file, path)?;
    Ok(file)
}

/// Opens a log. If it is new, it is private.
pub fn append(path: &Path) -> io::Result<File> {
    match options().append(true).create_new(true).open(path) {
        Ok(created) => {
            #[cfg(unix)]
            super::owner::hand_over(&created, path);
            Ok(created)
        }
        Err(_) => options().append(true).create(true).open(path),
    }
}

/// A name for a folder of this user's inside a shared one.
pub fn own_folder_name() -> io::Result<String> {
    Ok(format!("eks-token-{}", platform::user_id()?))
}
