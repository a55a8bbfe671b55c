//! What a tunnel's command writes: kept in a private file of bounded size, without our secrets.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::auth::sources::program::presentable;
use crate::system::files::{KIB, MIB};
use crate::system::{Env, locked, private};

/// When the log has reached this size, it begins again.
const MAX_SIZE: u64 = 256 * KIB;
/// Far longer than any secret.
const MAX_LINE: u64 = 64 * KIB;
const SHOWN_LINES: usize = 6;
const SHOWN_WIDTH: usize = 400;

pub struct TunnelLog {
    file: File,
    path: PathBuf,
    /// The command's, which has the secrets to leave out.
    env: Env,
    /// Held back, since it may end in the first half of a secret.
    unfinished_line: Mutex<Vec<u8>>,
}

impl TunnelLog {
    pub fn open(path: PathBuf, env: &Env) -> io::Result<Self> {
        let file = private::append(&path)?;
        Ok(Self { file, path, env: env.clone(), unfinished_line: Mutex::default() })
    }

    /// Returns when no process can write to `output` any more.
    pub fn keep(&self, mut output: impl Read) {
        let mut chunk = [0; 8192];
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            let mut text = locked(&self.unfinished_line);
            text.extend(&chunk[..length]);
            let end = match text.iter().rposition(|&byte| byte == b'\n') {
                Some(at) => at + 1,
                None if text.len() as u64 > MAX_LINE => text.len(),
                None => continue,
            };
            // A full disk must not stop the reading, or the command would block.
            let _ = self.append(text.drain(..end).as_slice());
        }
    }

    /// A prompt ends in no line break, so it reaches the log only now.
    pub fn finish(&self) {
        let _ = self.append(locked(&self.unfinished_line).drain(..).as_slice());
    }

    fn append(&self, text: &[u8]) -> io::Result<()> {
        if !text.is_empty() && self.file.metadata()?.len() > MAX_SIZE {
            // Windows does not let a file be cut through a handle that appends.
            File::options().write(true).truncate(true).open(&self.path)?;
        }
        (&self.file).write_all(presentable(&String::from_utf8_lossy(text), &self.env).as_bytes())
    }
}

/// The last few different lines. ssh repeats its complaint for every connection that we try.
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
