//! Reads and sets a file's owner and access list.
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

/// Pointer-aligned room for one security identifier (68 bytes at most) and a header.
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
/// `ACCESS_ALLOWED_ACE_TYPE` and its conditional form, which begin with the same fields.
const GRANTING_ENTRIES: [u8; 2] = [0, 9];

/// "Others" are all but this user, the administrators and the system. The last two can take any
/// file whatever its list says, and an elevated run's files belong to the administrators.
pub struct Rights {
    pub is_ours: bool,
    pub others_write: bool,
    /// For a folder: the files that are created in it inherit a right for others to read them.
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
            let access = Self::judge(owner, list);
            LocalFree(descriptor);
            access
        }
    }

    pub fn is_open_to_others(&self) -> bool {
        self.others_write || self.others_read_new_files
    }

    /// # Safety
    /// Each argument is null, or points into a live security descriptor.
    unsafe fn judge(owner: PSID, list: *const ACL) -> io::Result<Self> {
        // SAFETY: by the caller's promise. `GetAce` gives a whole entry inside `list`, and its type
        // is checked before the fields after its header are read.
        unsafe {
            // A file with no list at all is open to everybody.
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

/// # Safety
/// `identifier` is a valid security identifier.
unsafe fn is_trusted(identifier: PSID) -> bool {
    // The last two stand for a file's owner, which is checked by itself.
    let well_known = [
        WinBuiltinAdministratorsSid,
        WinLocalSystemSid,
        WinCreatorOwnerSid,
        WinCreatorOwnerRightsSid,
    ];
    // SAFETY: by the caller's promise, and `own` lives for the closure's run.
    unsafe {
        let is_own = |class| with_own_identifier(class, |own| EqualSid(own, identifier) != 0);
        well_known.into_iter().any(|kind| IsWellKnownSid(identifier, kind) != 0)
            || [TokenUser, TokenOwner].into_iter().any(|class| is_own(class).unwrap_or(false))
    }
}

/// This user's security identifier, in hexadecimal.
pub fn user_id() -> io::Result<String> {
    // SAFETY: `user` lives for the closure's run, and is as long as Windows says.
    with_own_identifier(TokenUser, |user| unsafe {
        hex::encode(std::slice::from_raw_parts(user.cast::<u8>(), GetLengthSid(user) as usize))
    })
}

/// Gives a folder, and all that is or will be in it, a list that names only this user.
pub fn keep_to_this_user(folder: &File) -> io::Result<()> {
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
