//! The difference that one `setup` makes to a kubeconfig, and the report of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::claims::Claims;
use super::opinion::Reason;
use super::portal::Role;
use super::record::Change;
use crate::clusters::eks::Cluster;
use crate::clusters::phrases::{all_of, count};
use crate::clusters::report::Report;
use crate::clusters::tunnels;
use crate::system::text::printable;

#[derive(Default)]
pub struct Difference {
    pub written: Vec<WrittenContext>,
    /// The old and the new name of each context that was renamed.
    pub renamed: Vec<(String, String)>,
    /// The same for each context that only `--prune` would rename.
    pub outdated_names: Vec<(String, String)>,
    /// The contexts that no source wants, whether they were removed or kept.
    pub unwanted: BTreeMap<Reason, Vec<String>>,
    /// The contexts that `--remove` left, because the user has made them their own.
    pub left: BTreeSet<String>,
    /// The account ID, and the cluster's name and region, of every context that a source wants.
    pub wanted_clusters: Vec<(String, (String, String))>,
    /// The values of `AWS_CONFIG_FILE` in the entries that were removed.
    pub aws_config_files: BTreeSet<String>,
    /// Each disagreement between two sources, with the contexts that it concerns.
    pub conflicts: BTreeMap<String, Vec<String>>,
}

pub struct WrittenContext {
    pub name: String,
    /// The name that the context has if no other context is in its way.
    pub usual_name: String,
    /// `ACCOUNT/CLUSTER`, with the account as context names spell it.
    pub place: String,
    pub role: Role,
    pub cluster: Cluster,
    /// The positions of the context's sources in [`Claims::sources`].
    pub sources: Vec<usize>,
    pub is_new: bool,
    /// Whether a source wants the context, and AWS has shown its cluster in this run.
    pub is_wanted: bool,
    /// Whether the context connects to the cluster's own endpoint, with no proxy or tunnel.
    pub is_direct: bool,
    pub changes: Vec<Change>,
    /// The context's tunnel command, if this run added or changed it.
    pub new_tunnel: Option<String>,
}

impl Difference {
    /// `home` is the file that received the new contexts.
    pub fn tell(&self, claims: &Claims<'_>, home: &Path, report: &mut Report) {
        let found: Vec<_> = self.written.iter().filter(|it| it.is_wanted).collect();
        let added: Vec<_> = found.iter().copied().filter(|it| it.is_new).collect();
        let clusters: BTreeSet<_> = found.iter().map(|it| &it.cluster.arn).collect();
        let accounts: BTreeSet<_> = found.iter().map(|it| &it.role.account.id).collect();
        let lead = format!(
            "Found {} in {}",
            count(clusters.len(), "cluster"),
            count(accounts.len(), "account")
        );
        if !added.is_empty() {
            report.say_all(table(&added));
            report.say("");
            report.say(format!(
                "{lead}, and added {} to {}.",
                count(added.len(), "context"),
                home.display()
            ));
        } else if !found.is_empty() {
            report.say(format!("{lead}. There is nothing new to add."));
        }
        tell_of_names("context", &self.renamed, &self.outdated_names, report);
        let updated = self
            .written
            .iter()
            .filter(|it| !it.is_new && (!it.changes.is_empty() || it.new_tunnel.is_some()));
        tell_of_updates("context", updated.map(|it| (&*it.name, &*it.changes)).collect(), report);
        report_tunnels(&self.written, report);
        let unreachable = added.iter().find(|it| it.cluster.is_private() && it.is_direct);
        report.say_all(unreachable.iter().flat_map(|it| tunnels::how_to_reach(&it.name)));
        tell_of_unwanted("context", &self.unwanted, claims, report);
        report.say_all(line(
            "Left",
            "context",
            " that you made, or whose identity you changed",
            &Vec::from_iter(&self.left),
        ));
        self.conflicts.iter().for_each(|(conflict, contexts)| {
            report.warn(format!("{conflict}, in {}", all_of(contexts)))
        });
    }
}

/// Returns a line such as "Removed 2 contexts that are gone: a and b.", unless `names` is empty.
pub fn line(verb: &str, noun: &str, which: &str, names: &[impl ToString]) -> Option<String> {
    let list = all_of(names.iter().map(ToString::to_string));
    (!names.is_empty()).then(|| format!("{verb} {}{which}: {list}.", count(names.len(), noun)))
}

pub fn tell_of_names(
    noun: &str,
    renamed: &[(String, String)],
    outdated: &[(String, String)],
    report: &mut Report,
) {
    let pairs = |names: &[(String, String)]| {
        Vec::from_iter(names.iter().map(|(old, new)| format!("{old} to {new}")))
    };
    report.say_all(line("Renamed", noun, "", &pairs(renamed)));
    report.say_all(line("`eks-token setup --prune` would rename", noun, "", &pairs(outdated)));
}

/// Names the updated entries, and then each value that has changed or gone.
pub fn tell_of_updates(noun: &str, updated: Vec<(&str, &[Change])>, report: &mut Report) {
    report.say_all(line(
        "Updated",
        noun,
        "",
        &Vec::from_iter(updated.iter().map(|(name, _)| name)),
    ));
    let mut by_change = BTreeMap::<_, Vec<_>>::new();
    for (name, changes) in &updated {
        changes.iter().for_each(|change| by_change.entry(change).or_default().push(name));
    }
    for (Change { key, old, new }, names) in by_change {
        let what = match (old, new) {
            (Some(old), Some(new)) => format!("{key} was {old}, and is now {new}"),
            (None, Some(new)) => format!("{key} is now {new}"),
            (Some(old), None) => format!("{key} was {old}, and is gone"),
            (None, None) => format!("the {key} has changed"),
        };
        let place = if names.len() == updated.len() {
            String::new()
        } else {
            format!("in {}, ", all_of(names))
        };
        report.say(format!("  {place}{what}"));
    }
}

pub fn tell_of_unwanted(
    noun: &str,
    unwanted: &BTreeMap<Reason, Vec<String>>,
    claims: &Claims<'_>,
    report: &mut Report,
) {
    let verb = if claims.keep_because.is_some() { "Kept" } else { "Removed" };
    report.say_all(
        unwanted.iter().filter_map(|(reason, names)| line(verb, noun, reason.phrase(), names)),
    );
    report.say_all(
        claims.keep_because.filter(|_| !unwanted.is_empty()).map(|why| format!("  {why}")),
    );
}

/// Lists the new and changed tunnels. A team's file can name any program as a tunnel command, so
/// every command is shown in full.
fn report_tunnels(written: &[WrittenContext], report: &mut Report) {
    let tunnels: BTreeSet<_> =
        written.iter().filter_map(|it| Some((&it.place, it.new_tunnel.as_ref()?))).collect();
    match tunnels.len() {
        0 => {}
        1 => report.say("1 cluster opens a tunnel when you use it, with this command:"),
        many => report
            .say(format!("{many} clusters open a tunnel when you use them, with these commands:")),
    }
    report.say_all(tunnels.iter().map(|(name, command)| format!("  {name}: {command}")));
}

fn table(rows: &[&WrittenContext]) -> Vec<String> {
    let endpoint = if rows.iter().any(|it| it.cluster.is_private()) { "ENDPOINT" } else { "" };
    let heading = ["CONTEXT", "CLUSTER", "ACCOUNT", "REGION", "ROLE", endpoint].map(String::from);
    let cells = rows.iter().map(|WrittenContext { name, cluster, role, .. }| {
        let endpoint = if cluster.is_private() { "private" } else { "" };
        [
            name.as_str(),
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
