//! Opens and reads the controlling terminal on Unix.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::time::{Duration, Instant};

use rustix::io::ioctl_fionbio;
use rustix::termios::{LocalModes, tcgetattr, tcgetpgrp};

/// Returns the terminal's input and output, or the reason why the user cannot be prompted.
pub fn open() -> Result<(File, File), &'static str> {
    const ABSENT: &str = "there is no terminal";
    let terminal = File::options().read(true).write(true).open("/dev/tty").map_err(|_| ABSENT)?;
    // If a background process reads from the terminal, the kernel suspends its whole job.
    if tcgetpgrp(&terminal) != Ok(rustix::process::getpgrp()) {
        return Err("this is a background job");
    }
    if !tcgetattr(&terminal).is_ok_and(|mode| mode.local_modes.contains(LocalModes::ICANON)) {
        return Err("another program holds the terminal");
    }
    Ok((terminal.try_clone().map_err(|_| ABSENT)?, terminal))
}

/// Returns `None` if no line arrives within `timeout`, and an empty line if the input has ended.
///
/// A blocking read could not be cancelled, and would swallow the answer to the next prompt. macOS
/// does not support `poll` on a terminal, so this function repeats a non-blocking read instead.
pub fn read_line(mut input: &File, timeout: Duration) -> Option<Vec<u8>> {
    let (started, mut line) = (Instant::now(), [0; 1024]);
    while started.elapsed() < timeout {
        // We opened the terminal ourselves, so the non-blocking flag affects no other program.
        let read =
            ioctl_fionbio(input, true).map_err(Into::into).and_then(|()| input.read(&mut line));
        let _ = ioctl_fionbio(input, false);
        match read {
            Err(cause)
                if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            read => return Some(line[..read.unwrap_or(0)].to_vec()),
        }
    }
    None
}
