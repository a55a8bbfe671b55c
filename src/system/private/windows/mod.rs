//! Private files on Windows, which has no mode bits. A folder gets an access control list (ACL)
//! that names only the current user, and its files inherit that ACL. The owner and the ACL are
//! checked on the open handle.

mod access_list;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

pub use access_list::user_id;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, READ_CONTROL, WRITE_DAC,
};

use super::verdict::{Sharing, refusal};
use access_list::Rights;

pub fn options() -> OpenOptions {
    OpenOptions::new()
}

pub fn no_follow(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
}

/// Fails if the file is a link, is not ours, or can be written by other users. Read access is not
/// checked here: files inherit it from their folder, which is checked before anything is written.
pub fn check_file(file: &File, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        return Err(refusal("it is a link"));
    }
    if rights_if_ours(file)?.others_write {
        Err(refusal("other users can write to it"))
    } else {
        Ok(())
    }
}

pub fn secure_lock_file(file: &File, _: &Path) -> io::Result<()> {
    check_file(file, &file.metadata()?)
}

/// Creates a private folder, and any missing parent folders.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    restrict_folder(path)
}

/// Removes other users' access to a folder. Fails if the folder is not ours.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    // Setting a folder's ACL rewrites the ACL of every file inside, so do it only when needed.
    if !rights_if_ours(&open_folder(path, READ_CONTROL)?)?.is_open_to_others() {
        return Ok(());
    }
    access_list::restrict_to_current_user(&open_folder(path, READ_CONTROL | WRITE_DAC)?)
}

/// Fails unless the folder is ours, and no other user can change it or read files created in it.
pub fn check_folder(path: &Path) -> io::Result<()> {
    match rights_if_ours(&open_folder(path, READ_CONTROL)?)?.is_open_to_others() {
        true => Err(refusal("other users have access to it")),
        false => Ok(()),
    }
}

pub fn sharing(path: &Path) -> Sharing {
    match open_folder(path, READ_CONTROL).and_then(|folder| rights_if_ours(&folder)) {
        Ok(access) if access.is_open_to_others() => Sharing::Ours { by_fs_group: false },
        _ => Sharing::None,
    }
}

fn open_folder(path: &Path, access: u32) -> io::Result<File> {
    OpenOptions::new().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

fn rights_if_ours(file: &File) -> io::Result<Rights> {
    let access = Rights::of(file)?;
    if access.is_ours { Ok(access) } else { Err(refusal("it belongs to another user")) }
}
