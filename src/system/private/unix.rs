use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

use super::refusal;

/// Options under which a new file is private from the start.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn no_follow(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32)
}

pub fn check_file(_: &File, metadata: &Metadata) -> io::Result<()> {
    check(metadata, 0o077, "other users have access to it")
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Closes a folder of ours to everybody else.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    check(&metadata, 0, "")?;
    if metadata.mode() & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, Permissions::from_mode(metadata.mode() & 0o700))
}

/// Fails unless only we can add to or remove from the folder.
pub fn check_folder(path: &Path) -> io::Result<()> {
    check(&fs::metadata(path)?, 0o022, "other users can write to it")
}

fn check(metadata: &Metadata, forbidden_bits: u32, otherwise: &str) -> io::Result<()> {
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(refusal("it belongs to another user"));
    }
    if metadata.mode() & forbidden_bits != 0 {
        return Err(refusal(otherwise));
    }
    Ok(())
}
