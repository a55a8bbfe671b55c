//! From options to a token: the flow that everything else serves.

mod advice;
mod last_failure;

use std::cell::Cell;

use crate::auth::aws::client::AwsClient;
use crate::auth::cache::{self, Cache, KeyringUse};
use crate::auth::identity::{
    self, Identity, IdentityInputs, Options, Portal, SignIn, SignInMode, Source, Sso, Step,
};
use crate::auth::sessions::{
    Session, SessionChain, aws_client, {self, IdentityContext},
};
use crate::auth::sign_in::{IfBrowserBusy, SignInRefresher};
use crate::auth::sources::sso::{self, SignInMethod};
use crate::auth::sources::{Interaction, Purpose};
use crate::auth::token::{self, Token};
use crate::error::{Cause, Error, Result};
use crate::system::clock::MINUTE;
use crate::system::secret::Secret;
use crate::system::{Env, System};
pub use last_failure::LastFailure;

/// The life to aim at for a caller that runs us again at expiry. The Python
/// client does so on every request in a token's last five minutes.
pub const LIFETIME_IF_RENEWED: i64 = 6 * MINUTE;
/// The life to aim at for a caller that must make do with one token.
pub const LIFETIME_IF_KEPT: i64 = 13 * MINUTE;

/// How often the files behind an identity may change under one run.
const MAX_RESOLUTIONS: usize = 4;

/// Whoever wants to act as an identity. It does not change once it is made.
#[derive(Clone)]
pub struct Caller {
    system: System,
    options: Options,
    cache: cache::CacheOptions,
    interaction: Interaction,
    untrusted: Option<UntrustedEntry>,
    stated_lifetime: Option<i64>,
}

/// The kubeconfig entry that the options come from, when it may be a stranger's.
#[derive(Clone)]
pub struct UntrustedEntry {
    /// The environment that it asks for. It helps to choose the identity, and nothing is run with it.
    pub env: Env,
    /// The command that would do all that the entry asks.
    pub explicit_command: String,
}

impl Caller {
    pub fn new(
        system: System,
        options: Options,
        cache: cache::CacheOptions,
        interaction: Interaction,
    ) -> Self {
        Self { system, options, cache, interaction, untrusted: None, stated_lifetime: None }
    }

    /// A caller whose options come from `entry`. Its `system` must have the safe environment.
    pub fn with_untrusted_entry(self, entry: UntrustedEntry) -> Self {
        Self { untrusted: Some(entry), ..self }
    }

    /// A caller whose client is told to come back after these seconds, while its token is still good.
    pub fn with_stated_lifetime(self, stated_lifetime: Option<i64>) -> Self {
        Self { stated_lifetime, ..self }
    }

    /// A caller for another identity, in the same surroundings.
    pub fn with_options(&self, options: Options) -> Self {
        Self { options, ..self.clone() }
    }

    /// The same identity, for a run in which a person has another part.
    pub fn with_interaction(&self, interaction: Interaction) -> Self {
        Self { interaction, ..self.clone() }
    }

    pub fn system(&self) -> &System {
        &self.system
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn cache_options(&self) -> &cache::CacheOptions {
        &self.cache
    }

    pub fn interaction(&self) -> &Interaction {
        &self.interaction
    }

    /// `sign_in` says what to do if the identity's sign-in has ended.
    pub fn token(&self, cluster: &str, lifetime: i64, sign_in: SignInMode) -> Result<Token> {
        let has_offered = Cell::new(false);
        self.with_identity(|identity| {
            if let Source::Sso(Sso { portal, .. }) = &identity.source {
                portal.keep_for_start_url(&self.system);
            }
            let now = self.system.clock.now();
            // Signing afresh is as fast as reading a file.
            if let (Step::Source, Some(keys)) =
                (identity.last_step(), identity.source.static_keys(now))
            {
                return token::presign(&keys, cluster, &identity.sts_host(), now, 0);
            }
            let cache = match identity.caches_nothing() {
                true => Cache::open_unsealed(&self.system, &self.cache),
                false => self.open_cache(Some(identity)),
            };
            let sessions = self.sessions(identity, &cache);
            sessions::token::obtain(&sessions, cluster, lifetime, self.stated_lifetime).map_err(
                |error| {
                    match (
                        &*error.cause,
                        identity.source.traits().sign_in.map(|it| sessions.context.refresher(it)),
                    ) {
                        // No lock is held here, so no other identity waits while the person is away.
                        (Cause::SignInEnded { .. }, Some(refresher))
                            if !has_offered.replace(true) =>
                        {
                            refresher
                                .offer(
                                    &sessions.context.aws().with_new_deadline(),
                                    sign_in,
                                    &self.interaction,
                                    error,
                                )
                                .map_or_else(|error| error, |()| Cause::FilesChanged.into())
                        }
                        _ => error,
                    }
                },
            )
        })
    }

    /// Gives `work` the identity's credentials, for calls of our own.
    pub fn with_session<T>(
        &self,
        work: impl Fn(&SessionChain<'_>, &Session) -> Result<T>,
    ) -> Result<T> {
        self.with_sessions(|sessions| {
            sessions.with_session(LIFETIME_IF_RENEWED, |it| work(sessions, it))
        })
    }

    pub fn with_sessions<T>(&self, work: impl Fn(&SessionChain<'_>) -> Result<T>) -> Result<T> {
        self.with_identity(|identity| {
            work(&self.sessions(identity, &self.open_cache(Some(identity))))
        })
    }

    /// Resolves the identity for `work`, and again if its files change meanwhile.
    pub fn with_identity<T>(&self, work: impl Fn(&Identity) -> Result<T>) -> Result<T> {
        let mut resolutions = 0;
        loop {
            resolutions += 1;
            let identity = self.identity()?;
            let region = identity.region.as_deref().unwrap_or("(none)");
            self.system.log.note(format_args!("identity: {identity}, in region {region}"));
            match work(&identity) {
                Err(error) if have_files_changed(&error) && resolutions < MAX_RESOLUTIONS => {}
                outcome => return outcome.map_err(|error| self.with_advice(error, &identity)),
            }
        }
    }

    pub fn identity(&self) -> Result<Identity> {
        self.inputs().resolve().map_err(|error| self.with_explicit_command(error))
    }

    /// A client for the portal's calls, and the access token of its sign-in, which is refreshed if
    /// that is due. With a `method`, a sign-in that has ended is begun anew.
    pub fn portal_access(
        &self,
        portal: &Portal,
        mut method: Option<SignInMethod>,
    ) -> Result<(AwsClient, Secret)> {
        let aws = self.portal_client()?;
        let (cache, mut portal) = (self.open_cache(None), portal.clone());
        for _ in 0..MAX_RESOLUTIONS {
            portal.login = portal.login.read_again();
            let refresher = SignInRefresher {
                system: &self.system,
                cache: &cache,
                sign_in: SignIn::IdentityCenter(&portal),
            };
            let token =
                refresher.with_current(&aws.with_new_deadline(), &portal.region, |contents| {
                    sso::check(&aws.with_new_deadline(), &portal, contents)
                        .map(|()| sso::access_token(contents))
                });
            match token {
                Ok(token) => return Ok((aws, token)),
                Err(error) if have_files_changed(&error) => {}
                Err(error) => match (&*error.cause, method.take()) {
                    (Cause::SignInEnded { .. }, Some(method)) => {
                        let if_busy = match self.interaction.purpose {
                            Purpose::Login => IfBrowserBusy::Proceed,
                            _ => IfBrowserBusy::Wait,
                        };
                        refresher.begin(&aws, method, if_busy)?
                    }
                    (Cause::SignInEnded { .. }, None) => {
                        return Err(error.remedy(self.portal_login_line(&portal)));
                    }
                    _ => return Err(error),
                },
            }
        }
        Err(Cause::FilesChanged.into())
    }

    /// For the calls of a sign-in, which need no role.
    pub fn portal_client(&self) -> Result<AwsClient> {
        let settings = identity::network_settings(&self.options, &self.system.env)?;
        Ok(aws_client(&self.system, &settings, &self.cache))
    }

    /// Work on sign-ins alone needs no `identity`.
    pub fn open_cache(&self, identity: Option<&Identity>) -> Cache<'_> {
        let keyring = match self.interaction.purpose {
            Purpose::Unattended => KeyringUse::Unattended,
            Purpose::Attended | Purpose::Login => KeyringUse::Attended,
            Purpose::Diagnosis => KeyringUse::ReadOnly,
        };
        let job_secret = identity.and_then(Identity::job_secret);
        Cache::open(&self.system, &self.cache, keyring, job_secret)
    }

    pub fn sessions<'a>(
        &'a self,
        identity: &'a Identity,
        cache: &'a Cache<'a>,
    ) -> SessionChain<'a> {
        let Self { system, interaction, .. } = self;
        SessionChain::new(IdentityContext::new(
            system,
            identity,
            self.inputs(),
            cache,
            &self.cache,
            interaction,
        ))
    }

    fn inputs(&self) -> IdentityInputs<'_> {
        let untrusted_env = self.untrusted.as_ref().map(|entry| &entry.env);
        IdentityInputs { options: &self.options, env: &self.system.env, untrusted_env }
    }

    /// The environment that chooses the identity.
    pub fn identity_env(&self) -> &Env {
        self.untrusted.as_ref().map_or(&self.system.env, |entry| &entry.env)
    }
}

fn have_files_changed(error: &Error) -> bool {
    matches!(*error.cause, Cause::FilesChanged)
}
