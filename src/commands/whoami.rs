//! `whoami`: the plan, and who STS says that it makes the caller.

use crate::cli::WhoamiArgs;
use crate::credentials::sts;
use crate::error::Result;
use crate::system::System;

pub fn run(args: WhoamiArgs, system: System) -> Result<()> {
    let caller = super::subject::caller(args.subject, system)?;
    caller.with_session(|broker, session| {
        let plan = broker.plan;
        let identity = broker.sts(session).caller();
        let identity = identity.map_err(|error| {
            sts::explain(error, &plan.source).context(format_args!("cannot confirm {plan}"))
        })?;
        super::print_facts(
            args.output,
            &[
                ("plan", "Plan", plan.to_string()),
                ("stsHost", "STS host", session.sts_host(plan).name),
                ("account", "Account", identity.account.clone()),
                ("arn", "Caller", identity.arn.clone()),
                ("iamArn", "Cluster maps", identity.iam_arn()),
            ],
        )
    })
}
