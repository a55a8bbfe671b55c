//! What a tunnel's command writes: kept in a private file of bounded size, without our secrets.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use crate::sources::program::presentable;
use crate::system::files::{KIB, MIB};
use crate::system::{Env, private};

/// When the log has reached this size, it begins again.
const MAX_SIZE: u64 = 256 * KIB;
/// Far longer than any secret.
const MAX_LINE: u64 = 64 * KIB;
const SHOWN_LINES: usize = 6;
const SHOWN_WIDTH: usize = 400;

/// Returns when no process can write to `output` any more. `env` is the command's.
pub fn keep(output: impl Read, mut log: File, path: &Path, env: &Env) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while let Ok(1..) = output.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
        // A full disk must not stop the reading, or the command would block.
        let _ = append(&mut log, path, &presentable(&String::from_utf8_lossy(&line), env));
        line.clear();
    }
}

fn append(log: &mut File, path: &Path, line: &str) -> io::Result<()> {
    if log.metadata()?.len() > MAX_SIZE {
        // Windows does not let a file be cut through a handle that appends.
        File::options().write(true).truncate(true).open(path)?;
    }
    log.write_all(line.as_bytes())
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
