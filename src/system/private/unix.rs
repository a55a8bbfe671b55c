//! On Unix, a file is private by its owner and its mode.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::OFlags;

use super::verdict::{Sharing, refusal};
use crate::system::owner;

const ANY_ACCESS_BY_OTHERS: u32 = 0o077;
const WRITING_BY_OTHERS: u32 = 0o022;
/// What the kubelet makes of a private folder when a pod sets `fsGroup`.
const MODE_AFTER_FS_GROUP: u32 = 0o2770;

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
    check(metadata, ANY_ACCESS_BY_OTHERS, "other users have access to it")
}

/// A lock file is never replaced as an entry is, so one of ours that has been opened up is repaired.
pub fn adopt_lock(file: &File, path: &Path) -> io::Result<()> {
    let metadata = file.metadata()?;
    check_owner(&metadata)?;
    // Anything else is not a lock that we made, and may be a hard link to a file that matters.
    if metadata.len() > 0 || metadata.nlink() > 1 {
        return check_file(file, &metadata);
    }
    owner::hand_over(file, path);
    closed(&metadata).map_or(Ok(()), |mode| file.set_permissions(mode))
}

/// Creates a folder, and any that are missing above it.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let is_missing = |folder: &&Path| *folder != Path::new("") && !folder.is_dir();
    let missing: Vec<_> = path.ancestors().take_while(is_missing).collect();
    for folder in missing.into_iter().rev() {
        match DirBuilder::new().mode(0o700).create(folder) {
            Ok(()) => owner::hand_over(&no_follow(options().read(true)).open(folder)?, folder),
            Err(_) if folder.is_dir() => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

/// Closes a folder of ours to everybody else.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    check_owner(&metadata)?;
    closed(&metadata).map_or(Ok(()), |mode| fs::set_permissions(path, mode))
}

/// Fails unless only we can add to or remove from the folder.
pub fn check_folder(path: &Path) -> io::Result<()> {
    check(&fs::metadata(path)?, WRITING_BY_OTHERS, "other users can write to it")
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

/// The mode without others' access, if they have any.
fn closed(metadata: &Metadata) -> Option<Permissions> {
    let mode = metadata.mode();
    (mode & ANY_ACCESS_BY_OTHERS != 0).then(|| Permissions::from_mode(mode & 0o700))
}

fn check(metadata: &Metadata, forbidden_bits: u32, otherwise: &str) -> io::Result<()> {
    check_owner(metadata)?;
    if metadata.mode() & forbidden_bits == 0 { Ok(()) } else { Err(refusal(otherwise)) }
}

fn check_owner(metadata: &Metadata) -> io::Result<()> {
    if owner::is_ours(metadata) { Ok(()) } else { Err(refusal("it belongs to another user")) }
}
