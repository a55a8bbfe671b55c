//! Decides whether a newly added context becomes the current context. When several are added, the
//! user has to choose, because the first one could be an administrator role in production.

use super::apply::apply;
use super::entry_template::absolute;
use super::prompt::{self, Prompt};
use super::report::Report;
use crate::error::{Error, Result};
use crate::kubeconfig::{Draft, Kubeconfig, Paths};
use crate::system::{System, shell};

/// Chooses a current context if the kubeconfig has none.
pub struct CurrentContext {
    /// Whether the suggested kubectl command needs `--kubeconfig` to find the file.
    pub needs_path: bool,
}

/// The contexts of an edit that may become the current one.
#[derive(Default)]
pub struct Candidates {
    pub added: Vec<String>,
    /// Whether one of `added` may be selected, or offered to the user.
    pub may_select: bool,
    /// The context that the user or the team's file asked for.
    pub wanted: Option<String>,
}

impl CurrentContext {
    /// Runs [`apply`], and sets the current context if there is none.
    ///
    /// `change` may run twice. The user cannot be prompted while the lock is held, so a trial run
    /// on a copy first finds out which contexts to offer.
    pub fn apply(
        &self,
        paths: &Paths,
        system: &System,
        report: &mut Report,
        change: impl Fn(&mut Draft<'_>, &mut Report) -> Candidates,
    ) -> Result<()> {
        let home = paths.for_new_entries();
        let mut answer = None;
        if let Some(prompt) = Prompt::open().filter(|_| !report.is_dry_run()) {
            let config = Kubeconfig::load(paths)?;
            let mut trial = Draft::new(&config, home);
            let candidates = change(&mut trial, &mut Report::default());
            if trial.current_context().is_none()
                && candidates.may_select
                && candidates.choose(&trial).is_none()
            {
                answer = ask(&prompt, &candidates.added);
            }
        }
        let next_step = apply(paths, Some(home), system, report, |draft, report| {
            let candidates = change(draft, report);
            let added = &candidates.added;
            if let Some(current) = draft.current_context() {
                let switch = format!("The current context is still {current}. To switch, run:");
                let should_mention =
                    !added.is_empty() && draft.config.current_context() == Some(current);
                return Ok(should_mention.then_some((switch, "config use-context NAME")));
            }
            let answer = answer.as_deref().filter(|name| draft.has_context(name));
            if let Some(name) = answer.or(candidates.choose(draft)) {
                draft.set_current_context(name);
                return Ok(Some((
                    format!("The current context is {name}. Try it with:"),
                    "get namespaces",
                )));
            }
            let choose = "There is no current context. Choose one with:".into();
            Ok((!added.is_empty()).then_some((choose, "config use-context NAME")))
        })?;
        if let Some((lead, arguments)) = next_step.filter(|_| !report.is_dry_run()) {
            let path = self.needs_path.then(|| absolute(home));
            let option = path.iter().flat_map(|path| ["--kubeconfig", path]);
            let words: Vec<_> =
                ["kubectl"].into_iter().chain(option).chain(arguments.split(' ')).collect();
            report.close_with(&lead, &shell::command_line(&[], &words));
        }
        Ok(())
    }
}

impl Candidates {
    /// Returns the context that can be made current without asking the user, if there is one.
    fn choose(&self, draft: &Draft<'_>) -> Option<&str> {
        let had_none = draft.config.current_context().is_none();
        match (&self.wanted, &self.added[..]) {
            (Some(name), _) => Some(name),
            (None, [only]) if had_none && self.may_select => Some(only),
            (None, _) => None,
        }
    }
}

/// Asks which of the `added` contexts should be current. Returns `None` if none is chosen.
fn ask(prompt: &Prompt, added: &[String]) -> Option<String> {
    added.first()?;
    let question = format!(
        "{}Which context should kubectl use when you name none? For none, press Enter.",
        prompt::numbered(added)
    );
    prompt.ask("Context", &question, |answer| match prompt::pick(answer, added) {
        None if !answer.is_empty() => {
            Err(Error::usage("there is no such context").remedy("Type one of the numbers above."))
        }
        name => Ok(name.map(String::from)),
    })?
}
