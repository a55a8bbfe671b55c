//! `whoami`: where the credentials come from, and who AWS says that they make the caller.

use super::subject::{self, Trust};
use crate::cli::{Format, WhoamiArgs};
use crate::error::{Cause, Result};
use crate::mint::Caller;
use crate::sources::sts;
use crate::system::System;

pub fn run(args: &WhoamiArgs, system: &System) -> Result<()> {
    let error = match show(&subject::named(&args.subject, system)?.caller, args.output) {
        Err(error) if matches!(*error.cause, Cause::NoCredentials(_)) => error,
        outcome => return outcome,
    };
    let trust = Trust::Limited { explicit_command: "whoami" };
    let subject = subject::current_context(&args.subject, system, trust)?.ok_or(error)?;
    subject.announce();
    show(&subject.caller, args.output)
}

fn show(caller: &Caller, format: Format) -> Result<()> {
    caller.with_session(|sessions, session| {
        let plan = sessions.plan;
        let identity = sessions.sts(session).caller().map_err(|error| {
            sts::explain(error, &plan.source).context(format_args!("cannot use the {plan}"))
        })?;
        super::print_facts(
            format,
            &[
                ("plan", "Credentials", plan.to_string()),
                ("stsHost", "STS host", session.sts_host(plan).name),
                ("account", "Account", identity.account.clone()),
                ("arn", "AWS identity", identity.arn.clone()),
                ("iamArn", "ARN to grant", identity.iam_arn()),
            ],
        )
    })
}
