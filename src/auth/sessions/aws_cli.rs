//! Decides when a role's session is taken from the AWS CLI's cache, and when ours is put there.

use super::context::IdentityContext;
use super::session::Session;
use crate::auth::aws::arn::Arn;
use crate::auth::cache::Entry;
use crate::auth::cache::aws_cli::AwsCliFile;
use crate::auth::identity::{Digest, Step};
use crate::auth::sign_in::sign_out_times;

/// Returns the AWS CLI's cache key for the session of `step`, if the two programs share it. A CI
/// job's sessions belong to that job alone, and `--no-cache` rules out every cache.
pub fn key(context: &IdentityContext<'_>, step: Step) -> Option<Digest> {
    let Step::Role(index) = step else { return None };
    let may_share = context.cache.path().is_some() && context.identity.job_secret().is_none();
    context.identity.roles[index].aws_cli_cache_key().filter(|_| may_share)
}

pub fn file(context: &IdentityContext<'_>, step: Step) -> Option<AwsCliFile> {
    AwsCliFile::of(&context.system.env, key(context, step)?)
}

/// Returns the session of `step` that the AWS CLI has cached. It may have expired.
pub fn session(context: &IdentityContext<'_>, step: Step) -> Option<Entry<Session>> {
    let log = &context.system.log;
    let keys = file(context, step)?.read();
    let keys = keys
        .inspect_err(|why| log.note(format_args!("no session from the AWS CLI: {why}")))
        .ok()?;
    Some(Entry { is_new: false, ..Entry::new(Session { keys, offset: 0, instance_region: None }) })
}

/// Gives the AWS CLI a new session of `step`. Its cache is not encrypted, so it gets no session
/// that we would encrypt.
pub fn share(context: &IdentityContext<'_>, step: Step, session: &Session, provenance: &[Digest]) {
    let IdentityContext { system, identity, cache, .. } = context;
    if let (Step::Role(index), Some(file)) = (step, file(context, step))
        && cache.stores_plain_credentials()
    {
        let account = Arn::parse(&identity.roles[index].role_arn).map(|arn| arn.account);
        if let Err(cause) = file.write(&session.keys, account, &system.env) {
            system.log.note(format_args!("the session is not shared with the AWS CLI: {cause}"));
        }
        // A `logout` that ran during this request may have missed the file.
        if sign_out_times::check_none_since_start(system, provenance).is_err() {
            file.remove_if_it_holds(&session.keys);
        }
    }
}
