//! Private files on Unix, where a file's owner and mode decide who can access it.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

use super::verdict::{Sharing, refusal};
use crate::system::owner;

const ANY_ACCESS_BY_OTHERS: u32 = 0o077;
const WRITING_BY_OTHERS: u32 = 0o022;
/// The mode that the kubelet sets on a private folder when a pod specifies `fsGroup`.
const MODE_AFTER_FS_GROUP: u32 = 0o2770;

/// Returns options that create a file as private, so that it is never accessible to others.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn no_follow(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32)
}

pub fn check_file(_: &File, metadata: &Metadata) -> io::Result<()> {
    check_owner_and_mode(metadata, ANY_ACCESS_BY_OTHERS, "other users have access to it")
}

/// Checks that a lock file is ours, and makes it private again if its mode has been loosened. The
/// repair is needed because, unlike a cache entry, a lock file is never replaced by a new file.
pub fn secure_lock_file(file: &File, path: &Path) -> io::Result<()> {
    let metadata = file.metadata()?;
    check_owner(&metadata)?;
    // A file with contents or with several links is not a lock file that we created. It may be a
    // hard link to an important file, so it is checked but never changed.
    if metadata.len() > 0 || metadata.nlink() > 1 {
        return check_file(file, &metadata);
    }
    owner::give_to_home_owner(file, path);
    tightened_mode(&metadata).map_or(Ok(()), |mode| file.set_permissions(mode))
}

/// Creates a private folder, and any missing parent folders.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let is_missing = |folder: &&Path| *folder != Path::new("") && !folder.is_dir();
    let missing: Vec<_> = path.ancestors().take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        match DirBuilder::new().mode(0o700).create(folder) {
            Ok(()) => {
                owner::give_to_home_owner(&no_follow(options().read(true)).open(folder)?, folder)
            }
            Err(_) if folder.is_dir() => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

/// Removes other users' access to a folder. Fails if the folder is not ours.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    check_owner(&metadata)?;
    tightened_mode(&metadata).map_or(Ok(()), |mode| fs::set_permissions(path, mode))
}

/// Fails unless the folder is ours and no other user can add or remove files in it.
pub fn check_folder(path: &Path) -> io::Result<()> {
    check_owner_and_mode(&fs::metadata(path)?, WRITING_BY_OTHERS, "other users can write to it")
}

pub fn sharing(path: &Path) -> Sharing {
    match fs::metadata(path) {
        Ok(folder) if !folder.is_dir() || folder.mode() & WRITING_BY_OTHERS == 0 => Sharing::None,
        Ok(folder) if owner::is_ours(&folder) => {
            Sharing::Ours { by_fs_group: folder.mode() & 0o7777 == MODE_AFTER_FS_GROUP }
        }
        Ok(folder) if folder.uid() == 0 => Sharing::Volume,
        _ => Sharing::None,
    }
}

pub fn user_id() -> io::Result<String> {
    Ok(rustix::process::geteuid().as_raw().to_string())
}

/// Returns the file's mode with group and other access removed, or `None` if it is already private.
fn tightened_mode(metadata: &Metadata) -> Option<Permissions> {
    let mode = metadata.mode();
    (mode & ANY_ACCESS_BY_OTHERS != 0).then(|| Permissions::from_mode(mode & 0o700))
}

fn check_owner_and_mode(
    metadata: &Metadata,
    forbidden_bits: u32,
    refusal_reason: &str,
) -> io::Result<()> {
    check_owner(metadata)?;
    if metadata.mode() & forbidden_bits == 0 { Ok(()) } else { Err(refusal(refusal_reason)) }
}

fn check_owner(metadata: &Metadata) -> io::Result<()> {
    if owner::is_ours(metadata) { Ok(()) } else { Err(refusal("it belongs to another user")) }
}
