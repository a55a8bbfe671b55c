//! Opens a page in the person's browser.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Env, shell};

/// Does not wait: a browser may run for as long as its window is open.
pub fn open(env: &Env, url: &str) -> io::Result<()> {
    let usual = match std::env::consts::OS {
        "macos" => "open",
        // Not `cmd /c start`, which would read the URL's `&` as shell syntax.
        "windows" => "rundll32 url.dll,FileProtocolHandler",
        _ => "xdg-open",
    };
    let line = env.raw("BROWSER").and_then(|line| line.to_str()).unwrap_or(usual);
    let mut words = if Path::new(line).is_file() {
        vec![line.to_owned()]
    } else {
        shell::split(line).unwrap_or_default()
    };
    if words.is_empty() {
        return Err(io::Error::other("BROWSER is not a command"));
    }
    match words.iter_mut().find(|word| word.contains("%s")) {
        Some(word) => *word = word.replace("%s", url),
        None => words.push(url.into()),
    }
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}
