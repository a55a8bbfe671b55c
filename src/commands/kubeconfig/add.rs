//! `kubeconfig add`: one cluster, or all of several accounts'.

use crate::cli::AddArgs;
use crate::clusters::add::AddRequest;
use crate::clusters::{CurrentContext, Report};
use crate::commands::print;
use crate::error::Result;
use crate::kubeconfig::Paths;
use crate::system::System;

pub fn run(args: AddArgs, system: &System) -> Result<()> {
    let paths = Paths::to_edit(args.file.edit.kubeconfig.as_deref(), &system.env)?;
    let mut report = Report::new("add every cluster", args.file.edit.dry_run);
    let needs_path = args.file.edit.kubeconfig.is_some();
    let current = CurrentContext { needs_path, ..CurrentContext::default() };
    let request = AddRequest::parse(args, system)?;
    let found = request.search(&mut report)?;
    if !found.is_empty() {
        current.apply(&paths, system, &mut report, |draft, report| {
            request.write(&found, draft, report)
        })?;
    }
    report.finish(&system.log, print)
}
