//! The `cache` step: whether credentials can be cached, and whether a failed `get` recorded an
//! error there.

use super::{CheckedCluster, Finding, sentence};
use crate::auth::cache::{Cache, CacheMode};
use crate::auth::caller::{Caller, LastFailure};
use crate::auth::identity::Identity;
use crate::error::Kind;
use crate::system::clock::format_span;

pub fn check(caller: &Caller, cache: &Cache<'_>) -> Finding {
    match cache.check_writable(false) {
        _ if caller.cache_options().mode == CacheMode::Off => {
            Finding::skipped("--no-cache or --refresh leaves the cache out.")
        }
        Ok(folder) if caller.cache_options().keyring => {
            Finding::ok(format!("{} can be written, and the keyring answers.", folder.display()))
        }
        Ok(folder) => Finding::ok(format!("{} can be written.", folder.display())),
        // This is only a warning, because `get` still returns tokens. But it explains why each one
        // is slow, or needs a prompt.
        Err(error) => {
            let message = format!(
                "{} Nothing is cached, so every command calls AWS.",
                sentence(&error.message())
            );
            Finding::warning(message).advised(error.advice())
        }
    }
}

/// Reports the error that the last failed `get` recorded, if it is relevant to this check.
/// Terraform and desktop clients hide our errors, and run us in a different environment from this
/// shell's, so `doctor` may not be able to reproduce the failure.
pub fn last_failure(
    caller: &Caller,
    identity: Option<&Identity>,
    has_credentials: bool,
    target: &CheckedCluster<'_>,
) -> Option<Finding> {
    let failure =
        LastFailure::read(&Cache::open_unencrypted(caller.system(), caller.cache_options()))?;
    let LastFailure { time, cluster, identity: failed_identity, error } = failure;
    let is_this_identity = failed_identity == identity.map(Identity::to_string)
        && (identity.is_some() || target.cluster.as_ref() == Some(&cluster));
    let has_signed_in_since = is_this_identity && has_credentials && error.kind == Kind::Login;
    if has_signed_in_since || !is_this_identity && target.context.is_some_and(|it| it.is_explicit) {
        return None;
    }

    let age = format_span(caller.system().clock.now() - time);
    let whose = if is_this_identity { "" } else { ", with other credentials than these," };
    let mut finding = Finding::warning(format!(
        "A request for a token for {cluster}{whose} failed {age} ago: {}.",
        error.message.trim_end_matches('.')
    ));
    if is_this_identity && has_credentials {
        finding.message += " From this shell, the credentials work now.";
    }
    finding = finding.advised(error.advice);
    if let Some(identity) = failed_identity {
        finding = finding.detail(format!("Its credentials came from: {identity}."));
    }
    Some(Finding { is_symptom: is_this_identity, ..finding })
}
