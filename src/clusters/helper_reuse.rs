//! Asks for the user's consent to `--reuse-helper`, or tells them about that option. Reuse is never
//! a default, because it stores a credential helper's answer and hides a change of identity.

use std::collections::BTreeSet;

use super::phrases::all_of;
use super::prompt::Prompt;
use super::report::Report;
use crate::auth::identity::SUGGESTED_REUSE;

/// Returns whether the user agrees to the reuse of the credential helpers that `helpers` returns.
/// It is called only if the user can be asked.
pub fn offer(report: &Report, helpers: impl FnOnce() -> BTreeSet<String>) -> bool {
    let Some(prompt) = Prompt::open().filter(|_| !report.is_dry_run()) else { return false };
    let helpers = helpers();
    let question = format!(
        "Your credentials come from {}, which will run each time that kubectl needs a token.\n\
         eks-token can reuse the answer for {SUGGESTED_REUSE} instead. Temporary credentials are then cached on disk,\n\
         and if the answer changes, as when you switch identities or folders, kubectl follows only after that time.",
        all_of(&helpers)
    );
    !helpers.is_empty() && prompt.confirm("Reuse the answer?", &question)
}

/// Says that `helpers` run on every call, and how to change that. `file_option` is the command's
/// own `--kubeconfig` option, if it had one.
pub fn point_out(helpers: &BTreeSet<String>, file_option: &str, report: &mut Report) {
    if !helpers.is_empty() {
        report.say(format!(
            "{} will run each time that kubectl needs a token. If that is slow or prompts you, reuse the answer with:",
            all_of(helpers)
        ));
        report.say(format!(
            "  eks-token kubeconfig convert --reuse-helper {SUGGESTED_REUSE}{file_option}"
        ));
    }
}
