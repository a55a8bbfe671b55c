//! Decides whether a newly added context becomes the current context. When several are added, the
//! user has to choose, because the first one could be an administrator role in production.

use super::apply::apply;
use super::entry_template::absolute;
use super::prompt::{self, Prompt};
use super::report::Report;
use crate::error::{Error, Result};
use crate::kubeconfig::{Draft, Kubeconfig, Paths};
use crate::system::{System, shell};

/// Says how to choose a current context if the kubeconfig has none.
#[derive(Default)]
pub struct CurrentContext<'a> {
    /// The context that the user or the team's file asked for.
    pub wanted: Option<&'a str>,
    /// Whether the command makes other edits that also add contexts. If so, a single context added
    /// by this edit is not made current automatically.
    pub is_one_of_several: bool,
    /// Whether the suggested kubectl command needs `--kubeconfig` to find the file.
    pub needs_path: bool,
}

impl CurrentContext<'_> {
    /// Runs [`apply`], and sets the current context if there is none. `change` returns the names of
    /// the contexts that it added.
    ///
    /// `change` may run twice. The user cannot be prompted while the lock is held, so a trial run
    /// on a copy first finds out which contexts to offer.
    pub fn apply(
        &self,
        paths: &Paths,
        system: &System,
        report: &mut Report,
        change: impl Fn(&mut Draft<'_>, &mut Report) -> Vec<String>,
    ) -> Result<()> {
        let home = paths.for_new_entries();
        let mut answer = None;
        if let Some(prompt) = Prompt::open().filter(|_| !report.is_dry_run()) {
            let config = Kubeconfig::load(paths)?;
            let mut trial = Draft::new(&config, home);
            let added = change(&mut trial, &mut Report::default());
            if trial.current_context().is_none() && self.choose(&trial, &added).is_none() {
                answer = ask(&prompt, &added);
            }
        }
        let next_step = apply(paths, Some(home), system, report, |draft, report| {
            let added = change(draft, report);
            if let Some(current) = draft.current_context() {
                let switch = format!("The current context is still {current}. To switch, run:");
                let should_mention =
                    !added.is_empty() && draft.config.current_context() == Some(current);
                return Ok(should_mention.then_some((switch, "config use-context NAME")));
            }
            let answer = answer.as_deref().filter(|name| draft.has_context(name));
            if let Some(name) = answer.or(self.choose(draft, &added)) {
                draft.set_current_context(name);
                return Ok(Some((
                    format!("The current context is {name}. Try it with:"),
                    "get namespaces",
                )));
            }
            if let Some(name) = self.wanted {
                report.warn(format!(
                    "you have no context {name}, so it was not made the current one"
                ));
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

    /// Returns the context that can be made current without asking the user, if there is one.
    fn choose<'n>(&'n self, draft: &Draft<'_>, added: &'n [String]) -> Option<&'n str> {
        let had_none = draft.config.current_context().is_none();
        match (self.wanted, added) {
            (Some(name), _) => Some(name).filter(|name| draft.has_context(name)),
            (None, [only]) if had_none && !self.is_one_of_several => Some(only),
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
