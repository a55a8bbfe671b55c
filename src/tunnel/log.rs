//! Saves the output of a tunnel's command to a private log file of limited size, with secrets
//! redacted.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::auth::sources::program::sanitize_stderr;
use crate::system::files::{KIB, MIB};
use crate::system::{Env, locked, private};

/// The log is emptied when it grows beyond this size.
const MAX_SIZE: u64 = 256 * KIB;
/// An unfinished line is written out once it exceeds this length. The limit is far longer than any
/// secret, so a secret is unlikely to be split and escape redaction.
const MAX_LINE: u64 = 64 * KIB;
const SHOWN_LINES: usize = 6;
const SHOWN_WIDTH: usize = 400;

pub struct TunnelLog {
    file: File,
    path: PathBuf,
    /// The command's environment, which holds the secrets to redact.
    env: Env,
    /// Output after the last line break. It is not written yet, because it may end in the first
    /// half of a secret, which would escape redaction.
    unfinished_line: Mutex<Vec<u8>>,
}

impl TunnelLog {
    pub fn open(path: PathBuf, env: &Env) -> io::Result<Self> {
        let file = private::append(&path)?;
        Ok(Self { file, path, env: env.clone(), unfinished_line: Mutex::default() })
    }

    /// Copies `output` to the log, and returns when every process has closed its end of the pipe.
    pub fn copy_from(&self, mut output: impl Read) {
        let mut chunk = [0; 8192];
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            let mut text = locked(&self.unfinished_line);
            text.extend(&chunk[..length]);
            let end = match text.iter().rposition(|&byte| byte == b'\n') {
                Some(at) => at + 1,
                None if text.len() as u64 > MAX_LINE => text.len(),
                None => continue,
            };
            // Keep reading even if the disk is full, or the command would block on its output.
            let _ = self.append(text.drain(..end).as_slice());
        }
    }

    /// Writes out the unfinished last line. This is how a prompt, which has no line break, reaches
    /// the log.
    pub fn finish(&self) {
        let _ = self.append(locked(&self.unfinished_line).drain(..).as_slice());
    }

    fn append(&self, text: &[u8]) -> io::Result<()> {
        if !text.is_empty() && self.file.metadata()?.len() > MAX_SIZE {
            // Windows cannot truncate a file through a handle that was opened for appending.
            File::options().write(true).truncate(true).open(&self.path)?;
        }
        (&self.file)
            .write_all(sanitize_stderr(&String::from_utf8_lossy(text), &self.env).as_bytes())
    }
}

/// Returns the last few distinct lines of the log. Duplicates are dropped because ssh repeats its
/// error for every connection that we try.
pub fn last_lines(path: &Path) -> String {
    let bytes = private::read(path, MIB).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = Vec::new();
    for line in text.lines().rev().map(str::trim_end).filter(|line| !line.is_empty()) {
        let line = &line[..line.floor_char_boundary(SHOWN_WIDTH)];
        if lines.len() < SHOWN_LINES && !lines.contains(&line) {
            lines.insert(0, line);
        }
    }
    lines.join("\n")
}
