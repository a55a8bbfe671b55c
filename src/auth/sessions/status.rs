//! Works out how long `get` will keep working without the user signing in or entering an MFA code.
//! Only local files are read.

use super::aws_cli;
use super::context::IdentityContext;
use super::source_answer::is_known_as_an_instance;
use crate::auth::cache::EntryName;
use crate::auth::cache::entry_format::Header;
use crate::auth::identity::{KeysOrigin, Source, Step};
use crate::auth::token::EXPIRY_MARGIN;
use crate::error::{Cause, Error, InstanceRole, NoCode};

#[derive(Clone, Debug)]
pub enum SessionStatus {
    /// The identity has a sign-in that is refreshed as needed. AWS does not reveal when it finally
    /// ends.
    Renews,
    /// The credentials do not expire, or new ones can be fetched without the user.
    NoKnownExpiry,
    /// `get` works until this time, in Unix seconds by the local clock.
    Until(i64),
    /// The tool that wrote the access keys recorded this expiry, which has passed. The keys may
    /// still work, because the expiry could be left over from earlier keys.
    SeemsExpired(i64),
    /// `get` needs the user to act first, for the reason in the error.
    NeedsUser(Error),
}

/// Returns the identity's status. This runs no program, and reads only the headers of cached
/// sessions, so it does not need the keyring.
///
/// `uses_keyring` says whether `get` would use the keyring, which decides whether encrypted or
/// unencrypted sessions count.
pub fn status(context: &IdentityContext<'_>, uses_keyring: bool) -> SessionStatus {
    let is_encrypted = uses_keyring || context.identity.job_secret().is_some();
    status_of(context, context.identity.last_step(), is_encrypted)
}

fn status_of(context: &IdentityContext<'_>, step: Step, is_encrypted: bool) -> SessionStatus {
    let renewal_status = match (step.before(), context.identity.device(step)) {
        (None, _) => status_of_source(context),
        (Some(_), Some(mfa)) if mfa.command.is_none() => {
            let why = NoCode::NotDueYet;
            match step == Step::Role(0) && context.identity.mfa_session.is_some() {
                true => status_of(context, Step::MfaSession, is_encrypted),
                false => SessionStatus::NeedsUser(
                    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into(),
                ),
            }
        }
        (Some(before), _) => status_of(context, before, is_encrypted),
    };
    let cached_until = || {
        let usable = cached_headers(context, step)
            .into_iter()
            .filter(|header| header.sealed == is_encrypted);
        let of_the_aws_cli = aws_cli::session(context, step)
            .map(|entry| entry.value.usable_until())
            .filter(|&end| end > context.system.clock.now());
        usable.map(|header| header.expires).chain(of_the_aws_cli).max()
    };
    match renewal_status {
        SessionStatus::NeedsUser(error) if error.cause.allows_stale() => {
            cached_until().map_or(SessionStatus::NeedsUser(error), SessionStatus::Until)
        }
        SessionStatus::Until(end) => SessionStatus::Until(end.max(cached_until().unwrap_or(end))),
        SessionStatus::SeemsExpired(_) => {
            cached_until().map_or(renewal_status, SessionStatus::Until)
        }
        SessionStatus::NeedsUser(_) | SessionStatus::Renews | SessionStatus::NoKnownExpiry => {
            renewal_status
        }
    }
}

/// Returns the headers of the cached sessions for `step`. If the source is asked on every run, the
/// exact cache key is unknown without asking it, so every session for this step that came from the
/// source counts.
fn cached_headers(context: &IdentityContext<'_>, step: Step) -> Vec<Header> {
    let IdentityContext { identity, cache, .. } = context;
    if identity.source.traits().is_asked_every_time {
        let step_digest = identity.provenance(step, false).pop();
        return step_digest.into_iter().flat_map(|key| cache.sessions_of(key)).collect();
    }
    cache.header(EntryName::Session(identity.session_key(step, None))).into_iter().collect()
}

fn status_of_source(context: &IdentityContext<'_>) -> SessionStatus {
    let (source, now) = (&context.identity.source, context.system.clock.now());
    if let Some(sign_in) = source.traits().sign_in {
        return match context.refresher(sign_in).lasts_until() {
            Ok(end) => end.map_or(SessionStatus::Renews, SessionStatus::Until),
            Err(error) => SessionStatus::NeedsUser(error),
        };
    }
    match source.static_keys(now).and_then(|keys| keys.expires) {
        Some(end) if end - EXPIRY_MARGIN > now => SessionStatus::Until(end - EXPIRY_MARGIN),
        Some(_) => SessionStatus::NeedsUser(
            Cause::CredentialsExpired { source: source.to_string() }.into(),
        ),
        // Only a network call could show whether this is an EC2 instance. Assume that it is not,
        // unless instance metadata has worked recently.
        None if source.is_last_resort() && !is_known_as_an_instance(context) => {
            let why = "its metadata service was not asked".into();
            SessionStatus::NeedsUser(Cause::NoCredentials(InstanceRole::NoAnswer(why)).into())
        }
        None => match source {
            Source::AccessKeys(_, KeysOrigin::Profile { noted_expiry: Some(end), .. }) => {
                SessionStatus::SeemsExpired(*end)
            }
            _ => SessionStatus::NoKnownExpiry,
        },
    }
}
