//! `eks update-kubeconfig`: adds a cluster as `kubeconfig add` does, but takes the AWS CLI's flags,
//! and names the entries and chooses the file as the AWS CLI does.

use crate::auth::arguments::{CacheArgs, eks_name};
use crate::auth::caller::Caller;
use crate::auth::identity::non_blank;
use crate::auth::sources::{Interaction, Purpose};
use crate::cli::{TunnelChoiceArgs, UpdateArgs};
use crate::clusters::add::{self, FoundCluster};
use crate::clusters::eks::Cluster;
use crate::clusters::entry_template::{EntrySettings, EntryTemplate};
use crate::clusters::tunnels::TunnelPlanner;
use crate::clusters::{self, Report};
use crate::commands::print;
use crate::error::Result;
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Draft, Kubeconfig, Paths, Saved, UserName};
use crate::system::System;

pub fn run(args: UpdateArgs, system: &System) -> Result<()> {
    args.globals.check()?;
    let paths = Paths::find_for_edit(args.file.edit.kubeconfig.as_deref(), &system.env)?;
    let (addition, cluster) = look_up(&args, system)?;
    let tunnel = TunnelChoiceArgs::default().to_choice(addition.address.proxy_url.is_some())?;
    let arn = addition.cluster_arn.clone();
    let mut report = Report::new("add the cluster", args.file.edit.dry_run);
    let write = |draft: &mut Draft<'_>, report: &mut Report| {
        draft.set_file_for_new_entries(draft.config.file_of_cluster(&arn).unwrap_or(paths.first()));
        let tunnel = TunnelPlanner::new(draft.config).plan(&arn, &cluster, &tunnel)?;
        add::add_context(addition, tunnel.as_ref(), draft, report)
            .map(|added| draft.set_current_context(&added.context))
    };
    if report.is_dry_run() {
        // For a dry run, the AWS CLI prints the whole of the one file that it would write. Do the
        // same, because scripts save that output as a kubeconfig.
        let all = Kubeconfig::load(&paths)?;
        let path = all.file_of_cluster(&arn).unwrap_or(paths.first());
        let single_file = Kubeconfig::load(&Paths::find(Some(path), &system.env)?)?;
        let mut draft = Draft::new(&single_file, path);
        write(&mut draft, &mut report)?;
        report.saved(path, Saved::Preview(draft.without_secrets(&arn)?));
    } else {
        clusters::apply(&paths, Some(paths.first()), system, &mut report, write)?;
    }
    report.finish(&system.log, print)
}

fn look_up(args: &UpdateArgs, system: &System) -> Result<(Addition, Cluster)> {
    let name = eks_name(args.name.clone())?;
    let (identity, lookup_identity) = args.identities()?;
    let template = EntryTemplate {
        own: OwnCommand::find(&system.env)?,
        absolute: args.file.absolute,
        // If the entry is later reverted to the AWS CLI, it needs `--output json`. Otherwise the
        // AWS CLI would use the profile's `output` setting.
        verb: &["eks", "get-token", "--output", "json"],
        cache: Default::default(),
    };
    let cache = CacheArgs::default().into_options(&system.env)?;
    let caller = Caller::new(
        system.clone(),
        lookup_identity,
        cache,
        Interaction::new(Purpose::Attended, None)?,
    );
    let FoundCluster { cluster, identity: pinned, .. } = add::find_one(&caller, &identity, &name)?;
    add::warn_of_environment_keys(&identity, system);

    let [alias, user, proxy_url] =
        [&args.alias, &args.user_alias, &args.proxy_url].map(|it| non_blank(it.clone()));
    let addition = Addition {
        context: alias.or(user.clone()).unwrap_or_else(|| cluster.arn.clone()),
        user: user.map_or(UserName::ClusterArn, UserName::Given),
        ..template.addition(
            &cluster,
            &pinned,
            &EntrySettings { proxy_url, ..EntrySettings::default() },
        )
    };
    Ok((addition, cluster))
}
