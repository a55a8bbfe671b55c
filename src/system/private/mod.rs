//! Files and folders that only this user can read or replace.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fs::File;
use std::io;
use std::path::Path;

pub use platform::{check_folder, create_folder, options, restrict_folder};

/// Reads a file that is ours alone. The checks are made on the open handle,
/// so nothing can be swapped in between.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = platform::no_follow(options().read(true)).open(path)?;
    let metadata = file.metadata()?;
    platform::check_file(&file, &metadata)?;
    super::files::read_open(&file, &metadata, limit)
}

pub fn open_or_create(path: &Path) -> io::Result<File> {
    let file = platform::no_follow(options().read(true).write(true).create(true)).open(path)?;
    platform::check_file(&file, &file.metadata()?)?;
    Ok(file)
}

fn refusal(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, reason)
}
