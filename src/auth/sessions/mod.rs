//! Carries out an [`Identity`]: decides what can be reused, who waits for whom, and when to ask a source.

mod answer;
mod clock_offset;
mod engine;
mod locks;
mod mfa_code;
mod rejection;
mod roles;
mod session;
mod status;
mod step;
mod token;

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use crate::auth::aws::client::Aws;
use crate::auth::cache::{Cache, CacheOptions, Delivery, Mode, Name};
use crate::auth::identity::{Identity, Inputs, Key, Step};
use crate::auth::sign_in::SignInRefresher;
use crate::auth::sources::sts::{KeyStatus, Sts};
use crate::auth::sources::{Interaction, Io, Purpose, RoleWait};
use crate::auth::token::Token;
use crate::error::Result;
use crate::system::System;
use answer::SourceAnswer;
pub use clock_offset::aws_client;
use engine::{Engine, Need};
pub use session::Session;
pub use status::SessionStatus;

pub struct Sessions<'a> {
    pub system: &'a System,
    pub identity: &'a Identity,
    pub cache: &'a Cache<'a>,
    cache_options: &'a CacheOptions,
    inputs: Inputs<'a>,
    interaction: &'a Interaction,
    /// Credentials from before this run are to be replaced.
    is_refreshing: bool,
    /// The seconds after which the client is told to run us again, if that is before its token ends.
    pub stated_life: Option<i64>,
    role_wait: Option<RoleWait>,
    /// Made on first use, so that a cache hit pays nothing for it.
    aws: OnceCell<Aws>,
    /// What a source that is never stored has given us, so that one run asks it once.
    unstored: RefCell<Option<Session>>,
    /// The same for a source that can change unseen.
    answer: RefCell<Option<SourceAnswer>>,
}

impl<'a> Sessions<'a> {
    /// `inputs` are what `identity` was made from, and `cache` was opened with `cache_options`.
    pub fn new(
        system: &'a System,
        identity: &'a Identity,
        inputs: Inputs<'a>,
        cache: &'a Cache<'a>,
        cache_options: &'a CacheOptions,
        interaction: &'a Interaction,
    ) -> Self {
        let (aws, unstored, answer) = Default::default();
        let mode = cache_options.mode;
        let role_wait = (inputs.options.wait_for_role.as_ref())
            .filter(|_| interaction.purpose != Purpose::Diagnosis)
            .map(|span| Duration::from_secs(span.seconds.unsigned_abs().into()));
        Self {
            system,
            identity,
            cache,
            cache_options,
            inputs,
            interaction,
            is_refreshing: mode == Mode::Refresh
                || mode == Mode::Normal && interaction.purpose == Purpose::Login,
            stated_life: None,
            role_wait: role_wait.map(|length| RoleWait::begin(length, system.clock)),
            aws,
            unstored,
            answer,
        }
    }

    /// A token that is good for `life` seconds, if the credentials allow it.
    pub fn token(&self, cluster: &str, life: i64) -> Result<Token> {
        let item = token::CacheableToken {
            sessions: self,
            name: self.token_name(cluster)?,
            cluster,
            life,
        };
        let obtain = || self.engine().obtain(&item, self.need(life)).map(|entry| entry.value);
        let mut token = obtain()?;
        if let Some(name) = item.name
            && self.note_recipient(&token) == Delivery::Repeated
            && self.check_session().is_some_and(|status| status != KeyStatus::Unknown)
        {
            // Even beside a good session, the token may have been signed with an earlier one.
            self.cache.remove(name);
            token = obtain()?;
            self.note_recipient(&token);
        }
        self.drop_replaced_tokens()?;
        Ok(token)
    }

    /// `None` if the identity's tokens are not cached.
    pub fn token_name(&self, cluster: &str) -> Result<Option<Name>> {
        if self.identity.caches_nothing() {
            return Ok(None);
        }
        let session = self.key(self.identity.last_step())?;
        Ok(Some(Name::Token { session, audience: self.identity.audience_key(cluster) }))
    }

    /// The credentials that the whole identity gives.
    pub fn session(&self, life: i64) -> Result<Session> {
        let session = self.obtain(self.identity.last_step(), self.need(life))?.value;
        self.drop_replaced_tokens()?;
        Ok(session)
    }

    /// Gives those credentials to `work`, for calls to AWS, and new ones if it refuses what was cached.
    pub fn with_session<T>(&self, life: i64, work: impl Fn(&Session) -> Result<T>) -> Result<T> {
        self.replace_if_old(life)?;
        let outcome = self.call_with(self.identity.last_step(), self.need(life), true, work)?;
        self.drop_replaced_tokens()?;
        Ok(outcome)
    }

    /// The credentials that the source gives, before any role.
    pub fn source_session(&self) -> Result<Session> {
        self.obtain(Step::Source, self.need(1)).map(|entry| entry.value)
    }

    pub fn aws(&self) -> &Aws {
        self.aws
            .get_or_init(|| aws_client(self.system, &self.identity.settings, self.cache_options))
    }

    /// Whether a session of the identity is cached, by which its tokens follow AWS's clock.
    pub fn follows_aws_clock(&self) -> bool {
        self.is_stored(self.identity.last_step())
    }

    pub fn sts(&self, session: &Session) -> Sts {
        Sts::new(self.aws(), &session.sts_host(self.identity), Some(&session.keys))
    }

    pub fn io(&self) -> Io<'_> {
        let Self { system, interaction, role_wait, .. } = *self;
        Io { system, aws: self.aws(), interaction, role_wait }
    }

    /// Looks after the identity's sign-in, if it has one.
    pub fn refresher(&self) -> Option<SignInRefresher<'_>> {
        let sign_in = self.identity.source.traits().sign_in?;
        Some(SignInRefresher { system: self.system, cache: self.cache, sign_in })
    }

    fn engine(&self) -> Engine<'_> {
        Engine { system: self.system, cache: self.cache }
    }

    fn need(&self, life: i64) -> Need {
        Need { only_new: self.is_refreshing, ..Need::of(life) }
    }

    /// Names the credentials of `step`. That asks the source, if it can change unseen.
    fn key(&self, step: Step) -> Result<Key> {
        Ok(self.identity.session_key(step, self.who_answers(step)?))
    }

    fn provenance(&self, step: Step) -> Vec<Key> {
        let from_mfa_session = matches!(step, Step::Role(_)) && self.has_mfa_session();
        self.identity.provenance(step, from_mfa_session)
    }

    fn drop_replaced_tokens(&self) -> Result<()> {
        if self.is_refreshing {
            self.cache.forget_old_tokens(self.key(self.identity.last_step())?);
        }
        Ok(())
    }
}
