//! Everything that we say outside stdout.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Instant;

use super::{Env, clock, private, text};
use crate::error::{Cause, Error};

/// Silent, and free, unless `--verbose` or `EKS_TOKEN_LOG` asks for it.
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
                say(format_args!(
                    "warning: cannot write EKS_TOKEN_LOG ({}): {cause}",
                    path.display()
                ));
            }
            opened.ok()
        });
        let wanted = verbose || file.is_some();
        Self(wanted.then(|| Arc::new(Sinks { started: Instant::now(), stderr: verbose, file })))
    }

    pub fn is_verbose(&self) -> bool {
        self.0.as_ref().is_some_and(|sinks| sinks.stderr)
    }

    /// Records a decision.
    pub fn note(&self, message: fmt::Arguments<'_>) {
        let Some(sinks) = &self.0 else { return };
        if sinks.stderr {
            say(format_args!("[{:7.2} ms] {message}", sinks.elapsed_ms()));
        }
        self.record(message);
    }

    /// Tells the person at stderr something that is not the result.
    pub fn tell(&self, message: fmt::Arguments<'_>) {
        write_lines(message);
    }

    pub fn warn(&self, message: fmt::Arguments<'_>) {
        say(format_args!("warning: {message}"));
        self.record(format_args!("warning: {message}"));
    }

    /// A warning that may accompany a token. One client merges stderr into
    /// stdout, so only a terminal gets it.
    pub fn warn_if_watched(&self, message: fmt::Arguments<'_>) {
        if super::terminal::stderr_is_terminal() { self.warn(message) } else { self.note(message) }
    }

    pub fn error(&self, error: &Error) {
        say(format_args!("error: {error}"));
        self.show_program_output(error);
        self.record(format_args!("error (exit {}): {error}", error.exit_code()));
    }

    /// What a program wrote may hold anything, so it never goes into the log file.
    pub fn show_program_output(&self, error: &Error) {
        for (program, stderr) in error.program_output() {
            if matches!(*error.cause, Cause::Several { .. }) {
                self.tell(format_args!("  This is what {program} wrote:"));
            }
            stderr.lines().for_each(|line| self.tell(format_args!("  | {line}")));
        }
    }

    fn record(&self, message: fmt::Arguments<'_>) {
        let Some(sinks) = &self.0 else { return };
        let Some(mut file) = sinks.file.as_ref() else { return };
        let time = clock::format_time(chrono::Utc::now().timestamp());
        // One write per line keeps parallel callers' lines whole.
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

fn say(message: fmt::Arguments<'_>) {
    write_lines(format_args!("eks-token: {message}"));
}

/// Names from files and servers must not steer the terminal. Unlike `eprintln!`, this survives a closed stderr.
fn write_lines(message: fmt::Arguments<'_>) {
    let message = message.to_string();
    let lines: String =
        message.split('\n').map(|line| format!("{}\n", text::printable(line))).collect();
    let _ = io::stderr().write_all(lines.as_bytes());
}
