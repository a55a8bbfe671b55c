//! What `setup` says when it is done.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries::WrittenContext;
use super::search::RoleCluster;
use crate::clusters::entry::absolute;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::kubeconfig::Effect;
use crate::system::shell;
use crate::system::text::printable;

pub struct Summary<'a> {
    pub rows: &'a [WrittenContext<'a>],
    /// The context to try first.
    pub first: Option<&'a WrittenContext<'a>>,
    /// The context that was current before.
    pub current: Option<&'a str>,
}

impl Summary<'_> {
    pub fn tell_what_was_added(&self, file: &Path, report: &mut Report) {
        let with = |effect| self.rows.iter().filter(move |row| row.effect == effect);
        let added: Vec<_> = with(Effect::New).collect();
        let clusters: BTreeSet<_> = self.rows.iter().map(|row| &row.found.cluster.arn).collect();
        let accounts: BTreeSet<_> =
            self.rows.iter().map(|row| &row.found.role.account.id).collect();
        let found = format!(
            "Found {} in {}",
            count(clusters.len(), "cluster"),
            count(accounts.len(), "account")
        );
        if !added.is_empty() {
            table(&added).into_iter().for_each(|line| report.say(line));
            report.say("");
            report.say(format!(
                "{found}, and added {} to {}.",
                count(added.len(), "context"),
                file.display()
            ));
        } else if !self.rows.is_empty() {
            report.say(format!("{found}. There is nothing new to add."));
        }
        let updated: Vec<_> = with(Effect::Updated).map(|row| &row.context).collect();
        if !updated.is_empty() {
            report.say(format!(
                "Updated {}: {}.",
                count(updated.len(), "context"),
                all_of(updated)
            ));
        }
    }

    /// `file` is the kubeconfig, if kubectl would not find it by itself.
    pub fn tell_what_to_run(&self, file: Option<&Path>, report: &mut Report) {
        let Some(WrittenContext { context, effect, .. }) = self.first else { return };
        let file = file.map(absolute);
        let kubectl = |words: &[&str]| {
            let option = file.iter().flat_map(|file| ["--kubeconfig", file]);
            let words: Vec<_> =
                ["kubectl"].into_iter().chain(option).chain(words.iter().copied()).collect();
            format!("  {}", shell::command_line(&[], &words))
        };
        let lines = match self.current {
            None => [
                format!("The current context is {context}. Try it with:"),
                kubectl(&["get", "namespaces"]),
            ],
            Some(current) if *effect == Effect::New => [
                format!("The current context is still {current}. To switch, run:"),
                kubectl(&["config", "use-context", context]),
            ],
            Some(_) => return,
        };
        report.say("");
        lines.into_iter().for_each(|line| report.say(line));
    }
}

fn table(rows: &[&WrittenContext<'_>]) -> Vec<String> {
    let heading = ["CONTEXT", "CLUSTER", "ACCOUNT", "REGION", "ROLE"].map(String::from);
    let cells = rows.iter().map(
        |WrittenContext { context, found: RoleCluster { cluster, role }, .. }| {
            [context, &cluster.name, &role.account.to_string(), &cluster.region, &role.name]
                .map(|text| printable(text).into_owned())
        },
    );
    let lines: Vec<_> = [heading].into_iter().chain(cells).collect();
    let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max();
    let widths: Vec<_> = (0..lines[0].len()).filter_map(width).collect();
    let aligned = |cells: &[String; 5]| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    lines.iter().map(aligned).collect()
}
