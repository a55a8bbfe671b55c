//! Writes messages, warnings, errors and the debug log, to stderr and to the `EKS_TOKEN_LOG` file.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use super::{Env, clock, private, text};
use crate::error::{Cause, Error};

/// Prints messages on stderr, and keeps the debug log. The debug log is off, and costs nothing,
/// unless `--verbose` or `EKS_TOKEN_LOG` turns it on.
#[derive(Clone, Default)]
pub struct Log(Option<Arc<Sinks>>);

struct Sinks {
    started: Instant,
    stderr: bool,
    file: Option<File>,
}

impl Log {
    pub fn open(verbose: bool, env: &Env) -> Self {
        let file = env.path("EKS_TOKEN_LOG").and_then(|path| {
            let opened = private::append(&path);
            if let Err(cause) = &opened
                && (verbose || super::terminal::stderr_is_terminal())
            {
                write_prefixed(format_args!(
                    "warning: cannot write EKS_TOKEN_LOG ({}): {cause}",
                    path.display()
                ));
            }
            opened.ok()
        });
        let is_enabled = verbose || file.is_some();
        Self(is_enabled.then(|| Arc::new(Sinks { started: Instant::now(), stderr: verbose, file })))
    }

    pub fn is_verbose(&self) -> bool {
        self.0.as_ref().is_some_and(|sinks| sinks.stderr)
    }

    /// Records a decision in the debug log.
    pub fn note(&self, message: fmt::Arguments<'_>) {
        let Some(sinks) = &self.0 else { return };
        if sinks.stderr {
            write_prefixed(format_args!("[{:7.2} ms] {message}", sinks.elapsed_ms()));
        }
        self.write_to_file(message);
    }

    /// Prints a message for the user on stderr, without a prefix. It is not written to the log
    /// file.
    pub fn tell(&self, message: fmt::Arguments<'_>) {
        write_lines(message);
    }

    pub fn warn(&self, message: fmt::Arguments<'_>) {
        write_prefixed(format_args!("warning: {message}"));
        self.write_to_file(format_args!("warning: {message}"));
    }

    /// Prints a warning if stderr is a terminal, and otherwise only adds it to the debug log. Use
    /// this when a token may be printed too: one Kubernetes client merges stderr into stdout, where
    /// a warning would corrupt the token's JSON.
    pub fn warn_if_terminal(&self, message: fmt::Arguments<'_>) {
        if super::terminal::stderr_is_terminal() { self.warn(message) } else { self.note(message) }
    }

    pub fn error(&self, error: &Error) {
        write_prefixed(format_args!("error: {error}"));
        self.show_program_output(error);
        self.write_to_file(format_args!("error (exit {}): {error}", error.exit_code()));
    }

    /// Prints the stderr of each external program whose failure caused `error`. That output may
    /// contain anything, including secrets, so it is never written to the log file.
    pub fn show_program_output(&self, error: &Error) {
        for (program, stderr) in error.program_output() {
            if matches!(*error.cause, Cause::Several { .. }) {
                self.tell(format_args!("  This is what {program} wrote:"));
            }
            stderr.lines().for_each(|line| self.tell(format_args!("  | {line}")));
        }
    }

    fn write_to_file(&self, message: fmt::Arguments<'_>) {
        let Some(sinks) = &self.0 else { return };
        let Some(mut file) = sinks.file.as_ref() else { return };
        let time = clock::format_time(chrono::Utc::now().timestamp());
        // Write each line in a single call, so that lines from parallel processes do not
        // interleave.
        let line = format!(
            "{time} pid {} [{:7.2} ms] {message}\n",
            std::process::id(),
            sinks.elapsed_ms()
        );
        let _ = file.write_all(line.as_bytes());
    }
}

impl Sinks {
    fn elapsed_ms(&self) -> f64 {
        self.started.elapsed().as_secs_f64() * 1000.0
    }
}

fn write_prefixed(message: fmt::Arguments<'_>) {
    write_lines(format_args!("eks-token: {message}"));
}

/// Writes to stderr with control characters escaped, so that names from files and servers cannot
/// control the terminal. Unlike `eprintln!`, this does not panic if stderr is closed.
fn write_lines(message: fmt::Arguments<'_>) {
    let message = message.to_string();
    let lines: String =
        message.split('\n').map(|line| format!("{}\n", text::printable(line))).collect();
    let _ = io::stderr().write_all(lines.as_bytes());
}
