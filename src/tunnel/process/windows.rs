//! Process control for tunnels on Windows, where a command and its children belong to one job
//! object.
#![allow(unsafe_code, reason = "std has no jobs")]

use std::io::{self, Read};
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::ptr::null;

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, INFINITE, OpenProcess, PROCESS_TERMINATE, TerminateProcess,
    WaitForSingleObject,
};

// The documented function needs the handle of the process's thread, which std does not give out.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: RawHandle) -> i32;
}

/// A command and every process that it starts. Windows kills them when the job's handle is closed,
/// which also happens if the supervisor is killed.
pub struct ProcessGroup {
    job: OwnedHandle,
}

impl ProcessGroup {
    pub fn new() -> io::Result<Self> {
        // SAFETY: the function returns null, or a handle that nothing else owns.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and `limits` matches the information class and the size.
        let is_set = unsafe {
            SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
        };
        if is_set != 0 { Ok(Self { job }) } else { Err(io::Error::last_os_error()) }
    }

    /// The command is suspended until it is in the job, so that it can start no process outside.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        // SAFETY: both handles are open.
        let is_running = unsafe {
            AssignProcessToJobObject(self.job.as_raw_handle(), child.as_raw_handle()) != 0
                && NtResumeProcess(child.as_raw_handle()) == 0
        };
        if !is_running {
            let cause = io::Error::last_os_error();
            return child.kill().and(Err(cause));
        }
        Ok(child)
    }

    /// Does nothing, because every process of a console can prompt on it.
    pub fn lend_terminal(&mut self) -> io::Result<()> {
        Ok(())
    }

    pub fn take_terminal_back(&mut self) {}

    /// Returns false, because Ctrl-C reaches the supervisor itself.
    pub fn pass_on_interrupt(&self, _command: &Child) -> bool {
        false
    }

    /// Returns false, because Windows has no request to exit that every program understands.
    pub fn ask_to_end(&self) -> bool {
        false
    }
}

/// Returns the two ends of a command's stderr.
pub fn stderr_channel() -> io::Result<(impl Read + Send + 'static, Stdio)> {
    io::pipe().map(|(reader, writer)| (reader, writer.into()))
}

/// Returns a function that blocks until `child` exits.
pub fn watcher(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let process = child.as_handle().try_clone_to_owned()?;
    Ok(move || {
        // SAFETY: the closure owns the handle.
        unsafe { WaitForSingleObject(process.as_raw_handle(), INFINITE) };
    })
}

/// Kills a supervisor that does not respond. Call this only while it still holds its lock, because
/// otherwise the process ID may have been reused.
pub fn kill(supervisor: u32) {
    // SAFETY: the handle is checked, used and closed here.
    unsafe {
        let process = OpenProcess(PROCESS_TERMINATE, 0, supervisor);
        if !process.is_null() {
            TerminateProcess(process, 1);
            CloseHandle(process);
        }
    }
}
