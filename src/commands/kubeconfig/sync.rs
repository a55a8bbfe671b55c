//! `kubeconfig sync`: updates the kubeconfig's entries to match what EKS reports about their
//! clusters.

use crate::cli::SyncArgs;
use crate::clusters::sync::SyncPlan;
use crate::clusters::{self, Report};
use crate::commands::print;
use crate::error::Result;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::System;

pub fn run(args: &SyncArgs, system: &System) -> Result<()> {
    let paths = Paths::find_for_edit(args.edit.kubeconfig.as_deref(), &system.env)?;
    let before = Kubeconfig::load(&paths)?;
    let request = args.to_request()?;
    let plan = SyncPlan::ask_eks(&before, &request, system)?;
    let mut report = Report::new("sync every context", args.edit.dry_run);
    clusters::apply(&paths, None, system, &mut report, |draft, report| {
        plan.write(draft, report);
        Ok(())
    })?;
    report.finish(&system.log, print)
}
