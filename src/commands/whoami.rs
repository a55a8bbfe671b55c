//! `whoami`: shows where the credentials come from, and the identity that STS reports for them.

use crate::auth::sources::{Principal, sts};
use crate::cli::WhoamiArgs;
use crate::error::Result;
use crate::subject::{CommandName, IdentityRequest};
use crate::system::System;

pub fn run(args: WhoamiArgs, system: &System) -> Result<()> {
    let subject =
        IdentityRequest { command: CommandName::Whoami, args: &args.subject.into(), system }
            .subject()?;
    subject.announce();
    if let Some(portal) = &subject.portal {
        return Err(subject.missing_role_error(portal));
    }
    subject.caller.with_session(|chain, session| {
        let identity = chain.context.identity;
        let caller = chain.context.sts(session).caller().map_err(|error| {
            sts::explain(error, &identity.source).context(format_args!("cannot use the {identity}"))
        })?;
        let principal = Principal::of(identity, &caller);
        if !principal.is_path_known {
            system.log.tell(format_args!(
                "AWS does not tell this role's IAM path. If it has one, an access entry needs it \
                 in the ARN to grant."
            ));
        }
        super::print_facts(
            args.output,
            &[
                ("plan", "Credentials", identity.to_string()),
                ("stsHost", "STS host", session.sts_host(identity).name),
                ("account", "Account", caller.account.clone()),
                ("arn", "AWS identity", caller.arn.clone()),
                ("principalArn", "ARN to grant", principal.arn),
                ("iamArn", "In aws-auth", principal.arn_without_path),
            ],
        )
    })
}
