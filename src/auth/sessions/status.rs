//! How long `get` will work without a person, judged from local files alone.

use super::Sessions;
use crate::auth::cache::Name;
use crate::auth::cache::entry::Header;
use crate::auth::identity::{KeysOrigin, Source, Step};
use crate::auth::token::MARGIN;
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

impl Sessions<'_> {
    /// It runs no program and reads only the entries' headers, which need no keyring. `uses_keyring`
    /// says which entries `get` would accept.
    pub fn status(&self, uses_keyring: bool) -> SessionStatus {
        let is_sealed = uses_keyring || self.identity.job_secret().is_some();
        self.status_of(self.identity.last_step(), is_sealed)
    }

    fn status_of(&self, step: Step, is_sealed: bool) -> SessionStatus {
        let renewal = match (step.before(), self.identity.device(step)) {
            (None, _) => self.status_of_source(),
            (Some(_), Some(mfa)) if mfa.command.is_none() => {
                let why = NoCode::NotDueYet;
                match step == Step::Role(0) && self.identity.mfa_session.is_some() {
                    true => self.status_of(Step::MfaSession, is_sealed),
                    false => SessionStatus::NeedsPerson(
                        Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into(),
                    ),
                }
            }
            (Some(before), _) => self.status_of(before, is_sealed),
        };
        let stored = || {
            let usable = self.stored(step).into_iter().filter(|header| header.sealed == is_sealed);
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
    fn stored(&self, step: Step) -> Vec<Header> {
        let Self { identity, cache, .. } = self;
        if identity.source.traits().can_change_unseen {
            let own = identity.provenance(step, false).pop();
            return own.into_iter().flat_map(|key| cache.sessions_of(key)).collect();
        }
        let keys = identity
            .global_session_key(step, None)
            .into_iter()
            .chain([identity.session_key(step, None)]);
        keys.filter_map(|key| cache.header(Name::Session(key))).collect()
    }

    fn status_of_source(&self) -> SessionStatus {
        let (source, now) = (&self.identity.source, self.system.clock.now());
        if let Some(refresher) = self.refresher() {
            return match refresher.lasts_until() {
                Ok(end) => end.map_or(SessionStatus::Renews, SessionStatus::Until),
                Err(error) => SessionStatus::NeedsPerson(error),
            };
        }
        match source.keys_at_hand(now).and_then(|keys| keys.expires) {
            Some(end) if end - MARGIN > now => SessionStatus::Until(end - MARGIN),
            Some(_) => SessionStatus::NeedsPerson(
                Cause::CredentialsExpired { source: source.to_string() }.into(),
            ),
            // Only a call could tell whether this is an EC2 instance, unless one has just worked.
            None if source.is_last_resort() && !self.is_known_as_an_instance() => {
                let why = "its metadata service was not asked".into();
                SessionStatus::NeedsPerson(Cause::NoCredentials(InstanceRole::NoAnswer(why)).into())
            }
            None => match source {
                Source::Keys(_, KeysOrigin::Profile { noted_expiry: Some(end), .. }) => {
                    SessionStatus::SeemsExpired(*end)
                }
                _ => SessionStatus::Open,
            },
        }
    }
}
