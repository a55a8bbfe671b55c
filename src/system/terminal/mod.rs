//! Prompts on the controlling terminal, where the user can answer even when stdin and stderr are
//! pipes.
//!
//! We never change the terminal's mode, so a signal cannot leave it in a bad state. As a result an
//! MFA code is echoed as it is typed, which is acceptable because the code works only once.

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
    /// Opens the terminal. Fails, with the reason, unless this process is in the foreground of a
    /// terminal that is in line mode.
    pub fn open() -> Result<Self, &'static str> {
        platform::open().map(|(input, output)| Self { input, output })
    }

    pub fn say(&self, text: &str) {
        let _ = (&self.output).write_all(text.as_bytes());
    }

    /// Shows `prompt` and reads one line. `keep_waiting` is called once before the prompt, and then
    /// every second. Returns `None` if the input ends, `timeout` expires, or `keep_waiting` returns
    /// false during the wait.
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

    /// Converts the terminal into a child process's stdin and stderr, in that order.
    pub fn into_stdio(self) -> (Stdio, Stdio) {
        (self.input.into(), self.output.into())
    }
}
