//! Opens a page in the person's browser.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Env, shell};

/// Whether a page that we open would appear in front of the person.
pub fn can_be_shown(env: &Env) -> bool {
    let has = |names: &[&str]| env.first(names).is_some();
    let has_desktop = match std::env::consts::OS {
        "macos" | "windows" => !has(&["SSH_CONNECTION", "SSH_TTY"]),
        _ => has(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]),
    };
    has_desktop || has(&["BROWSER"])
}

/// Does not wait: a browser may run for as long as its window is open.
pub fn open(env: &Env, url: &str) -> io::Result<()> {
    match env.raw("BROWSER").and_then(|line| line.to_str()) {
        Some(line) => run(line, url),
        None => open::that_detached(url),
    }
}

/// The AWS CLI honours `BROWSER` on every system. The libraries read it on Linux at most, and
/// split a path such as `/mnt/c/Program Files/…` at its spaces.
fn run(line: &str, url: &str) -> io::Result<()> {
    let words =
        if Path::new(line).is_file() { Some(vec![line.into()]) } else { shell::split(line) };
    let mut words = words
        .filter(|words| !words.is_empty())
        .ok_or_else(|| io::Error::other("BROWSER is not a command"))?;
    match words.iter_mut().find(|word| word.contains("%s")) {
        Some(word) => *word = word.replace("%s", url),
        None => words.push(url.into()),
    }
    let mut browser = Command::new(&words[0]);
    browser.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    browser.spawn().map(drop)
}
