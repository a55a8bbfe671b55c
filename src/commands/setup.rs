//! `setup`: takes an IAM Identity Center start URL, or a team's file, and writes a context for
//! every cluster and role.

use super::print;
use crate::auth::sources::sso::SignInMethod;
use crate::cli::SetupArgs;
use crate::clusters::Report;
use crate::clusters::setup::{self, SetupRun};
use crate::error::Result;
use crate::system::System;

pub fn run(args: &SetupArgs, system: &System) -> Result<()> {
    let (typed, files) = (&args.to_choices(&system.env)?, &args.files(&system.env)?);
    if args.print {
        return print(&setup::last_choices(typed, files, &system.env)?);
    }
    let job = if args.remove { "remove everything" } else { "add every cluster" };
    let mut report = Report::new(job, args.file.edit.dry_run);
    let outcome = match args.remove {
        true => setup::remove(typed, files, system, &mut report),
        false => {
            let method = SignInMethod::chosen(&system.env, args.use_device_code, args.no_browser);
            SetupRun { typed, files, method, prune: args.prune, system }.run(&mut report)
        }
    };
    outcome.unwrap_or_else(|error| report.fail(error));
    report.finish(&system.log, print)
}
