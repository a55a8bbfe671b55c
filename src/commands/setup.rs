//! `setup`: takes an IAM Identity Center start URL, or a team's file, and writes a context for
//! every cluster and role.

use super::print;
use crate::auth::sources::sso::SignInMethod;
use crate::cli::SetupArgs;
use crate::clusters::Report;
use crate::clusters::setup::{self, SetupRequest, SetupRun};
use crate::error::{Error, Result};
use crate::system::System;

pub fn run(args: &SetupArgs, system: &System) -> Result<()> {
    let typed = &args.to_choices(&system.env)?;
    if args.print {
        return print(&setup::last_choices(typed, &system.env)?);
    }
    let with_report = |job, work: &mut dyn FnMut(&mut Report) -> Result<()>| {
        let mut report = Report::new(job, args.file.edit.dry_run);
        work(&mut report).unwrap_or_else(|error| report.fail(error));
        report.finish(&system.log, print)
    };
    if args.remove {
        return with_report("remove everything", &mut |report| {
            setup::remove(typed, system, report)
        });
    }
    let mut requests = SetupRequest::all(typed, system)?;
    let method = SignInMethod::chosen(&system.env, args.use_device_code, args.no_browser);
    let run =
        SetupRun { typed, method, prune: args.prune, has_several_portals: requests.len() > 1 };
    // A failure for one access portal must not stop the setup of the others.
    let failures = requests.iter_mut().filter_map(|request| {
        if run.has_several_portals {
            system.log.tell(format_args!("Setting up {}.", request.portal.name()));
        }
        with_report("add every cluster", &mut |report| run.run(request, report)).err()
    });
    Error::combine("set up every access portal", failures.collect())
}
