//! Selects which of the user's accounts and roles `setup` uses.

use std::collections::{BTreeMap, BTreeSet};

use super::names;
use super::pattern::Pattern;
use super::portal::{Account, Role};
use crate::clusters::phrases::{all_of, count};
use crate::clusters::prompt::{self, Prompt};
use crate::clusters::report::Report;
use crate::error::{Error, Result};
use crate::system::suggestion;

/// The values of `--account` or of `--role-name`.
pub struct Filter<'a> {
    pub values: &'a [String],
    /// Whether the values were typed on this run's command line, in which case one that matches
    /// nothing stops the run. Values from a team's file or from the last run may well name accounts
    /// or roles that this user does not have.
    pub is_typed: bool,
    /// Whether some of the items could not be listed.
    pub is_incomplete: bool,
}

impl Filter<'_> {
    pub fn accounts<'a>(
        &self,
        all: &'a [Account],
        report: &mut Report,
    ) -> Result<Vec<&'a Account>> {
        let shown = all.iter().map(|it| (it.name.as_str(), it.to_string())).collect();
        self.choose("account", "", all, names::of_account, &shown, report)
    }

    pub fn roles<'a>(&self, all: &'a [Role], report: &mut Report) -> Result<Vec<&'a Role>> {
        let shown = all.iter().map(|it| (it.name.as_str(), it.name.clone())).collect();
        self.choose(
            "role",
            " in the chosen accounts",
            all,
            |role| vec![role.name.clone()],
            &shown,
            report,
        )
    }

    /// Whether one of the values is `name` itself, with no wildcard.
    pub fn names_in_full(&self, name: &str) -> bool {
        let parts = self.values.iter().flat_map(|value| value.split(',').chain([value.as_str()]));
        parts.map(str::trim).any(|part| part.eq_ignore_ascii_case(name))
    }

    /// Returns the items that the patterns select, and reports patterns that match nothing. `shown`
    /// pairs each item's name with the text that error messages show for it, and `place` says where
    /// the items were listed.
    fn choose<'a, T>(
        &self,
        noun: &str,
        place: &str,
        all: &'a [T],
        names_of: impl Fn(&T) -> Vec<String>,
        shown: &BTreeSet<(&str, String)>,
        report: &mut Report,
    ) -> Result<Vec<&'a T>> {
        let names: Vec<_> = all.iter().map(names_of).collect();
        let matches_any = |pattern: &Pattern| names.iter().any(|it| pattern.matches(it));
        let patterns = self.values.iter().flat_map(|value| match Pattern::exactly(value) {
            whole if matches_any(&whole) => vec![whole],
            _ => Pattern::list(value).collect(),
        });
        let patterns: Vec<_> = patterns.collect();
        let chosen = all.iter().zip(&names).filter(|(_, names)| Pattern::choose(&patterns, names));
        let chosen: Vec<_> = chosen.map(|(item, _)| item).collect();
        // If nothing was listed or a listing failed, a pattern may name exactly what is missing, so
        // unmatched patterns are not reported.
        if all.is_empty() || self.is_incomplete {
            return Ok(chosen);
        }

        let list = || format!("It shows {}.", all_of(shown.iter().map(|(_, title)| title)));
        let mut has_failed = false;
        for Pattern { text, excludes, .. } in patterns.iter().filter(|it| !matches_any(it)) {
            let hint = suggestion::for_name(text, shown.iter().map(|(name, _)| *name));
            let error =
                Error::config(format!("the access portal shows you no {noun} {text:?}{place}"));
            match hint {
                _ if self.is_typed => return Err(error.remedy(hint.unwrap_or_else(list))),
                _ if chosen.is_empty() && !excludes => {
                    report.fail(error.remedy(hint.unwrap_or_else(list)));
                    has_failed = true;
                }
                _ => report.warn(error.message()),
            }
        }
        if chosen.is_empty() && !has_failed {
            let patterns = all_of(self.values.iter().map(|value| format!("{value:?}")));
            report.fail(
                Error::config(format!("no {noun} in the access portal fits {patterns}"))
                    .remedy(list()),
            );
        }
        Ok(chosen)
    }
}

/// Prompts for the role names to use. Returns an empty list, which selects every role, if there is
/// only one name or no terminal.
///
/// The user is asked because getting a role's credentials shows up in the account's audit trail,
/// and for an emergency role it may page someone.
pub fn ask_for_roles(roles: &[Role]) -> Result<Vec<String>> {
    let mut accounts = BTreeMap::<_, Vec<_>>::new();
    roles
        .iter()
        .for_each(|role| accounts.entry(role.name.as_str()).or_default().push(&role.account.name));
    let Some(prompt) = Prompt::open().filter(|_| accounts.len() > 1) else { return Ok(Vec::new()) };
    let names: Vec<_> = accounts.keys().copied().collect();
    let lines = accounts.iter().map(|(name, accounts)| match accounts.len() {
        ..=3 => format!("{name}, in {}", all_of(accounts)),
        many => format!("{name}, in {}", count(many, "account")),
    });
    let question = format!(
        "You have these roles:\n{}Which do you use with Kubernetes? setup gets credentials for those only.",
        prompt::numbered(lines)
    );
    let answer = prompt.ask("Roles (numbers, or all)", &question, |answer| {
        let words = answer.split([',', ' ']).filter(|word| !word.is_empty());
        let all = |word: &str| (word == "*" || word.eq_ignore_ascii_case("all")).then_some("*");
        let picked = words.map(|word| prompt::pick(word, &names).or(all(word)).map(String::from));
        picked.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()).ok_or_else(|| {
            Error::usage("that names no role")
                .remedy("Type numbers from the list, such as 1 2, or the word all.")
        })
    });
    answer.ok_or_else(|| {
        Error::config("no role was chosen")
            .remedy("Pass --role-name NAME, or --role-name '*' for all.")
    })
}
