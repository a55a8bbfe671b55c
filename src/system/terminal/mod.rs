//! The controlling terminal, where a person can answer even when stdin and stderr are pipes.
//!
//! We never change its mode, so no signal can leave it in a bad state. The
//! price is that an MFA code, which works only once, shows as it is typed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

pub fn stderr_is_terminal() -> bool {
    io::stderr().is_terminal()
}

pub struct Terminal {
    input: File,
    output: File,
}

impl Terminal {
    /// Fails, with the reason, unless we are in the foreground of a terminal in line mode.
    pub fn open() -> Result<Self, &'static str> {
        platform::open().map(|(input, output)| Self { input, output })
    }

    pub fn say(&self, text: &str) {
        let _ = (&self.output).write_all(text.as_bytes());
    }

    /// Asks for one line, and asks `keep_waiting` each second. `None` means that the input ended,
    /// `timeout` ran out, or the answer is no longer wanted.
    pub fn ask(
        &self,
        prompt: &str,
        timeout: Duration,
        keep_waiting: impl Fn() -> bool,
    ) -> Option<String> {
        keep_waiting();
        self.say(prompt);
        let started = Instant::now();
        while started.elapsed() < timeout {
            match platform::read_line(&self.input, Duration::from_secs(1)) {
                Some(line) if !line.is_empty() => {
                    return Some(String::from_utf8_lossy(&line).into_owned());
                }
                None if keep_waiting() => {}
                _ => break,
            }
        }
        self.say("\n");
        None
    }

    /// This terminal as a child's stdin and stderr.
    pub fn into_stdio(self) -> (Stdio, Stdio) {
        (self.input.into(), self.output.into())
    }
}
