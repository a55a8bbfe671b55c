//! Saves the output of a tunnel's command to a private log file of limited size, with secrets
//! redacted.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::auth::sources::program::sanitize_stderr;
use crate::system::files::{KIB, MIB};
use crate::system::secret::{Secret, redact};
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
    /// The environment that the command inherits, whose secrets are redacted.
    env: Env,
    /// The other secrets that the command has been given.
    secrets: Mutex<Vec<Secret>>,
}

impl TunnelLog {
    pub fn open(path: PathBuf, env: &Env) -> io::Result<Self> {
        let file = private::append(&path)?;
        Ok(Self { file, path, env: env.clone(), secrets: Mutex::default() })
    }

    pub fn redact_from_now_on(&self, secret: &Secret) {
        let mut secrets = locked(&self.secrets);
        if !secrets.contains(secret) {
            secrets.push(secret.clone());
        }
    }

    pub fn clear(&self) -> io::Result<()> {
        // Windows cannot truncate a file through a handle that was opened for appending.
        File::options().write(true).truncate(true).open(&self.path).map(drop)
    }

    /// Copies `output` to the log and to `echo`, and returns when every process has closed its end.
    pub fn copy_from(&self, mut output: impl Read, mut echo: impl Write) {
        // What follows the last line break is held back, because it may end in the first half of a
        // secret, which would escape redaction.
        let (mut chunk, mut held_back) = ([0; 8192], Vec::new());
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            let _ = echo.write_all(&chunk[..length]);
            held_back.extend(&chunk[..length]);
            let end = match held_back.iter().rposition(|&byte| byte == b'\n') {
                Some(at) => at + 1,
                None if held_back.len() as u64 > MAX_LINE => held_back.len(),
                None => continue,
            };
            // Keep reading even if the disk is full, or the command would block on its output.
            let _ = self.append(held_back.drain(..end).as_slice());
        }
        // This is how a prompt, which has no line break, reaches the log.
        if !held_back.is_empty() {
            let _ = self.append(&[&held_back[..], b"\n"].concat());
        }
    }

    fn append(&self, text: &[u8]) -> io::Result<()> {
        if self.file.metadata()?.len() > MAX_SIZE {
            self.clear()?;
        }
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(text)).to_string();
        let text = redact(&text, &locked(&self.secrets).iter().collect::<Vec<_>>());
        (&self.file).write_all(sanitize_stderr(&text, &self.env).as_bytes())
    }
}

/// Returns the last few distinct lines of the log. Duplicates are dropped because ssh repeats its
/// error for every connection that we try.
pub fn last_lines(path: &Path) -> Vec<String> {
    let bytes = private::read(path, MIB).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = Vec::new();
    for line in text.lines().rev().map(str::trim_end).filter(|line| !line.is_empty()) {
        let line = line[..line.floor_char_boundary(SHOWN_WIDTH)].to_owned();
        if lines.len() < SHOWN_LINES && !lines.contains(&line) {
            lines.insert(0, line);
        }
    }
    lines
}
