//! The `convert` and `revert` commands' edits, which change the program that an `exec` entry runs
//! and as little else as possible.

mod convert;
mod decision;
mod helpers;
mod originals;
mod revert;

use std::collections::{BTreeSet, HashMap};

use decision::{ArgumentsChange, Change, Decision, ExecEntry, skipped_with_advice};
pub use decision::{REUSE_HELPER, SwitchOutcome};
use helpers::HelperFinder;
use originals::Originals;

use super::editor::{Editor, Saved};
use super::entries::User;
use super::exec;
use super::file::File;
use super::file_draft::FileDraft;
use super::kuberc::Kuberc;
use super::program::OwnCommand;
use super::yaml::{Document, Node, ScalarChange};
use crate::error::Result;
use crate::system::Env;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction<'a> {
    /// Switches to eks-token.
    Convert(Conversion<'a>),
    /// Switches back to the AWS CLI or aws-iam-authenticator.
    Revert,
}

/// The options that only `convert` has.
#[derive(Clone, Copy, PartialEq)]
pub struct Conversion<'a> {
    /// Whether to include entries that run the AWS CLI or aws-iam-authenticator through a wrapper.
    pub wrapped: bool,
    /// The value to write for `--sign-in`.
    pub sign_in: Option<&'a str>,
    pub reuse_helper: ReuseHelper<'a>,
}

/// What `convert` does about `--reuse-helper` in an entry whose identity comes from a credential
/// helper.
#[derive(Clone, Copy, PartialEq)]
pub enum ReuseHelper<'a> {
    Unchanged,
    /// The user accepted our offer. It covers the entries that are converted now, unless the entry
    /// or its profile has a setting already.
    Accepted,
    /// The user gave this value for every such entry.
    Given(&'a str),
}

/// The settings of one run of `convert` or `revert`.
pub struct Switch<'a> {
    pub direction: Direction<'a>,
    /// Whether to write the program's full path instead of its name.
    pub absolute: bool,
    /// The only kubeconfig user to switch, or `None` to switch all of them.
    pub only: Option<&'a User>,
    pub own: &'a OwnCommand,
    pub env: &'a Env,
}

/// The result of switching the entries of one file.
pub struct Switched<'a> {
    pub outcomes: Vec<(&'a User, SwitchOutcome)>,
    pub saved: Saved,
}

impl<'a> Switch<'a> {
    pub fn apply(&self, editor: &Editor, file: &'a File) -> Result<Switched<'a>> {
        let old_originals = Originals::load(&file.path);
        let mut new_originals = old_originals.clone();
        let (mut outcomes, mut values, mut new_args) = (Vec::new(), Vec::new(), HashMap::new());
        let decisions = self.decide_all(file, &old_originals);
        self.check_kubectl_would_run(&decisions).map_err(|error| {
            error.context(format_args!("left {} as it is", file.path.display()))
        })?;
        for (user, decision) in decisions {
            let outcome = decision.map(|change| {
                let outcome = describe(&change);
                new_originals.set(&user.name, change.original);
                values.extend(change.values);
                new_args.extend(change.arguments.map(|change| (&user.name, change)));
                outcome
            });
            outcomes.push((user, outcome.unwrap_or_else(|outcome| outcome)));
        }
        if values.is_empty() && new_args.is_empty() {
            return Ok(Switched { outcomes, saved: Saved::Unchanged });
        }
        let mut draft = FileDraft::with_values(file, &values)?;
        for (position, user) in file.users.iter().enumerate() {
            if let Some(ArgumentsChange { first, args, .. }) = new_args.remove(&user.name)
                && let Some(fields) = draft.user_mut(position)
            {
                exec::set_arguments(fields, |old| [&old[..first], &args].concat());
            }
        }
        if new_originals == old_originals || editor.is_dry_run() {
            return Ok(Switched { outcomes, saved: editor.save(&draft)? });
        }

        // The recorded originals must cover every converted entry, even if this process is killed
        // half-way. So they are stored before a conversion and removed after a revert. A leftover
        // record is harmless, so failing to remove one is not an error.
        let saved = if self.direction == Direction::Revert {
            editor.save(&draft).inspect(|_| drop(new_originals.store()))
        } else {
            new_originals.store().map_err(|cause| {
                file.cannot_edit(format!("cannot note the old commands beside it: {cause}"))
            })?;
            editor.save(&draft).inspect_err(|_| drop(old_originals.store()))
        };
        Ok(Switched { outcomes, saved: saved? })
    }

    /// Returns the programs of the credential helpers for which reuse can be offered, if the entries
    /// of `file` are switched.
    pub fn helpers_to_reuse(&self, file: &'a File) -> impl Iterator<Item = String> {
        let decisions = self.decide_all(file, &Originals::load(&file.path));
        decisions.into_iter().filter_map(|(_, decision)| decision.ok()?.helper_to_reuse)
    }

    /// Fails if kubectl's preferences (kuberc) allow an entry's current command but would block its
    /// new one.
    fn check_kubectl_would_run(&self, decisions: &[(&User, Decision<'_>)]) -> Result<()> {
        let Ok(Some(kuberc)) = Kuberc::load(self.env) else { return Ok(()) };
        let replacements = decisions.iter().filter_map(|(user, decision)| {
            let old = user.exec.as_ref()?.command.as_str();
            let mut values = decision.as_ref().ok()?.values.iter();
            Some((old, values.find(|it| it.node.text() == Some(old))?.value.as_str()))
        });
        let distinct = BTreeSet::from_iter(replacements).into_iter();
        distinct
            .filter(|(old, _)| kuberc.check(old).is_ok())
            .try_for_each(|(_, new)| kuberc.check(new))
    }

    fn decide_all(&self, file: &'a File, originals: &Originals) -> Vec<(&'a User, Decision<'a>)> {
        let nodes = file.document.root().get("users").and_then(Node::items).unwrap_or_default();
        let is_chosen = |user: &User| self.only.is_none_or(|only| std::ptr::eq(only, user));
        let chosen = file.users.iter().zip(nodes).filter(|(user, _)| is_chosen(user));
        let helpers = HelperFinder::default();
        let decide = |user: &'a User, node: &'a Node| {
            let node = node.get("user").and_then(|user| user.get("exec"));
            let Some((exec, node)) = user.exec.as_ref().zip(node) else {
                return Err(SwitchOutcome::Unrelated {
                    why: "it runs no credential plugin".into(),
                });
            };
            let (document, original) = (&file.document, originals.get(&user.name));
            let entry = ExecEntry { exec, node, document, original, own: self.own, env: self.env };
            match self.direction {
                Direction::Convert(conversion) => {
                    convert::decide(&entry, self.absolute, conversion, &helpers)
                }
                Direction::Revert => revert::decide(&entry, self.absolute),
            }
        };
        let mut decisions: Vec<_> = chosen.map(|(user, node)| (user, decide(user, node))).collect();
        skip_conflicting_changes(&file.document, &mut decisions);
        decisions
    }
}

fn describe(change: &Change<'_>) -> SwitchOutcome {
    let version =
        |text: &str| text.strip_prefix("client.authentication.k8s.io/").map(str::to_owned);
    let (mut changes, mut command) = (Vec::new(), None);
    for ScalarChange { node, value, .. } in &change.values {
        let old = node.text().unwrap_or_default();
        changes.push(match version(old).zip(version(value)) {
            Some((old, new)) => format!("apiVersion {old} -> {new}"),
            None => format!("{old} -> {}", command.insert(value.clone())),
        });
    }
    changes.extend(change.arguments.as_ref().map(|it| it.description.clone()));
    SwitchOutcome::Switched { changes, command, helper_to_reuse: change.helper_to_reuse.clone() }
}

/// Skips the entries whose change would also affect others. A YAML anchor can share one value among
/// many entries, so a value is changed only if every use of it needs the same new value.
fn skip_conflicting_changes(document: &Document, decisions: &mut [(&User, Decision<'_>)]) {
    let change_key = |value: &ScalarChange<'_>| (value.node.position(), value.value.clone());
    let count_changes = |decisions: &[(&User, Decision<'_>)]| {
        let mut change_counts: HashMap<_, usize> = HashMap::new();
        for change in decisions.iter().filter_map(|(_, decision)| decision.as_ref().ok()) {
            change
                .values
                .iter()
                .for_each(|value| *change_counts.entry(change_key(value)).or_default() += 1);
        }
        change_counts
    };
    let mut change_counts = count_changes(decisions);
    let mut use_counts: HashMap<usize, usize> =
        change_counts.keys().map(|(position, _)| (*position, 0)).collect();
    let sections = ["clusters", "contexts", "users", "current-context"];
    for section in sections.into_iter().filter_map(|key| document.root().get(key)) {
        section.for_each_scalar(&mut |scalar| {
            use_counts.entry(scalar.position()).and_modify(|count| *count += 1);
        });
    }
    // Skipping an entry cancels all its changes, which may block other entries that share a value
    // with it. Repeat until no more entries are skipped.
    loop {
        let all_uses_agree = |value: &ScalarChange<'_>| {
            change_counts.get(&change_key(value)) == use_counts.get(&value.node.position())
        };
        for (_, decision) in decisions.iter_mut() {
            if decision.as_ref().is_ok_and(|change| !change.values.iter().all(all_uses_agree)) {
                *decision = Err(skipped_with_advice(
                    "a YAML anchor shares its command or apiVersion with entries that stay as they are",
                    "Switch them all at once, or give this one values of its own.",
                ));
            }
        }
        let remaining = count_changes(decisions);
        if remaining == change_counts {
            return;
        }
        change_counts = remaining;
    }
}
