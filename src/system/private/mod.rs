//! Creates and checks private files and folders, which only the current user can read or replace.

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

/// Reads a file, and fails unless it is private to the current user. The checks are made on the
/// open handle, so the file cannot be swapped between the check and the read.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = platform::no_follow(options().read(true)).open(path)?;
    let metadata = file.metadata()?;
    platform::check_file(&file, &metadata)?;
    super::files::read_open(&file, &metadata, limit)
}

/// Opens an existing file to change it in place, and fails unless it is private to the current
/// user.
pub fn open(path: &Path) -> io::Result<File> {
    let file = platform::no_follow(options().read(true).write(true)).open(path)?;
    platform::check_file(&file, &file.metadata()?)?;
    Ok(file)
}

/// Opens or creates a private lock file. Nothing is ever written to such a file.
pub fn open_or_create(path: &Path) -> io::Result<File> {
    let file = platform::no_follow(options().read(true).write(true).create(true)).open(path)?;
    platform::secure_lock_file(&file, path)?;
    Ok(file)
}

/// Opens a log file for appending. A new file is created as private, and an existing one is not
/// checked.
pub fn append(path: &Path) -> io::Result<File> {
    match options().append(true).create_new(true).open(path) {
        Ok(created) => {
            #[cfg(unix)]
            super::owner::give_to_home_owner(&created, path);
            Ok(created)
        }
        Err(_) => options().append(true).create(true).open(path),
    }
}

/// The name for the current user's subfolder inside a folder that several users share.
pub fn own_folder_name() -> io::Result<String> {
    Ok(format!("eks-token-{}", platform::user_id()?))
}
