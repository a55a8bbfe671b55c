use std::fs::File;

use rustix::termios::{LocalModes, tcgetattr, tcgetpgrp};

pub fn open() -> Result<(File, File), &'static str> {
    const ABSENT: &str = "there is no terminal";
    let terminal = File::options().read(true).write(true).open("/dev/tty").map_err(|_| ABSENT)?;
    // A read from the background would stop the whole job.
    if tcgetpgrp(&terminal) != Ok(rustix::process::getpgrp()) {
        return Err("this is a background job");
    }
    if !tcgetattr(&terminal).is_ok_and(|mode| mode.local_modes.contains(LocalModes::ICANON)) {
        return Err("another program holds the terminal");
    }
    Ok((terminal.try_clone().map_err(|_| ABSENT)?, terminal))
}
