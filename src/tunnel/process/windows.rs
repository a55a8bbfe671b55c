//! Process control for tunnels on Windows, where a tunnel's processes belong to one job object that
//! ends with the supervisor.
#![allow(unsafe_code, reason = "std has no jobs")]

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::process::{Child, Stdio};
use std::ptr::null;

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, INFINITE, OpenProcess, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

/// The supervisor and every process that it starts. However the supervisor exits, Windows kills the
/// others.
pub struct ProcessGroup(());

impl ProcessGroup {
    /// Puts this process in a new job, whose processes are killed when this process exits.
    pub fn lead() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: `limits` matches the information class and the size that are passed. The job's
        // handle is never closed, so it is valid in each call.
        let is_set_up = unsafe {
            let job = CreateJobObjectW(null(), null());
            !job.is_null()
                && SetInformationJobObject(job, class, (&raw const limits).cast(), size) != 0
                && AssignProcessToJobObject(job, GetCurrentProcess()) != 0
        };
        if is_set_up { Ok(Self(())) } else { Err(io::Error::last_os_error()) }
    }

    pub fn stdin(&self, _lock: &File) -> io::Result<Stdio> {
        Ok(Stdio::null())
    }

    /// Does nothing, because Windows has no request to exit that every program understands.
    pub fn ask_to_end(&self) {}

    /// Exits this process, which makes Windows kill every other process in the job.
    pub fn kill(self) {
        std::process::exit(0);
    }
}

/// Returns a function that blocks until `child` exits.
pub fn watcher(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let process = child.as_handle().try_clone_to_owned()?;
    Ok(move || {
        // SAFETY: the closure owns the handle.
        unsafe { WaitForSingleObject(process.as_raw_handle(), INFINITE) };
    })
}

/// Kills the processes of a tunnel whose supervisor does not respond. Call this only while the
/// tunnel still holds its lock, because otherwise the process ID may have been reused.
pub fn kill_group(supervisor: u32) {
    // SAFETY: the handle is checked, used and closed here.
    unsafe {
        let process = OpenProcess(PROCESS_TERMINATE, 0, supervisor);
        if !process.is_null() {
            TerminateProcess(process, 1);
            CloseHandle(process);
        }
    }
}
