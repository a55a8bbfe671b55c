//! Builds the summary that `setup` prints about the contexts that it wrote.

use std::collections::BTreeSet;

use super::written::WrittenContext;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::clusters::tunnels;
use crate::kubeconfig::{Draft, Effect};
use crate::system::text::printable;

pub fn tell(written: &[WrittenContext<'_>], draft: &Draft<'_>, report: &mut Report) {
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
            draft.home().display()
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
    report_tunnels(written, report);
    let unreachable = added.iter().find(|it| {
        it.cluster.is_private()
            && !draft.has_proxy_or_tunnel(&it.cluster.arn, it.cluster.endpoint.as_deref())
    });
    report.say_all(unreachable.iter().flat_map(|it| tunnels::how_to_reach(&it.context)));
}

/// Lists the new and changed tunnels. A team's file can name any program as a tunnel command, so
/// every command is shown in full.
fn report_tunnels(written: &[WrittenContext<'_>], report: &mut Report) {
    let tunnels: BTreeSet<_> =
        written.iter().filter_map(|it| it.names.last().zip(it.new_tunnel.as_ref())).collect();
    match tunnels.len() {
        0 => {}
        1 => report.say("1 cluster opens a tunnel when you use it, with this command:"),
        many => report
            .say(format!("{many} clusters open a tunnel when you use them, with these commands:")),
    }
    report.say_all(tunnels.iter().map(|(name, command)| format!("  {name}: {command}")));
}

fn table(rows: &[&WrittenContext<'_>]) -> Vec<String> {
    let endpoint = if rows.iter().any(|it| it.cluster.is_private()) { "ENDPOINT" } else { "" };
    let heading = ["CONTEXT", "CLUSTER", "ACCOUNT", "REGION", "ROLE", endpoint].map(String::from);
    let cells = rows.iter().map(|WrittenContext { context, cluster, role, .. }| {
        let endpoint = if cluster.is_private() { "private" } else { "" };
        [
            context.as_str(),
            &cluster.name,
            &role.account.to_string(),
            &cluster.region,
            &role.name,
            endpoint,
        ]
        .map(|text| printable(text).into_owned())
    });
    let lines: Vec<_> = [heading].into_iter().chain(cells).collect();
    let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max();
    let widths: Vec<_> = (0..lines[0].len()).filter_map(width).collect();
    let aligned = |cells: &[String; 6]| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    lines.iter().map(aligned).collect()
}
