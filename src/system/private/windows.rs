//! Windows has no mode bits: a folder gets an access list that names only this
//! user, files inherit it, and ownership is checked on the open handle.
//!
//! The standard library does not expose access lists, hence the `unsafe` calls.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    GetSecurityInfo, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION,
    EqualSid, GetTokenInformation, InitializeAcl, OBJECT_INHERIT_ACE, OWNER_SECURITY_INFORMATION,
    PROTECTED_DACL_SECURITY_INFORMATION, PSID, TOKEN_INFORMATION_CLASS, TOKEN_QUERY, TokenOwner,
    TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ALL_ACCESS, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, READ_CONTROL,
    WRITE_DAC,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::refusal;

/// Pointer-aligned room for one security identifier (68 bytes at most) and a header.
type Buffer = [usize; 32];

pub fn options() -> OpenOptions {
    OpenOptions::new()
}

pub fn no_follow(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
}

pub fn check_file(file: &File, metadata: &Metadata) -> io::Result<()> {
    if metadata.is_symlink() {
        return Err(refusal("it is a link"));
    }
    check_owner(file)
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    restrict_folder(path)
}

/// Closes a folder of ours to everybody else.
pub fn restrict_folder(path: &Path) -> io::Result<()> {
    let folder = open_folder(path, READ_CONTROL | WRITE_DAC)?;
    check_owner(&folder)?;
    let mut list = Buffer::default();
    let list: *mut ACL = list.as_mut_ptr().cast();
    let inherit = OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE;
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: `list` is aligned and as large as stated, `user` lives for the
    // closure's run, and `folder` is an open handle.
    with_own_identifier(TokenUser, |user| unsafe {
        succeeded(InitializeAcl(list, size_of::<Buffer>() as u32, ACL_REVISION))?;
        succeeded(AddAccessAllowedAceEx(list, ACL_REVISION, inherit, FILE_ALL_ACCESS, user))?;
        let handle = folder.as_raw_handle();
        no_error(SetSecurityInfo(
            handle,
            SE_FILE_OBJECT,
            what,
            null_mut(),
            null_mut(),
            list,
            null_mut(),
        ))
    })?
}

/// Fails unless the folder is ours.
pub fn check_folder(path: &Path) -> io::Result<()> {
    check_owner(&open_folder(path, READ_CONTROL)?)
}

fn open_folder(path: &Path, access: u32) -> io::Result<File> {
    OpenOptions::new().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

fn check_owner(file: &File) -> io::Result<()> {
    let (mut owner, mut descriptor) = (null_mut(), null_mut());
    // SAFETY: the handle is open. `owner` points into `descriptor`, which is
    // freed once, after the last use of either.
    let ours = unsafe {
        no_error(GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        ))?;
        // An elevated process's files belong to Administrators, its default owner.
        let is_owner =
            |class| with_own_identifier(class, |own| EqualSid(own, owner) != 0).unwrap_or(false);
        let ours = !owner.is_null() && (is_owner(TokenUser) || is_owner(TokenOwner));
        LocalFree(descriptor);
        ours
    };
    if ours { Ok(()) } else { Err(refusal("it belongs to another user")) }
}

/// `class` is `TokenUser` or `TokenOwner`, whose records both begin with the identifier's address.
fn with_own_identifier<T>(
    class: TOKEN_INFORMATION_CLASS,
    action: impl FnOnce(PSID) -> T,
) -> io::Result<T> {
    let mut record = Buffer::default();
    let (mut token, mut length) = (null_mut(), 0);
    // SAFETY: the token handle is new and closed once, and `record` is aligned and as large as stated.
    let identifier = unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let size = size_of::<Buffer>() as u32;
        succeeded(GetTokenInformation(
            token.as_raw_handle(),
            class,
            record.as_mut_ptr().cast(),
            size,
            &mut length,
        ))?;
        record.as_ptr().cast::<PSID>().read()
    };
    Ok(action(identifier))
}

fn succeeded(result: i32) -> io::Result<()> {
    if result != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn no_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}
