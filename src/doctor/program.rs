//! Finds the program that an exec entry's `command` names, or explains why kubectl could not start
//! it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Finding;
use crate::kubeconfig::Exec;
use crate::kubeconfig::program::{Program, find_on_path};
use crate::system::{Env, child, shell};

/// Returns the file that client-go would run, or a finding that says why it could not. `repair` is
/// the command, if there is one, that makes the entry run this eks-token by its full path.
pub fn locate(exec: &Exec, env: &Env, repair: Option<&str>) -> Result<PathBuf, Finding> {
    let found = match exec.program.is_absolute() {
        true => child::find(&exec.program, env),
        false => find_on_path(&exec.command, env),
    };
    let (problem, manual_fix) = match found {
        Some(path) => match why_not_runnable(&path) {
            Some(mistake) => mistake,
            None => return Ok(path),
        },
        None => why_not_found(exec, env)?,
    };
    let fault = Finding::fault(problem);
    Err(match repair {
        Some(command) => {
            fault.fix("Make the entry run this eks-token, by its full path:").paste(command)
        }
        None => fault.fix(manual_fix),
    })
}

/// A description of a problem, and instructions for correcting it by hand.
type Mistake = (String, &'static str);

/// Explains why the entry's `command` was not found. For an `Ok` mistake, the caller may offer its
/// repair command as the fix. An `Err` is a complete finding, whose fix applies whichever program
/// the entry is meant to run.
fn why_not_found(exec: &Exec, env: &Env) -> Result<Mistake, Finding> {
    const WRITE_PATH: &str = "Write the program's full path as the entry's `command`.";
    let command = &exec.command;
    let folders = env.raw("PATH").into_iter().flat_map(std::env::split_paths);
    let candidates: Vec<_> = match exec.program.is_absolute() {
        true => vec![exec.program.clone()],
        false => folders.map(|folder| folder.join(command)).collect(),
    };
    let present = candidates.iter().find(|path| path.is_file() || path.is_symlink());
    let present = present.or(candidates.first().filter(|it| **it == exec.program && it.exists()));

    Ok(match present.map(|path| (path, path.display())) {
        _ if command.is_empty() => ("The kubeconfig entry has no `command`.".into(), WRITE_PATH),
        Some((path, shown)) if !path.exists() => (
            format!("The kubeconfig entry runs {shown}, a link to a file that is gone."),
            WRITE_PATH,
        ),
        Some((path, shown)) if path.is_dir() => {
            (format!("The kubeconfig entry runs {shown}, which is a folder."), WRITE_PATH)
        }
        Some((path, _)) if path.is_relative() => (
            format!(
                "{command} is found only through a relative folder in PATH, which kubectl refuses."
            ),
            WRITE_PATH,
        ),
        Some((path, shown)) if cfg!(unix) => {
            return Err(Finding::fault(format!(
                "The kubeconfig entry runs {shown}, which is not executable."
            ))
            .fix("Run:")
            .paste(shell::command_line(&[], &["chmod", "+x", &path.to_string_lossy()])));
        }
        _ if command.trim() != command => {
            return Err(Finding::fault(format!(
                "The entry's command, {command:?}, has white space around it."
            ))
            .fix("Remove the white space."));
        }
        _ if let Some(program) = program_before_arguments(command, env) => {
            // The message leaves out the arguments, because they may contain secrets.
            return Err(Finding::fault(format!(
                "The entry's `command` holds arguments after {program}. kubectl takes all of it for the name of one program."
            ))
            .fix(format!("Leave only {program} there, and move each other word to the `args` list.")));
        }
        _ if command.starts_with(['~', '$', '%']) => (
            format!(
                "The entry's command is {command}, but kubectl does not expand ~ or variables."
            ),
            WRITE_PATH,
        ),
        _ if cfg!(unix) && command.contains('\\') => {
            (format!("The entry's command, {command}, is a Windows path."), WRITE_PATH)
        }
        _ if !exec.program.is_absolute() => (
            format!("The kubeconfig entry runs {command}, which is not on PATH."),
            "Install it, or write its full path as the entry's `command`.",
        ),
        _ if Path::new(command).is_relative() => (
            format!(
                "There is no program at {}. kubectl looks for {command} from the kubeconfig's folder.",
                exec.program.display()
            ),
            WRITE_PATH,
        ),
        _ => (
            format!("The kubeconfig entry runs {command}, but there is no program there."),
            WRITE_PATH,
        ),
    })
}

/// Returns the first word of `command` if the rest looks like arguments. A path may contain spaces
/// too, so the first word must itself name a program.
fn program_before_arguments<'a>(command: &'a str, env: &Env) -> Option<&'a str> {
    let (first, _) = command.split_once(char::is_whitespace)?;
    (Program::named_by(first).is_some() || find_on_path(first, env).is_some()).then_some(first)
}

/// Explains why the operating system could not run `path`, even though it is executable. Returns
/// `None` if the start of the file looks right, and always on Windows.
fn why_not_runnable(path: &Path) -> Option<Mistake> {
    let mut start = Vec::new();
    File::open(path).ok().filter(|_| cfg!(unix))?.take(256).read_to_end(&mut start).ok()?;
    let shown = path.display();
    if let Some(line) = start.strip_prefix(b"#!") {
        let line = String::from_utf8_lossy(line);
        let interpreter = line.trim_start_matches([' ', '\t']).split([' ', '\t', '\n']).next()?;
        if line.split('\n').next()?.ends_with('\r') {
            let problem =
                format!("The script {shown} has Windows line endings, so it cannot start.");
            return Some((problem, "Save it with Unix (LF) line endings."));
        }
        let problem = format!("The script {shown} needs {interpreter}, which does not exist.");
        return (!Path::new(interpreter).exists())
            .then_some((problem, "Install that, or correct the script's first line."));
    }
    let is_for_linux = start.starts_with(b"\x7fELF");
    let is_for_macos =
        [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"].iter().any(|it| start.starts_with(*it));
    if cfg!(target_os = "macos") && is_for_linux || cfg!(target_os = "linux") && is_for_macos {
        let problem = format!("{shown} was built for another operating system.");
        return Some((problem, "Install the build for this one."));
    }
    // A file with no zero byte is text. Any binary passes this test, including a Windows program,
    // which WSL can run.
    (!start.contains(&0)).then(|| {
        let problem =
            format!("{shown} is not a program, and has no #! line. Only a shell would run it.");
        (problem, "If it is a shell script, make #!/bin/sh its first line.")
    })
}
