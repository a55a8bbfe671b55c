//! `kubeconfig convert` and `kubeconfig revert`.

use std::collections::{BTreeSet, HashSet};

use super::{Reporter, fail_together, paths};
use crate::cli::SwitchArgs;
use crate::error::{Error, Result};
use crate::kubeconfig::program::{OwnCommand, find_on_path, is_path};
use crate::kubeconfig::{Direction, Editor, Report, Switch, Verdict};
use crate::system::{System, files};

pub fn run(direction: Direction, args: &SwitchArgs, system: &System) -> Result<()> {
    let System { env, log, .. } = system;
    let editor = Editor::open(&paths(&args.file, env)?, None, args.file.dry_run)?;
    let config = &editor.config;
    config.require_a_file()?;
    let context = args.context.as_deref().map(|name| config.require_context(Some(name)));
    let only = context.map(|context| config.user_of(context?)).transpose()?;
    let own = &OwnCommand::find(env)?;
    let switch = Switch { direction, absolute: args.file.absolute, only, own, env };
    let (verb, done) = match direction {
        Direction::Convert => ("convert", "Converted"),
        Direction::Revert => ("revert", "Reverted"),
    };

    let reporter = Reporter { log, dry_run: editor.dry_run };
    let (mut commands, mut failures, mut seen) = (BTreeSet::new(), Vec::new(), HashSet::new());
    // KUBECONFIG may list one file under two names.
    for file in config.files.iter().filter(|file| seen.insert(files::behind_links(&file.path))) {
        let Report { verdicts, saved } = match switch.apply(&editor, file) {
            Ok(report) => report,
            Err(error) => {
                failures.push(error);
                continue;
            }
        };
        for (user, verdict) in verdicts {
            match verdict {
                Verdict::Done => {}
                Verdict::Switched { from, to } => {
                    reporter.say(&format!("{done} {}: {from} -> {to}", user.name))?;
                    commands.insert(to);
                }
                Verdict::Left { why, advice } => {
                    let advice = advice.map(|advice| format!("\n  {advice}")).unwrap_or_default();
                    reporter
                        .say(&format!("Left {} ({}): {why}{advice}", user.name, user.origin))?;
                    if only.is_some() {
                        failures.push(Error::other(format!("cannot {verb} {}: {why}", user.name)));
                    }
                }
            }
        }
        reporter.saved(file, &saved)?;
    }

    for command in
        commands.iter().filter(|name| !is_path(name) && find_on_path(name, env).is_none())
    {
        log.warn(format_args!("{command} is not on PATH, so kubectl cannot run it"));
    }
    if commands.is_empty() && failures.is_empty() {
        reporter.say(&format!("Nothing to {verb}"))?;
    }
    fail_together(failures)
}
