//! `setup`: from a start URL to a context for every cluster and role.

use super::print;
use crate::cli::SetupArgs;
use crate::clusters::{Report, setup};
use crate::error::Result;
use crate::system::System;

pub fn run(args: SetupArgs, system: &System) -> Result<()> {
    let mut report = Report::new("add every cluster", args.file.edit.dry_run);
    setup::add_clusters(args, system, &mut report)?;
    report.finish(&system.log, print)
}
