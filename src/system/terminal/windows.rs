#![allow(unsafe_code, reason = "the standard library cannot read the console's mode")]

use std::fs::File;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{ENABLE_LINE_INPUT, GetConsoleMode, GetConsoleWindow};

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
