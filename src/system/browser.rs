//! Opens a page in the person's browser.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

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

/// The programs that may open one page. Each is tried when the one before it has failed.
pub struct Launch {
    running: Option<(Child, Command)>,
    untried: std::vec::IntoIter<Command>,
}

/// Does not wait: a browser may run for as long as its window is open.
///
/// The AWS CLI honours `BROWSER` on every system. The libraries read it on Linux at most, split a
/// path such as `/mnt/c/Program Files/…` at its spaces, and do not tell when the program fails.
pub fn open(env: &Env, url: &str) -> io::Result<Launch> {
    let commands = match env.raw("BROWSER").and_then(|list| list.to_str()) {
        Some(list) => {
            lines_in(list, env).into_iter().filter_map(|line| command(line, url)).collect()
        }
        // These report a failure at once.
        None if cfg!(any(windows, target_os = "macos")) => {
            open::that_detached(url)?;
            return Ok(Launch { running: None, untried: Vec::new().into_iter() });
        }
        None => open::commands(url),
    };
    let mut launch = Launch { running: None, untried: commands.into_iter() };
    launch.start_next(None).map(|()| launch)
}

impl Launch {
    /// Fails, once, when the last of the programs has failed.
    pub fn check(&mut self) -> io::Result<()> {
        let Some((child, command)) = &mut self.running else { return Ok(()) };
        let Ok(Some(status)) = child.try_wait() else { return Ok(()) };
        let program = Path::new(command.get_program());
        // Explorer exits with 1 when it has opened the page, too.
        let is_explorer = program.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("explorer"));
        let failure = io::Error::other(format!("{} ended with {status}", program.display()));
        self.running = None;
        if status.success() || is_explorer { Ok(()) } else { self.start_next(Some(failure)) }
    }

    fn start_next(&mut self, mut failure: Option<io::Error>) -> io::Result<()> {
        for mut command in self.untried.by_ref() {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // Ctrl-C at our terminal must not close the person's browser.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            match command.spawn() {
                Ok(child) => {
                    self.running = Some((child, command));
                    return Ok(());
                }
                Err(cause) => failure = failure.or(Some(cause)),
            }
        }
        Err(failure.unwrap_or_else(|| io::Error::other("BROWSER is not a command")))
    }
}

/// `BROWSER` is a list, as `PATH` is. But an argument may hold the separator too, as in `--proxy=host:80`.
fn lines_in<'a>(list: &'a str, env: &Env) -> Vec<&'a str> {
    let lines: Vec<_> = list.split(if cfg!(windows) { ';' } else { ':' }).collect();
    let is_installed = |line: &&str| {
        let found = |words: Vec<String>| which::which_in(&words[0], env.raw("PATH"), ".").is_ok();
        words_of(line).is_some_and(found)
    };
    let ends_in_an_argument =
        words_of(lines[0]).is_none_or(|words| words[1..].last().is_some_and(|last| last != "%s"));
    if ends_in_an_argument && !lines[1..].iter().any(is_installed) { vec![list] } else { lines }
}

fn words_of(line: &str) -> Option<Vec<String>> {
    let words =
        if Path::new(line).is_file() { Some(vec![line.into()]) } else { shell::split(line) };
    words.filter(|words| !words.is_empty())
}

fn command(line: &str, url: &str) -> Option<Command> {
    let mut words = words_of(line)?;
    match words.iter_mut().find(|word| word.contains("%s")) {
        Some(word) => *word = word.replace("%s", url),
        None => words.push(url.into()),
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    Some(command)
}
