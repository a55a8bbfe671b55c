//! `whoami`: where the credentials come from, and who AWS says that they make the caller.

use crate::cli::WhoamiArgs;
use crate::error::Result;
use crate::sources::sts;
use crate::subject::{Asker, Command};
use crate::system::System;

pub fn run(args: &WhoamiArgs, system: &System) -> Result<()> {
    let subject = Asker { command: Command::Whoami, args: &args.subject, system }.subject()?;
    subject.announce();
    if let Some(portal) = &subject.portal {
        return Err(subject.lacks_a_role(portal));
    }
    subject.caller.with_session(|sessions, session| {
        let plan = sessions.plan;
        let identity = sessions.sts(session).caller().map_err(|error| {
            sts::explain(error, &plan.source).context(format_args!("cannot use the {plan}"))
        })?;
        super::print_facts(
            args.output,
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
