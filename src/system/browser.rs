//! Opens a page in the user's browser.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::{Env, shell};

/// Whether the user would see a browser that we open: there is a local desktop, or `BROWSER` is
/// set.
pub fn can_be_shown(env: &Env) -> bool {
    let has = |names: &[&str]| env.first(names).is_some();
    let has_desktop = match std::env::consts::OS {
        "macos" | "windows" => !has(&["SSH_CONNECTION", "SSH_TTY"]),
        _ => has(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]),
    };
    has_desktop || has(&["BROWSER"])
}

/// An attempt to open one page. It holds the candidate programs, each of which is tried only if the
/// one before it fails.
pub struct Launch {
    running: Option<(Child, Command)>,
    untried: std::vec::IntoIter<Command>,
}

/// Starts a browser for `url`. This does not wait for the program, which may run for as long as its
/// window is open. Call [`Launch::check`] to detect a later failure.
///
/// We handle `BROWSER` ourselves because the AWS CLI honours it on every OS. The Rust libraries
/// read it only on Linux if at all, split a path such as `/mnt/c/Program Files/…` at its spaces,
/// and do not report when the program fails.
pub fn open(env: &Env, url: &str) -> io::Result<Launch> {
    let commands = match env.raw("BROWSER").and_then(|list| list.to_str()) {
        Some(list) => split_browser_list(list, env)
            .into_iter()
            .filter_map(|line| browser_command(line, url))
            .collect(),
        // Windows and macOS report a failure immediately, so there is no process to watch.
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
    /// Checks on the running program without blocking, and starts the next candidate if it has
    /// failed. Returns an error, only once, when the last candidate has failed.
    pub fn check(&mut self) -> io::Result<()> {
        let Some((child, command)) = &mut self.running else { return Ok(()) };
        let Ok(Some(status)) = child.try_wait() else { return Ok(()) };
        let program = Path::new(command.get_program());
        // Windows Explorer exits with 1 even when it has opened the page.
        let is_explorer = program.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("explorer"));
        let failure = io::Error::other(format!("{} ended with {status}", program.display()));
        self.running = None;
        if status.success() || is_explorer { Ok(()) } else { self.start_next(Some(failure)) }
    }

    fn start_next(&mut self, mut failure: Option<io::Error>) -> io::Result<()> {
        for mut command in self.untried.by_ref() {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            // Use a new process group, so that Ctrl-C in our terminal does not close the browser.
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

/// Splits the value of `BROWSER` into command lines. It is a list like `PATH`, but the separator
/// may also appear inside an argument, as in `--proxy=host:80`. So if the first item ends in an
/// argument and no later item is an installed program, the whole value is one command line.
fn split_browser_list<'a>(list: &'a str, env: &Env) -> Vec<&'a str> {
    let lines: Vec<_> = list.split(if cfg!(windows) { ';' } else { ':' }).collect();
    let is_installed = |line: &&str| {
        let found = |words: Vec<String>| which::which_in(&words[0], env.raw("PATH"), ".").is_ok();
        split_command_line(line).is_some_and(found)
    };
    let ends_in_an_argument = split_command_line(lines[0])
        .is_none_or(|words| words[1..].last().is_some_and(|last| last != "%s"));
    if ends_in_an_argument && !lines[1..].iter().any(is_installed) { vec![list] } else { lines }
}

/// Splits a command line into words. The path of an existing file is one word, even if it contains
/// spaces.
fn split_command_line(line: &str) -> Option<Vec<String>> {
    let words =
        if Path::new(line).is_file() { Some(vec![line.into()]) } else { shell::split(line) };
    words.filter(|words| !words.is_empty())
}

/// Builds the command that opens `url`, which replaces `%s` or else is added as the last argument.
fn browser_command(line: &str, url: &str) -> Option<Command> {
    let mut words = split_command_line(line)?;
    match words.iter_mut().find(|word| word.contains("%s")) {
        Some(word) => *word = word.replace("%s", url),
        None => words.push(url.into()),
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    Some(command)
}
