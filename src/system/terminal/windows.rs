#![allow(unsafe_code, reason = "the standard library cannot read the console's mode")]

use std::fs::File;
use std::io::Read;
use std::os::windows::io::AsRawHandle;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{ENABLE_LINE_INPUT, GetConsoleMode, GetConsoleWindow};

use crate::system::locked;

pub fn open() -> Result<(File, File), &'static str> {
    const ABSENT: &str = "there is no console";
    let open = |name| File::options().read(true).write(true).open(name).map_err(|_| ABSENT);
    let (input, output) = (open("CONIN$")?, open("CONOUT$")?);
    let mut mode = 0;
    // SAFETY: the standard library cannot query a console. The handle is open and `mode` is ours.
    // A GUI client's child has a console, but no window in which anyone could answer.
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

/// `None` if no line came within `timeout`, and an empty line if the input has ended.
pub fn read_line(input: &File, timeout: Duration) -> Option<Vec<u8>> {
    /// A read of the console cannot be called off, so one that is still waiting serves the next question.
    static WAITING: Mutex<Option<Receiver<Vec<u8>>>> = Mutex::new(None);

    let mut waiting = locked(&WAITING);
    let reader = waiting.take().unwrap_or_else(|| start_reading(input));
    match reader.recv_timeout(timeout) {
        Err(RecvTimeoutError::Timeout) => {
            *waiting = Some(reader);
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
