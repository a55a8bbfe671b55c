//! How long `get` will work without a person, judged from local files alone.

use super::Sessions;
use crate::cache::Name;
use crate::cache::entry::Header;
use crate::error::{Cause, Error, InstanceRole, NoCode};
use crate::plan::{KeysOrigin, Source, Step};
use crate::token::MARGIN;

#[derive(Clone, Debug)]
pub enum Outlook {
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
    /// It runs no program and reads only the entries' headers, which need no keyring. `is_sealed`
    /// says which entries `get` would accept.
    pub fn outlook(&self, is_sealed: bool) -> Outlook {
        self.outlook_of(self.plan.last_step(), is_sealed)
    }

    fn outlook_of(&self, step: Step, is_sealed: bool) -> Outlook {
        let renewal = match (step.before(), self.plan.device(step)) {
            (None, _) => self.outlook_of_source(),
            (Some(_), Some(mfa)) if mfa.command.is_none() => {
                let why = NoCode::NotDueYet;
                match step == Step::Role(0) && self.plan.mfa_session.is_some() {
                    true => self.outlook_of(Step::MfaSession, is_sealed),
                    false => Outlook::NeedsPerson(
                        Cause::NeedsMfaCode { serial: mfa.serial.clone(), why }.into(),
                    ),
                }
            }
            (Some(before), _) => self.outlook_of(before, is_sealed),
        };
        let stored = || {
            let usable = self.stored(step).into_iter().filter(|header| header.sealed == is_sealed);
            usable.map(|header| header.expires).max()
        };
        match renewal {
            Outlook::NeedsPerson(error) if error.cause.allows_stale() => {
                stored().map_or(Outlook::NeedsPerson(error), Outlook::Until)
            }
            Outlook::Until(end) => Outlook::Until(end.max(stored().unwrap_or(end))),
            Outlook::SeemsExpired(_) => stored().map_or(renewal, Outlook::Until),
            Outlook::NeedsPerson(_) | Outlook::Renews | Outlook::Open => renewal,
        }
    }

    /// Without asking a source that can change unseen, any session that it has led to counts.
    fn stored(&self, step: Step) -> Vec<Header> {
        let Self { plan, cache, .. } = self;
        if plan.source.traits().can_change_unseen {
            let own = plan.provenance(step, false).pop();
            return own.into_iter().flat_map(|key| cache.sessions_of(key)).collect();
        }
        let keys =
            plan.global_session_key(step, None).into_iter().chain([plan.session_key(step, None)]);
        keys.filter_map(|key| cache.header(Name::Session(key))).collect()
    }

    fn outlook_of_source(&self) -> Outlook {
        let (source, now) = (&self.plan.source, self.system.clock.now());
        if let Some(keeper) = self.keeper() {
            return match keeper.lasts_until() {
                Ok(end) => end.map_or(Outlook::Renews, Outlook::Until),
                Err(error) => Outlook::NeedsPerson(error),
            };
        }
        match source.keys_at_hand(now).and_then(|keys| keys.expires) {
            Some(end) if end - MARGIN > now => Outlook::Until(end - MARGIN),
            Some(_) => Outlook::NeedsPerson(
                Cause::CredentialsExpired { source: source.to_string() }.into(),
            ),
            // Only a call could tell whether this is an EC2 instance, unless one has just worked.
            None if source.is_last_resort() && !self.is_known_as_an_instance() => {
                let why = "its metadata service was not asked".into();
                Outlook::NeedsPerson(Cause::NoCredentials(InstanceRole::NoAnswer(why)).into())
            }
            None => match source {
                Source::Keys(_, KeysOrigin::Profile { noted_expiry: Some(end), .. }) => {
                    Outlook::SeemsExpired(*end)
                }
                _ => Outlook::Open,
            },
        }
    }
}
