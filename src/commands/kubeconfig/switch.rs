//! `kubeconfig convert` and `kubeconfig revert`: switch exec entries to eks-token, and back to the
//! AWS CLI or aws-iam-authenticator.

use std::collections::{BTreeSet, HashSet};

use crate::cli::SwitchArgs;
use crate::clusters::phrases::count_are;
use crate::clusters::{Report, helper_reuse};
use crate::commands::print;
use crate::error::{Error, Result};
use crate::kubeconfig::program::{OwnCommand, find_on_path, is_path};
use crate::kubeconfig::{
    Conversion, Direction, Editor, Kubeconfig, Paths, ReuseHelper, Switch, SwitchOutcome, Switched,
    User,
};
use crate::system::{System, files, shell};

/// What the switched entries have in common, for the end of the report.
#[derive(Default)]
struct Summary {
    /// The `command` values that were written.
    commands: BTreeSet<String>,
    helpers_to_reuse: BTreeSet<String>,
}

pub fn run(mut direction: Direction<'_>, args: &SwitchArgs, system: &System) -> Result<()> {
    let System { env, log, .. } = system;
    let (edit, absolute) = (&args.file.edit, args.file.absolute);
    let paths = Paths::find_for_edit(edit.kubeconfig.as_deref(), env)?;
    let own = &OwnCommand::find(env)?;
    let mut report = Report::new("switch every entry", edit.dry_run);

    // The user cannot be prompted while the kubeconfig's lock is held.
    if let Direction::Convert(
        conversion @ Conversion { reuse_helper: ReuseHelper::Unchanged, .. },
    ) = direction
    {
        let helpers = || {
            let config = Kubeconfig::load_readable(&paths);
            let Ok(only) = chosen_user(&config, args) else { return BTreeSet::new() };
            let switch = Switch { direction, absolute, only, own, env };
            config.files.iter().flat_map(|file| switch.helpers_to_reuse(file)).collect()
        };
        if helper_reuse::offer(&report, helpers) {
            direction = Direction::Convert(Conversion {
                reuse_helper: ReuseHelper::Accepted,
                ..conversion
            });
        }
    }
    let summary = Editor::edit(&paths, None, edit.dry_run, system, |editor| {
        editor.config.require_a_file()?;
        let only = chosen_user(&editor.config, args)?;
        Ok(switch_all(editor, &Switch { direction, absolute, only, own, env }, &mut report))
    })?;
    for name in &summary.commands {
        if !is_path(name) && find_on_path(name, env).is_none() {
            report.warn(format!("{name} is not on PATH, so kubectl cannot run it"));
        }
    }
    if direction != Direction::Revert && !summary.commands.is_empty() {
        say_what_was_gained(&summary, args, &mut report);
    }
    report.finish(log, print)
}

/// Returns the kubeconfig user of `--context`, or `None` if every user is to be switched.
fn chosen_user<'a>(config: &'a Kubeconfig, args: &SwitchArgs) -> Result<Option<&'a User>> {
    let context = args.context.as_deref().map(|name| config.require_context(Some(name)));
    context.map(|context| config.user_of(context?)).transpose()
}

fn say_what_was_gained(summary: &Summary, args: &SwitchArgs, report: &mut Report) {
    let context = args.context.iter().map(|name| format!(" --context {}", shell::quote(name)));
    let options = context.collect::<String>() + &args.file.edit.file_option();
    if !report.is_dry_run() {
        report.say("");
        report.say("kubectl now gets its tokens from eks-token, which starts in milliseconds and caches what it can.");
        report.say("Your AWS profiles and sign-ins are unchanged, and `eks-token kubeconfig revert` undoes this.");
        report.close_with("Check that it works with:", &format!("eks-token doctor{options}"));
    }
    helper_reuse::point_out(&summary.helpers_to_reuse, &options, report);
}

/// Switches the entries in every kubeconfig file.
fn switch_all<'a>(editor: &'a Editor, switch: &Switch<'a>, report: &mut Report) -> Summary {
    let (verb, done) = match switch.direction {
        Direction::Convert(_) => ("convert", "Converted"),
        Direction::Revert => ("revert", "Reverted"),
    };
    let (mut summary, mut seen) = (Summary::default(), HashSet::new());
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
                SwitchOutcome::Switched { changes, command, helper_to_reuse } => {
                    report.say(format!("{done} {} ({}).", user.name, changes.join(", ")));
                    summary.commands.extend(command);
                    summary.helpers_to_reuse.extend(helper_to_reuse);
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
    summary
}
