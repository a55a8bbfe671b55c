//! How long `get` will work without a person, judged from local files alone.

use super::context::IdentityContext;
use super::source_answer::is_known_as_an_instance;
use crate::auth::cache::EntryName;
use crate::auth::cache::entry_format::Header;
use crate::auth::identity::{KeysOrigin, Source, Step};
use crate::auth::token::EXPIRY_MARGIN;
use crate::error::{Cause, Error, InstanceRole, NoCode};

#[derive(Clone, Debug)]
pub enum SessionStatus {
    /// A sign-in that is renewed as needed, until an end that AWS does not tell us.
    Renews,
    /// The credentials do not expire, or are fetched anew without a person.
    Open,
    /// A local time, in Unix seconds.
    Until(i64),
    /// The tool that wrote the keys noted this expiry, which has passed. It may be left over from earlier keys.
    SeemsExpired(i64),
    NeedsPerson(Error),
}

/// It runs no program and reads only the entries' headers, which need no keyring. `uses_keyring`
/// says which entries `get` would accept.
pub fn status(context: &IdentityContext<'_>, uses_keyring: bool) -> SessionStatus {
    let is_sealed = uses_keyring || context.identity.job_secret().is_some();
    status_of(context, context.identity.last_step(), is_sealed)
}

fn status_of(context: &IdentityContext<'_>, step: Step, is_sealed: bool) -> SessionStatus {
    let renewal = match (step.before(), context.identity.device(step)) {
        (None, _) => status_of_source(context),
        (Some(_), Some(mfa)) if mfa.command.is_none() => {
            let why = NoCode::NotDueYet;
            match step == Step::Role(0) && context.identity.mfa_session.is_some() {
                true => status_of(context, Step::MfaSession, is_sealed),
                false => SessionStatus::NeedsPerson(
                    Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into(),
                ),
            }
        }
        (Some(before), _) => status_of(context, before, is_sealed),
    };
    let stored = || {
        let usable = stored(context, step).into_iter().filter(|header| header.sealed == is_sealed);
        usable.map(|header| header.expires).max()
    };
    match renewal {
        SessionStatus::NeedsPerson(error) if error.cause.allows_stale() => {
            stored().map_or(SessionStatus::NeedsPerson(error), SessionStatus::Until)
        }
        SessionStatus::Until(end) => SessionStatus::Until(end.max(stored().unwrap_or(end))),
        SessionStatus::SeemsExpired(_) => stored().map_or(renewal, SessionStatus::Until),
        SessionStatus::NeedsPerson(_) | SessionStatus::Renews | SessionStatus::Open => renewal,
    }
}

/// Without asking a source that can change unseen, any session that it has led to counts.
fn stored(context: &IdentityContext<'_>, step: Step) -> Vec<Header> {
    let IdentityContext { identity, cache, .. } = context;
    if identity.source.traits().is_asked_every_time {
        let own = identity.provenance(step, false).pop();
        return own.into_iter().flat_map(|key| cache.sessions_of(key)).collect();
    }
    cache.header(EntryName::Session(identity.session_key(step, None))).into_iter().collect()
}

fn status_of_source(context: &IdentityContext<'_>) -> SessionStatus {
    let (source, now) = (&context.identity.source, context.system.clock.now());
    if let Some(sign_in) = source.traits().sign_in {
        return match context.refresher(sign_in).lasts_until() {
            Ok(end) => end.map_or(SessionStatus::Renews, SessionStatus::Until),
            Err(error) => SessionStatus::NeedsPerson(error),
        };
    }
    match source.static_keys(now).and_then(|keys| keys.expires) {
        Some(end) if end - EXPIRY_MARGIN > now => SessionStatus::Until(end - EXPIRY_MARGIN),
        Some(_) => SessionStatus::NeedsPerson(
            Cause::CredentialsExpired { source: source.to_string() }.into(),
        ),
        // Only a call could tell whether this is an EC2 instance, unless one has just worked.
        None if source.is_last_resort() && !is_known_as_an_instance(context) => {
            let why = "its metadata service was not asked".into();
            SessionStatus::NeedsPerson(Cause::NoCredentials(InstanceRole::NoAnswer(why)).into())
        }
        None => match source {
            Source::AccessKeys(_, KeysOrigin::Profile { noted_expiry: Some(end), .. }) => {
                SessionStatus::SeemsExpired(*end)
            }
            _ => SessionStatus::Open,
        },
    }
}
