//! `login`: does whatever an identity needs from a person, so that `get` will need nothing.

use crate::cache::Mode;
use crate::cli::LoginArgs;
use crate::credentials::Need;
use crate::credentials::sso::{self, SignInOptions};
use crate::error::{Kind, Result};
use crate::mint::{Caller, LIFE_IF_KEPT};
use crate::plan::{Plan, Source};
use crate::system::System;
use crate::system::clock::format_time;

pub fn run(args: LoginArgs, system: System) -> Result<()> {
    let mut caller = super::subject::caller(args.subject, system)?;
    caller.interaction.requested = true;
    if caller.cache.mode == Mode::Normal {
        caller.cache.mode = Mode::Refresh;
    }
    let options =
        SignInOptions { use_device_code: args.use_device_code, open_browser: !args.no_browser };
    caller.with_plan(|plan| prepare(&caller, plan, options))?;

    caller.with_plan(|plan| {
        let cache = caller.open_cache(plan);
        let session =
            caller.broker(plan, &cache).session(Need { life: LIFE_IF_KEPT, may_prompt: true })?;
        let until = session
            .keys
            .expires
            .map(|end| format!(", until {}", format_time(end - session.offset)));
        caller.system.log.tell(format_args!("Logged in: {plan}{}", until.unwrap_or_default()));
        Ok(())
    })
}

/// Signs in if the source is Identity Center, which changes the plan.
fn prepare(caller: &Caller, plan: &Plan, options: SignInOptions) -> Result<()> {
    let cache = caller.open_cache(plan);
    let needs_code = plan.hops.iter().any(|hop| hop.mfa.is_some());
    if needs_code {
        cache
            .check_writable()
            .map_err(|error| error.context("an MFA session could not be stored"))?;
    }
    let Source::Sso(source) = &plan.source else { return Ok(()) };
    let broker = caller.broker(plan, &cache);
    // Someone who has come to enter a code is spared the browser while the sign-in works.
    if needs_code {
        match sso::credentials(&broker, source) {
            Err(error) if error.kind == Kind::Login => {}
            outcome => return outcome.map(drop),
        }
    }
    sso::sign_in(&caller.system, &broker.aws, source, options)
}
