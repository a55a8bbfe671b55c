//! A real Windows console, with the test as the person at its keyboard.
//!
//! The standard library cannot start a process on another console than its own. So this process
//! joins the console for a moment whenever it starts a program there, or looks at the screen.

use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::{mem, thread};

use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Threading::*;

use crate::time::{self, HANG};

/// Large enough that no line wraps and nothing scrolls away.
const SIZE: COORD = COORD { X: 400, Y: 200 };

/// See [`super::Command::on`].
#[derive(Clone)]
pub struct Terminal(Arc<Console>);

struct Console {
    handle: HPCON,
    keyboard: PipeWriter,
    /// An idle process on the console, since a console is joined by naming one of its processes.
    resident: OwnedHandle,
    resident_id: u32,
}

impl Terminal {
    pub fn open() -> Self {
        let _turn = take_turn();
        let (keys, keyboard) = io::pipe().expect("a pipe");
        let (mut drawing, screen) = io::pipe().expect("a pipe");
        let mut handle = 0;
        // SAFETY: both pipes are open, and the console makes its own copies of them.
        let result = unsafe {
            CreatePseudoConsole(SIZE, keys.as_raw_handle(), screen.as_raw_handle(), 0, &mut handle)
        };
        assert_eq!(result, 0, "cannot create a console");
        // The console stalls unless someone reads what it draws.
        thread::spawn(move || io::copy(&mut drawing, &mut io::sink()));
        let (resident, resident_id) = start_resident(handle);
        Self(Arc::new(Console { handle, keyboard, resident, resident_id }))
    }

    /// Types these keys: `\n` is Enter, and `\x03` is Ctrl-C.
    pub fn press(&self, keys: &str) {
        (&self.0.keyboard).write_all(keys.replace('\n', "\r").as_bytes()).expect("typed keys");
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_for_nth(1, text);
    }

    /// Waits until `text` has been shown `count` times.
    #[track_caller]
    pub fn wait_for_nth(&self, count: usize, text: &str) {
        // A space at the end of a line looks like the empty screen after it.
        let text = text.trim_end();
        let shown =
            time::poll(HANG, || (self.screen().matches(text).count() >= count).then_some(()));
        assert!(shown.is_some(), "the console never showed {text:?}:\n{}", self.screen());
    }

    /// Everything shown up to this moment.
    pub fn screen(&self) -> String {
        let mut cells = vec![0; SIZE.X as usize * SIZE.Y as usize];
        self.joined(|| {
            let (output, corner, mut read) = (device("CONOUT$"), COORD { X: 0, Y: 0 }, 0);
            let (buffer, length) = (cells.as_mut_ptr(), cells.len() as u32);
            // SAFETY: `buffer` has room for `length` characters.
            check(unsafe {
                ReadConsoleOutputCharacterW(
                    output.as_raw_handle(),
                    buffer,
                    length,
                    corner,
                    &mut read,
                )
            });
        });
        let rows = cells.chunks(SIZE.X as usize).map(String::from_utf16_lossy);
        let lines: Vec<_> = rows.map(|row| row.trim_end_matches([' ', '\0']).to_owned()).collect();
        lines.join("\n").trim_end().to_owned()
    }

    /// Takes it out of line mode, as a full-screen program does.
    pub fn make_raw(&self) {
        // SAFETY: the handle is open until the call returns.
        self.joined(|| check(unsafe { SetConsoleMode(device("CONIN$").as_raw_handle(), 0) }));
    }

    /// Whether it echoes, edits lines and acts on Ctrl-C, as a shell expects to find it.
    pub fn is_sane(&self) -> bool {
        const SANE: u32 = ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT;
        let mut mode = 0;
        // SAFETY: the handle is open until the call returns.
        self.joined(|| {
            check(unsafe { GetConsoleMode(device("CONIN$").as_raw_handle(), &mut mode) })
        });
        mode & SANE == SANE
    }

    /// Runs `action` with this as the console of the whole test process.
    pub(super) fn joined<T>(&self, action: impl FnOnce() -> T) -> T {
        let _turn = take_turn();
        let streams = [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE];
        // SAFETY: these calls take no pointers. Joining a console may replace the standard handles,
        // so those that are files or pipes, which stay open, are put back.
        unsafe {
            let redirected = streams.map(|stream| {
                Some(GetStdHandle(stream)).filter(|handle| GetConsoleMode(*handle, &mut 0) == 0)
            });
            FreeConsole();
            let attach = || (AttachConsole(self.0.resident_id) != 0).then_some(());
            let result = time::poll(HANG, attach).map(|()| action());
            FreeConsole();
            AttachConsole(ATTACH_PARENT_PROCESS);
            for (stream, handle) in streams.into_iter().zip(redirected) {
                handle.map(|handle| SetStdHandle(stream, handle));
            }
            result.expect("cannot join the console")
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        // SAFETY: both handles are ours, and are not used again.
        unsafe {
            TerminateProcess(self.resident.as_raw_handle(), 0);
            ClosePseudoConsole(self.handle);
        }
    }
}

/// Held to join a console or start a process, which would otherwise inherit another test's pipes.
/// It is the lock of stdout, so that it also keeps the test runner's own output off the console.
pub(super) fn take_turn() -> io::StdoutLock<'static> {
    io::stdout().lock()
}

/// `CONIN$` or `CONOUT$` of the console that this process has joined.
pub(super) fn device(name: &str) -> File {
    File::options().read(true).write(true).open(name).expect("the console's device")
}

fn start_resident(console: HPCON) -> (OwnedHandle, u32) {
    // The one silent way to wait that both Windows and Wine have.
    let mut line: Vec<u16> = "cmd.exe /d /c ping -n 600 127.0.0.1 >NUL\0".encode_utf16().collect();
    let mut attributes = [0usize; 32];
    // SAFETY: `attributes` is larger than a list of one needs, and it and `line` outlive the calls.
    // Zero is a valid value for both structures, and the new handles are ours to close.
    unsafe {
        let list = attributes.as_mut_ptr().cast();
        check(InitializeProcThreadAttributeList(list, 1, 0, &mut size_of_val(&attributes)));
        let name = PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE as usize;
        let size = size_of::<HPCON>();
        check(UpdateProcThreadAttribute(list, 0, name, console as _, size, null_mut(), null()));
        let mut start = STARTUPINFOEXW { lpAttributeList: list, ..mem::zeroed() };
        start.StartupInfo.cb = size_of::<STARTUPINFOEXW>() as u32;
        let mut process: PROCESS_INFORMATION = mem::zeroed();
        // In a group of its own, it ignores Ctrl-C.
        let flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_NEW_PROCESS_GROUP;
        let (line, start) = (line.as_mut_ptr(), (&raw const start).cast());
        check(CreateProcessW(
            null(),
            line,
            null(),
            null(),
            0,
            flags,
            null(),
            null(),
            start,
            &mut process,
        ));
        DeleteProcThreadAttributeList(list);
        drop(OwnedHandle::from_raw_handle(process.hThread));
        (OwnedHandle::from_raw_handle(process.hProcess), process.dwProcessId)
    }
}

#[track_caller]
fn check(succeeded: i32) {
    assert!(succeeded != 0, "{}", io::Error::last_os_error());
}
