//! Identifies the parent process.

use super::Env;

/// Returns the parent's process ID, or `None` if the OS does not report it.
pub fn id(env: &Env) -> Option<u32> {
    let test_override =
        cfg!(feature = "testing").then(|| env.get("EKS_TOKEN_TEST_PARENT")).flatten();
    test_override.map_or_else(id_from_os, |id| id.parse().ok())
}

#[cfg(unix)]
fn id_from_os() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library does not name the parent there")]
fn id_from_os() -> Option<u32> {
    use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, PROCESS_BASIC_INFORMATION};

    let mut info = PROCESS_BASIC_INFORMATION::default();
    // SAFETY: the buffer has the type and size that `ProcessBasicInformation` requires.
    let status = unsafe {
        NtQueryInformationProcess(
            GetCurrentProcess(),
            ProcessBasicInformation,
            (&raw mut info).cast(),
            size_of_val(&info) as u32,
            std::ptr::null_mut(),
        )
    };
    info.InheritedFromUniqueProcessId.try_into().ok().filter(|_| status == 0)
}
