//! The process that started this one.

use super::Env;

/// `None` if the system will not say.
pub fn id(env: &Env) -> Option<u32> {
    let pretended = cfg!(feature = "testing").then(|| env.get("EKS_TOKEN_TEST_PARENT")).flatten();
    pretended.map_or_else(ask_the_system, |id| id.parse().ok())
}

#[cfg(unix)]
fn ask_the_system() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library does not name the parent there")]
fn ask_the_system() -> Option<u32> {
    use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, PROCESS_BASIC_INFORMATION};

    let mut facts = PROCESS_BASIC_INFORMATION::default();
    // SAFETY: the buffer is of the type and the size that this class of information fills.
    let status = unsafe {
        NtQueryInformationProcess(
            GetCurrentProcess(),
            ProcessBasicInformation,
            (&raw mut facts).cast(),
            size_of_val(&facts) as u32,
            std::ptr::null_mut(),
        )
    };
    facts.InheritedFromUniqueProcessId.try_into().ok().filter(|_| status == 0)
}
