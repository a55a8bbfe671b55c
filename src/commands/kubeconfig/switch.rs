//! `kubeconfig convert` and `kubeconfig revert`: switch exec entries to eks-token, and back to the
//! AWS CLI or aws-iam-authenticator.

use std::collections::{BTreeSet, HashSet};

use crate::cli::SwitchArgs;
use crate::clusters::Report;
use crate::clusters::phrases::count_are;
use crate::commands::print;
use crate::error::{Error, Result};
use crate::kubeconfig::program::{OwnCommand, find_on_path, is_path};
use crate::kubeconfig::{Direction, Editor, Paths, Switch, SwitchOutcome, Switched};
use crate::system::{System, files};

pub fn run(
    direction: Direction,
    sign_in: Option<&str>,
    args: &SwitchArgs,
    system: &System,
) -> Result<()> {
    let System { env, log, .. } = system;
    let paths = Paths::find_for_edit(args.file.edit.kubeconfig.as_deref(), env)?;
    let own = &OwnCommand::find(env)?;
    let mut report = Report::new("switch every entry", args.file.edit.dry_run);
    let commands = Editor::edit(&paths, None, args.file.edit.dry_run, system, |editor| {
        let config = &editor.config;
        config.require_a_file()?;
        let context = args.context.as_deref().map(|name| config.require_context(Some(name)));
        let only = context.map(|context| config.user_of(context?)).transpose()?;
        let switch = Switch { direction, absolute: args.file.absolute, sign_in, only, own, env };
        Ok(switch_all(editor, &switch, &mut report))
    })?;
    for name in commands.iter().filter(|name| !is_path(name) && find_on_path(name, env).is_none()) {
        report.warn(format!("{name} is not on PATH, so kubectl cannot run it"));
    }
    report.finish(log, print)
}

/// Switches the entries in every kubeconfig file. Returns the `command` values that were written,
/// so that the caller can check that they are on PATH.
fn switch_all<'a>(
    editor: &'a Editor,
    switch: &Switch<'a>,
    report: &mut Report,
) -> BTreeSet<String> {
    let (verb, done) = match switch.direction {
        Direction::Convert { .. } => ("convert", "Converted"),
        Direction::Revert => ("revert", "Reverted"),
    };
    let (mut commands, mut seen) = (BTreeSet::new(), HashSet::new());
    let (mut switched, mut unrelated) = (0, 0);
    // KUBECONFIG may list one file under two names.
    for file in
        editor.config.files.iter().filter(|file| seen.insert(files::resolve_links(&file.path)))
    {
        let Switched { outcomes, saved } = match switch.apply(editor, file) {
            Ok(outcome) => outcome,
            Err(error) => {
                report.fail(error);
                continue;
            }
        };
        for (user, outcome) in outcomes {
            let (why, advice) = match outcome {
                SwitchOutcome::Done => continue,
                SwitchOutcome::Switched { changes, command } => {
                    report.say(format!("{done} {} ({}).", user.name, changes.join(", ")));
                    commands.extend(command);
                    switched += 1;
                    continue;
                }
                SwitchOutcome::Unrelated { .. } if switch.only.is_none() => {
                    unrelated += 1;
                    continue;
                }
                SwitchOutcome::Unrelated { why } => (why, None),
                SwitchOutcome::Left { why, advice } => (why, advice),
            };
            report.say(format!("Left {} ({}) as it is: {why}.", user.name, user.origin));
            advice.iter().for_each(|advice| report.say(format!("  {advice}")));
            if switch.only.is_some() {
                report.fail(Error::other(format!("cannot {verb} {}: {why}", user.name)));
            }
        }
        report.saved(&file.path, saved);
    }
    if unrelated > 0 {
        report.say(format!("Left {} not for EKS.", count_are(unrelated, "user", " that")));
    }
    if switched == 0 && !report.has_failed() {
        report.say(format!("There is nothing to {verb}."));
    }
    commands
}
