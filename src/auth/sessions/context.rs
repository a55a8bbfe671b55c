//! [`IdentityContext`], the state that all steps of one identity share: the identity itself, the
//! cache and the AWS client.

use std::cell::OnceCell;
use std::time::Duration;

use super::clock_offset::{self, aws_client};
use super::engine::{Engine, Requirement};
use super::session::Session;
use crate::auth::aws::client::{AwsClient, LARGE_OFFSET};
use crate::auth::cache::{Cache, CacheMode, CacheOptions, Entry};
use crate::auth::identity::{Identity, IdentityInputs, SignIn};
use crate::auth::sign_in::SignInRefresher;
use crate::auth::sources::sts::Sts;
use crate::auth::sources::{Interaction, Purpose, RoleWait, SourceContext};
use crate::error::{Cause, Result};
use crate::system::System;
use crate::system::secret::AccessKeys;

pub struct IdentityContext<'a> {
    pub system: &'a System,
    pub identity: &'a Identity,
    pub cache: &'a Cache<'a>,
    pub(super) interaction: &'a Interaction,
    /// Set by `--refresh` and `login`, which replace the credentials that earlier runs cached.
    pub(super) is_refreshing: bool,
    pub(super) role_wait: Option<RoleWait>,
    cache_options: &'a CacheOptions,
    inputs: IdentityInputs<'a>,
    /// Created on first use, so that a cached token is returned without the cost of building a
    /// client.
    aws: OnceCell<AwsClient>,
}

impl<'a> IdentityContext<'a> {
    /// `inputs` must be what `identity` was resolved from, and `cache` must have been opened with
    /// `cache_options`.
    pub fn new(
        system: &'a System,
        identity: &'a Identity,
        inputs: IdentityInputs<'a>,
        cache: &'a Cache<'a>,
        cache_options: &'a CacheOptions,
        interaction: &'a Interaction,
    ) -> Self {
        let mode = cache_options.mode;
        let role_wait = (inputs.options.wait_for_role.as_ref())
            .filter(|_| interaction.purpose != Purpose::Diagnosis)
            .map(|span| Duration::from_secs(span.seconds.unsigned_abs().into()));
        Self {
            system,
            identity,
            cache,
            interaction,
            is_refreshing: mode == CacheMode::Refresh
                || mode == CacheMode::Normal && interaction.purpose == Purpose::Login,
            role_wait: role_wait.map(|length| RoleWait::begin(length, system.clock)),
            cache_options,
            inputs,
            aws: OnceCell::new(),
        }
    }

    pub fn aws(&self) -> &AwsClient {
        self.aws
            .get_or_init(|| aws_client(self.system, &self.identity.settings, self.cache_options))
    }

    /// Returns an STS client that signs its requests with `session`.
    pub fn sts(&self, session: &Session) -> Sts {
        Sts::new(self.aws(), &session.sts_host(self.identity), Some(&session.keys))
    }

    /// Returns what a credential source needs in order to call AWS, run programs and prompt.
    pub fn io(&self) -> SourceContext<'_> {
        let Self { system, interaction, role_wait, .. } = *self;
        SourceContext { system, aws: self.aws(), interaction, role_wait }
    }

    pub fn refresher<'s>(&'s self, sign_in: SignIn<'s>) -> SignInRefresher<'s> {
        SignInRefresher { system: self.system, cache: self.cache, sign_in }
    }

    pub(super) fn engine(&self) -> Engine<'_> {
        Engine { system: self.system, cache: self.cache }
    }

    /// Returns the requirement for a value that is valid for `lifetime` more seconds. Under
    /// `--refresh` or `login`, it also rules out what earlier runs cached.
    pub(super) fn requirement(&self, lifetime: i64) -> Requirement {
        Requirement { only_new: self.is_refreshing, ..Requirement::of(lifetime) }
    }

    /// Returns whether this run is for `doctor`, which avoids changing the cache so that the
    /// failure can be reproduced.
    pub(super) fn is_diagnosis(&self) -> bool {
        self.interaction.purpose == Purpose::Diagnosis
    }

    /// Resolves the identity again, and fails with [`Cause::FilesChanged`] if the result is
    /// different.
    pub(super) fn check_identity_is_current(&self) -> Result<()> {
        let is_current = self.inputs.resolve()?.key() == self.identity.key();
        if is_current { Ok(()) } else { Err(Cause::FilesChanged.into()) }
    }

    /// Wraps newly issued credentials in a session. Fails if they have already expired.
    pub(super) fn new_session(
        &self,
        keys: AccessKeys,
        instance_region: Option<String>,
    ) -> Result<Session> {
        let session = Session { keys, offset: self.aws().offset().unwrap_or(0), instance_region };
        if session.time_left(self.system.clock.now()) <= 0 {
            return Err(
                Cause::CredentialsExpired { source: self.identity.source.to_string() }.into()
            );
        }
        Ok(session)
    }

    /// Updates the clock offset that was stored with a cached session. The session's expiry is by
    /// AWS's clock, and the local clock may have been changed since the offset was measured. A
    /// large offset is measured again with a call to STS.
    pub(super) fn update_clock_offset(&self, entry: &mut Entry<Session>) -> Result<()> {
        let aws = self.aws();
        let is_unmeasured = !entry.is_new && aws.offset().is_none();
        if is_unmeasured {
            entry.value.offset =
                clock_offset::last_measured(self.cache).unwrap_or(entry.value.offset);
        }
        if is_unmeasured && entry.value.offset.abs() > LARGE_OFFSET {
            // Any reply carries AWS's time, even an error, so the call has failed only if there is
            // still no offset.
            if let (Err(error), None) = (self.sts(&entry.value).caller(), aws.offset()) {
                return Err(error.context("cannot check this machine's clock, which was wrong"));
            }
        }
        entry.value.offset = aws.offset().unwrap_or(entry.value.offset);
        Ok(())
    }
}
