//! `eks update-kubeconfig`: `add` with the AWS CLI's flags, entry names and choice of file.

use super::lookup::{self, warn_of_environment_keys};
use super::report::Report;
use crate::aws::settings::Service;
use crate::cli::{self, CacheArgs, RoleArgs, UpdateArgs, given};
use crate::credentials::Caller;
use crate::error::Result;
use crate::identity::{OptionArgs, Options};
use crate::kubeconfig::program::OwnCommand;
use crate::kubeconfig::{Addition, Address, Draft, Editor, Paths, UserName};
use crate::sources::{Interaction, Purpose};
use crate::system::System;

pub fn run(args: UpdateArgs, system: System) -> Result<()> {
    args.globals.check()?;
    let name = cli::eks_name(args.name)?;
    let options = OptionArgs {
        role_arns: args.role_arn.into_iter().collect(),
        ca_bundle: args.ca_bundle,
        endpoint_url: args.endpoint_url,
        ..OptionArgs::default()
    };
    let identity = RoleArgs { options, mfa_code: None }.into_options(
        args.profile,
        args.region,
        Service::Eks,
    )?;
    let paths = Paths::to_edit(args.file.edit.kubeconfig.as_deref(), &system.env)?;
    let own = OwnCommand::find(&system.env)?;

    let finder = cli::not_empty("--assume-role-arn", args.assume_role_arn)?;
    let finder = OptionArgs { role_arns: finder.into_iter().collect(), ..OptionArgs::default() };
    let role_arns = finder.parse(None, None)?.role_arns;
    let options = Options {
        session_name: role_arns.first().map(|_| "EKSDescribeClusterSession".into()),
        role_arns,
        ..identity.clone()
    };
    let cache = CacheArgs::default().into_options(&system.env)?;
    let caller = Caller::new(system, options, cache, Interaction::new(Purpose::Attended, None)?);
    let found = lookup::one(&caller, &identity, &name)?;
    warn_of_environment_keys(&identity, caller.system());

    let user = given(args.user_alias);
    let arn = &found.cluster.arn;
    let addition = Addition {
        address: Address { proxy_url: given(args.proxy_url), ..lookup::address_of(&found.cluster) },
        context: given(args.alias).or(user.clone()).unwrap_or_else(|| arn.clone()),
        user: user.map_or(UserName::ClusterArn, UserName::Given),
        // Without `--output json`, an entry that is reverted would follow the profile's output setting.
        ..found.addition(own.spelled(args.file.absolute), &["eks", "get-token", "--output", "json"])
    };

    let (log, mut report) =
        (&caller.system().log, Report::new("add the cluster", args.file.edit.dry_run));
    Editor::edit(&paths, Some(paths.first()), args.file.edit.dry_run, caller.system(), |editor| {
        let home = editor.config.cluster(arn).map_or(paths.first(), |cluster| &cluster.origin.file);
        let mut draft = Draft::new(&editor.config, home);
        let added = draft.add(&addition)?;
        draft.set_current_context(&added.context);
        report.added(editor, &added);
        draft.save(editor)?.into_iter().for_each(|(file, saved)| report.saved(file, saved));
        Ok(())
    })?;
    report.finish(log)
}
