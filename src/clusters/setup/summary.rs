//! What `setup` says of the contexts that it wrote.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries::WrittenContext;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::kubeconfig::Effect;
use crate::system::text::printable;

pub fn tell(written: &[WrittenContext<'_>], file: &Path, report: &mut Report) {
    let with = |effect| written.iter().filter(move |it| it.effect == effect);
    let added: Vec<_> = with(Effect::New).collect();
    let clusters: BTreeSet<_> = written.iter().map(|it| &it.cluster.arn).collect();
    let accounts: BTreeSet<_> = written.iter().map(|it| &it.role.account.id).collect();
    let found = format!(
        "Found {} in {}",
        count(clusters.len(), "cluster"),
        count(accounts.len(), "account")
    );
    if !added.is_empty() {
        report.say_all(table(&added));
        report.say("");
        report.say(format!(
            "{found}, and added {} to {}.",
            count(added.len(), "context"),
            file.display()
        ));
    } else if !written.is_empty() {
        report.say(format!("{found}. There is nothing new to add."));
    }
    let renamed = written
        .iter()
        .filter_map(|it| Some(format!("{} to {}", it.old_name.as_ref()?, it.context)));
    let updated = with(Effect::Updated).map(|it| it.context.clone());
    for (verb, names) in [("Renamed", Vec::from_iter(renamed)), ("Updated", updated.collect())] {
        if !names.is_empty() {
            report.say(format!("{verb} {}: {}.", count(names.len(), "context"), all_of(names)));
        }
    }
}

fn table(rows: &[&WrittenContext<'_>]) -> Vec<String> {
    let heading = ["CONTEXT", "CLUSTER", "ACCOUNT", "REGION", "ROLE"].map(String::from);
    let cells = rows.iter().map(|WrittenContext { context, cluster, role, .. }| {
        [context, &cluster.name, &role.account.to_string(), &cluster.region, &role.name]
            .map(|text| printable(text).into_owned())
    });
    let lines: Vec<_> = [heading].into_iter().chain(cells).collect();
    let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max();
    let widths: Vec<_> = (0..lines[0].len()).filter_map(width).collect();
    let aligned = |cells: &[String; 5]| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    lines.iter().map(aligned).collect()
}
