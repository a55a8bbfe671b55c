//! Opens and reads the console on Windows.
#![allow(unsafe_code, reason = "the standard library cannot read the console's mode")]

use std::fs::File;
use std::io::Read;
use std::os::windows::io::AsRawHandle;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{ENABLE_LINE_INPUT, GetConsoleMode, GetConsoleWindow};

use crate::system::locked;

/// Returns the console's input and output, or the reason why the user cannot be prompted.
pub fn open() -> Result<(File, File), &'static str> {
    const ABSENT: &str = "there is no console";
    let open = |name| File::options().read(true).write(true).open(name).map_err(|_| ABSENT);
    let (input, output) = (open("CONIN$")?, open("CONOUT$")?);
    let mut mode = 0;
    // A process started by a GUI client has a console, but no window in which the user could
    // answer.
    // SAFETY: the handle is open, and `mode` is a local variable. The standard library has no safe
    // way to query a console.
    if unsafe {
        GetConsoleWindow().is_null() || GetConsoleMode(input.as_raw_handle(), &mut mode) == 0
    } {
        return Err(ABSENT);
    }
    if mode & ENABLE_LINE_INPUT == 0 {
        return Err("another program holds the console");
    }
    Ok((input, output))
}

/// Returns `None` if no line arrives within `timeout`, and an empty line if the input has ended.
pub fn read_line(input: &File, timeout: Duration) -> Option<Vec<u8>> {
    /// A console read cannot be cancelled, so a read that has timed out is kept here and reused by
    /// the next call.
    static PENDING_READ: Mutex<Option<Receiver<Vec<u8>>>> = Mutex::new(None);

    let mut pending_read = locked(&PENDING_READ);
    let reader = pending_read.take().unwrap_or_else(|| start_reading(input));
    match reader.recv_timeout(timeout) {
        Err(RecvTimeoutError::Timeout) => {
            *pending_read = Some(reader);
            None
        }
        line => Some(line.unwrap_or_default()),
    }
}

fn start_reading(input: &File) -> Receiver<Vec<u8>> {
    let ((sender, receiver), input) = (mpsc::channel(), input.try_clone());
    let _ = std::thread::Builder::new().spawn(move || {
        let mut line = [0; 1024];
        let length = input.and_then(|mut input| input.read(&mut line)).unwrap_or(0);
        let _ = sender.send(line[..length].to_vec());
    });
    receiver
}
