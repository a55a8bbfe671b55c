//! Consoles, stopped processes and batch files.

use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Child};

use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED, DETACHED_PROCESS};

use super::terminal::{device, take_turn};
use super::{Command, Process, Sandbox, Terminal};

#[derive(Default)]
pub(super) struct Options {
    terminal: Option<Terminal>,
    streams_on_terminal: bool,
    hidden_console: bool,
    stopped: bool,
}

impl Options {
    pub fn spawn(self, mut command: process::Command) -> io::Result<Child> {
        let flags = if self.stopped { CREATE_SUSPENDED } else { 0 };
        let Some(terminal) = self.terminal else {
            let _turn = take_turn();
            let console = if self.hidden_console { CREATE_NO_WINDOW } else { DETACHED_PROCESS };
            return command.creation_flags(flags | console).spawn();
        };
        terminal.joined(|| {
            if self.streams_on_terminal {
                command.stdin(device("CONIN$")).stderr(device("CONOUT$"));
            }
            command.creation_flags(flags).spawn()
        })
    }
}

impl Command<'_> {
    /// Makes `terminal` its console, and its stdin and stderr, as under kubectl.
    pub fn on(mut self, terminal: &Terminal) -> Self {
        self.windows.streams_on_terminal = true;
        self.controlled_by(terminal)
    }

    /// Makes `terminal` its console, and leaves its streams alone.
    pub fn controlled_by(mut self, terminal: &Terminal) -> Self {
        self.windows.terminal = Some(terminal.clone());
        self
    }

    /// Gives it a console with no window, as a desktop program does.
    pub fn on_hidden_console(mut self) -> Self {
        self.windows.hidden_console = true;
        self
    }

    /// Makes it wait for [`Process::resume`] before it runs any code.
    pub fn stopped(mut self) -> Self {
        self.windows.stopped = true;
        self
    }
}

// The documented API can only stop one thread at a time.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtSuspendProcess(process: RawHandle) -> i32;
    fn NtResumeProcess(process: RawHandle) -> i32;
}

impl Process {
    /// Freezes it, as a debugger would.
    pub fn stop(&self) {
        // SAFETY: the handle is open for as long as `self` lives.
        assert_eq!(unsafe { NtSuspendProcess(self.child.as_raw_handle()) }, 0);
    }

    pub fn resume(&self) {
        // SAFETY: as above.
        assert_eq!(unsafe { NtResumeProcess(self.child.as_raw_handle()) }, 0);
    }
}

impl Sandbox {
    /// Puts the batch file `NAME.cmd` on the sandbox's PATH, and gives its whole path.
    #[track_caller]
    pub fn batch_file(&self, name: &str, body: &str) -> PathBuf {
        let text = format!("@echo off\n{body}\n").replace('\n', "\r\n");
        self.write(self.bin_dir().join(format!("{name}.cmd")), text)
    }
}
