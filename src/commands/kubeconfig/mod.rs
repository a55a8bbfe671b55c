//! `kubeconfig add`, `convert` and `revert`, and `eks update-kubeconfig`.

mod add;
mod alias;
mod lookup;
mod switch;
pub mod update;

use crate::cli::{FileArgs, KubeconfigCommand};
use crate::error::{Error, Kind, Result};
use crate::kubeconfig::{Added, Direction, Draft, Editor, Effect, File, Paths, Saved};
use crate::system::{Env, Log, System};

pub fn run(command: KubeconfigCommand, system: System) -> Result<()> {
    match command {
        KubeconfigCommand::Add(args) => add::run(*args, system),
        KubeconfigCommand::Convert(args) => switch::run(Direction::Convert, &args, &system),
        KubeconfigCommand::Revert(args) => switch::run(Direction::Revert, &args, &system),
    }
}

fn paths(args: &FileArgs, env: &Env) -> Result<Paths> {
    Ok(Paths::find(args.kubeconfig.as_deref(), env)?.with_home_expanded(env))
}

/// Says what is being done. In a dry run that goes to stderr, so that stdout is the diff alone.
struct Reporter<'a> {
    log: &'a Log,
    dry_run: bool,
}

impl Reporter<'_> {
    fn say(&self, line: &str) -> Result<()> {
        if self.dry_run {
            self.log.tell(format_args!("(dry run) {line}"));
            return Ok(());
        }
        super::print(&format!("{line}\n"))
    }

    fn saved(&self, file: &File, saved: &Saved) -> Result<()> {
        match saved {
            Saved::Diff(diff) => super::print(diff),
            Saved::Written { backup: Some(backup) } => self.say(&format!(
                "Saved {}; the old contents are in {}",
                file.path.display(),
                backup.display()
            )),
            Saved::Written { backup: None } | Saved::Unchanged => Ok(()),
        }
    }
}

/// Saves `draft`, and only then reports its additions.
fn save_additions(editor: &Editor, draft: &Draft<'_>, added: &[Added], log: &Log) -> Result<()> {
    let reporter = Reporter { log, dry_run: editor.dry_run };
    let saved = draft.save(editor)?;
    for Added { context, file, effect, notes } in added {
        let path = editor.config.files[*file].path.display();
        reporter.say(&match effect {
            Effect::New => format!("Added new context {context} to {path}"),
            Effect::Updated => format!("Updated context {context} in {path}"),
            Effect::Unchanged => format!("Context {context} in {path} is up to date"),
        })?;
        notes.iter().for_each(|note| log.warn(format_args!("context {context}: {note}")));
    }
    saved.iter().try_for_each(|(file, saved)| reporter.saved(file, saved))
}

/// One error for all of `failures`, with their exit code if they agree on one.
fn fail_together(mut failures: Vec<Error>) -> Result<()> {
    let [first, _, ..] = &failures[..] else { return failures.pop().map_or(Ok(()), Err) };
    let agree = failures.iter().all(|failure| failure.kind == first.kind);
    let list: Vec<_> = failures.iter().map(|failure| format!("- {failure}")).collect();
    Err(Error::new(
        if agree { first.kind } else { Kind::Other },
        format!("{} parts failed", list.len()),
    )
    .remedy(list.join("\n")))
}
