//! Reads a file's owner and access control list (ACL), and sets a folder's ACL.
#![allow(unsafe_code, reason = "the standard library does not expose access lists")]

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_READ, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    GetSecurityInfo, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_HEADER, ACL, ACL_REVISION, AddAccessAllowedAceEx,
    CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION, EqualSid, GetAce, GetLengthSid,
    GetTokenInformation, InitializeAcl, IsWellKnownSid, OBJECT_INHERIT_ACE,
    OWNER_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION, PSID, TOKEN_INFORMATION_CLASS,
    TOKEN_QUERY, TokenOwner, TokenUser, WinBuiltinAdministratorsSid, WinCreatorOwnerRightsSid,
    WinCreatorOwnerSid, WinLocalSystemSid,
};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ALL_ACCESS, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_READ_DATA, FILE_WRITE_DATA,
    WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// A pointer-aligned buffer that is large enough for one security identifier (SID, 68 bytes at
/// most) and a header.
type Buffer = [usize; 32];

const READING: u32 = FILE_READ_DATA | GENERIC_READ | GENERIC_ALL;
const WRITING: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;
/// The types of ACL entry that grant access: `ACCESS_ALLOWED_ACE_TYPE` and its conditional form.
/// Both begin with the same fields.
const GRANTING_ENTRIES: [u8; 2] = [0, 9];

/// Who owns a file, and what others may do with it. "Others" means everyone except the current
/// user, Administrators and SYSTEM. Those two are trusted because they can take over any file
/// whatever its ACL says, and because files created by an elevated process belong to
/// Administrators.
pub struct Rights {
    pub is_ours: bool,
    pub others_write: bool,
    /// Whether files created in this folder inherit an ACL entry that lets others read them.
    others_read_new_files: bool,
}

impl Rights {
    pub fn of(file: &File) -> io::Result<Self> {
        let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), null_mut());
        // SAFETY: the handle is open. `owner` and `list` point into `descriptor`, which is freed
        // once, after their last use.
        unsafe {
            no_error(GetSecurityInfo(
                file.as_raw_handle(),
                SE_FILE_OBJECT,
                OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                &mut owner,
                null_mut(),
                &mut list,
                null_mut(),
                &mut descriptor,
            ))?;
            let access = Self::from_owner_and_acl(owner, list);
            LocalFree(descriptor);
            access
        }
    }

    pub fn is_open_to_others(&self) -> bool {
        self.others_write || self.others_read_new_files
    }

    /// # Safety
    /// Each argument is null, or points into a live security descriptor.
    unsafe fn from_owner_and_acl(owner: PSID, list: *const ACL) -> io::Result<Self> {
        // SAFETY: the caller guarantees that both pointers are null or valid. `GetAce` returns a
        // complete entry inside `list`, and the entry's type is checked before the fields after its
        // header are read.
        unsafe {
            // A file that has no ACL at all is accessible to everyone.
            let mut access = Self {
                is_ours: !owner.is_null() && is_trusted(owner),
                others_write: list.is_null(),
                others_read_new_files: false,
            };
            for index in 0..list.as_ref().map_or(0, |list| list.AceCount) {
                let mut entry = null_mut();
                succeeded(GetAce(list, index.into(), &mut entry))?;
                let header = entry.cast::<ACE_HEADER>().read();
                let grant = entry.cast::<ACCESS_ALLOWED_ACE>();
                if GRANTING_ENTRIES.contains(&header.AceType)
                    && !is_trusted((&raw mut (*grant).SidStart).cast())
                {
                    let is_inherited = u32::from(header.AceFlags) & OBJECT_INHERIT_ACE != 0;
                    access.others_write |= (*grant).Mask & WRITING != 0;
                    access.others_read_new_files |= is_inherited && (*grant).Mask & READING != 0;
                }
            }
            Ok(access)
        }
    }
}

/// Whether a SID is the current user, Administrators, SYSTEM, or a placeholder for a file's owner.
///
/// # Safety
/// `identifier` must point to a valid SID.
unsafe fn is_trusted(identifier: PSID) -> bool {
    // The two "creator owner" SIDs stand for the file's owner, who is checked separately.
    let well_known = [
        WinBuiltinAdministratorsSid,
        WinLocalSystemSid,
        WinCreatorOwnerSid,
        WinCreatorOwnerRightsSid,
    ];
    // SAFETY: the caller guarantees that `identifier` is valid, and `own` is valid while the
    // closure runs.
    unsafe {
        let is_own = |class| with_process_sid(class, |own| EqualSid(own, identifier) != 0);
        well_known.into_iter().any(|kind| IsWellKnownSid(identifier, kind) != 0)
            || [TokenUser, TokenOwner].into_iter().any(|class| is_own(class).unwrap_or(false))
    }
}

/// The current user's SID, in hexadecimal.
pub fn user_id() -> io::Result<String> {
    // SAFETY: `user` is valid while the closure runs, and `GetLengthSid` returns its length.
    with_process_sid(TokenUser, |user| unsafe {
        hex::encode(std::slice::from_raw_parts(user.cast::<u8>(), GetLengthSid(user) as usize))
    })
}

/// Sets an ACL that grants access only to the current user. The folder's present and future
/// contents inherit it.
pub fn restrict_to_current_user(folder: &File) -> io::Result<()> {
    let mut list = Buffer::default();
    let list: *mut ACL = list.as_mut_ptr().cast();
    let inherit = OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE;
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: `list` is aligned and has the size that is passed, `user` is valid while the closure
    // runs, and `folder` is an open handle.
    with_process_sid(TokenUser, |user| unsafe {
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

/// Calls `action` with a SID from this process's access token. `class` must be `TokenUser` or
/// `TokenOwner`, whose structures both begin with a pointer to the SID.
fn with_process_sid<T>(
    class: TOKEN_INFORMATION_CLASS,
    action: impl FnOnce(PSID) -> T,
) -> io::Result<T> {
    let mut record = Buffer::default();
    let (mut token, mut length) = (null_mut(), 0);
    // SAFETY: the token handle is newly opened and is closed once. `record` is aligned and has the
    // size that is passed.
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

/// Converts the result of a Windows function that returns zero on failure.
fn succeeded(result: i32) -> io::Result<()> {
    if result != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Converts the result of a Windows function that returns an error code, or zero on success.
fn no_error(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}
