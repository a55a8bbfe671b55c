//! Windows has no mode bits. A folder gets an access list that names only this user, files inherit
//! it, and the owner and the list are checked on the open handle.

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

/// Who may read a file is decided by its folder, and is checked there before anything is written.
pub fn check_file(file: &File, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        return Err(refusal("it is a link"));
    }
    if owned(file)?.others_write { Err(refusal("other users can write to it")) } else { Ok(()) }
}

pub fn adopt_lock(file: &File, _: &Path) -> io::Result<()> {
    check_file(file, &file.metadata()?)
}

/// Creates a folder, and any that are missing above it.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    restrict_folder(path)
}

/// Closes a folder of ours to everybody else.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    // Setting the list rewrites that of every file inside, so it is done only when needed.
    if !owned(&open_folder(path, READ_CONTROL)?)?.is_open_to_others() {
        return Ok(());
    }
    access_list::keep_to_this_user(&open_folder(path, READ_CONTROL | WRITE_DAC)?)
}

/// Fails unless only we can change the folder, and read what is put in it.
pub fn check_folder(path: &Path) -> io::Result<()> {
    match owned(&open_folder(path, READ_CONTROL)?)?.is_open_to_others() {
        true => Err(refusal("other users have access to it")),
        false => Ok(()),
    }
}

pub fn sharing(path: &Path) -> Sharing {
    match open_folder(path, READ_CONTROL).and_then(|folder| owned(&folder)) {
        Ok(access) if access.is_open_to_others() => Sharing::Ours { by_fs_group: false },
        _ => Sharing::None,
    }
}

fn open_folder(path: &Path, access: u32) -> io::Result<File> {
    OpenOptions::new().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

fn owned(file: &File) -> io::Result<Rights> {
    let access = Rights::of(file)?;
    if access.is_ours { Ok(access) } else { Err(refusal("it belongs to another user")) }
}
