//! [`Caller`], the entry point of `auth`. It resolves options to an identity, opens the cache, and
//! returns a token or a session. [`Caller::token`] is the outline of one `get`.

mod advice;
mod last_failure;

use std::cell::Cell;

use crate::auth::aws::client::AwsClient;
use crate::auth::cache::{self, Cache, KeyringUse};
use crate::auth::identity::{
    self, Identity, IdentityInputs, Options, Portal, SignIn, SignInMode, Source, Sso, Step,
};
use crate::auth::sessions::{self, IdentityContext, Session, SessionChain, aws_client};
use crate::auth::sign_in::{IfBrowserBusy, SignInRefresher};
use crate::auth::sources::sso::{self, SignInMethod};
use crate::auth::sources::{Interaction, Purpose};
use crate::auth::token::{self, Token};
use crate::error::{Cause, Error, Result};
use crate::system::clock::MINUTE;
use crate::system::secret::Secret;
use crate::system::{Env, System};
pub use last_failure::LastFailure;

/// The minimum remaining lifetime, in seconds, to aim for when the client runs eks-token again at
/// expiry. It is over five minutes because the Kubernetes Python client reruns the plugin on every
/// request in a token's last five minutes.
pub const LIFETIME_IF_RENEWED: i64 = 6 * MINUTE;
/// The minimum remaining lifetime, in seconds, to aim for when the client gets one token and cannot
/// renew it.
pub const LIFETIME_IF_KEPT: i64 = 13 * MINUTE;

/// How many times one operation resolves its identity before it gives up. It has to start again
/// whenever the AWS config files or the sign-in change while it is running.
const MAX_RESOLUTIONS: usize = 4;

/// Everything needed to act as one identity: the environment, the identity options, the cache
/// options and the rules for prompting. A `Caller` is immutable.
#[derive(Clone)]
pub struct Caller {
    system: System,
    options: Options,
    cache: cache::CacheOptions,
    interaction: Interaction,
    untrusted: Option<UntrustedEntry>,
}

/// What [`Caller::token`] is asked for.
#[derive(Clone, Copy)]
pub struct TokenNeeds<'a> {
    pub cluster: &'a str,
    /// Whether the token goes to a Kubernetes client. A client runs eks-token again when its token
    /// expires or gets a 401, whereas a script keeps the one that it has.
    pub is_for_a_client: bool,
    /// Whether to offer a new sign-in if the identity's sign-in has ended.
    pub sign_in: SignInMode,
    /// Whether to return the identity's credentials too, so that a second use of them costs no
    /// second run of a credential helper.
    pub wants_session: bool,
}

/// The exec entry that a caller's options come from, when its kubeconfig is not trusted.
#[derive(Clone)]
pub struct UntrustedEntry {
    /// The environment that the entry asks for. It is used to choose the identity, but never to run
    /// a program.
    pub env: Env,
    /// The command with which the user can trust the entry, and so allow everything that it asks
    /// for.
    pub explicit_command: String,
}

impl Caller {
    pub fn new(
        system: System,
        options: Options,
        cache: cache::CacheOptions,
        interaction: Interaction,
    ) -> Self {
        Self { system, options, cache, interaction, untrusted: None }
    }

    /// Marks the options as coming from the untrusted `entry`. The caller's `system` must already
    /// hold the environment that [`identity::safe_environment`] returns.
    pub fn with_untrusted_entry(self, entry: UntrustedEntry) -> Self {
        Self { untrusted: Some(entry), ..self }
    }

    /// Returns a copy with different identity options, and the same environment, cache and rules
    /// for prompting.
    pub fn with_options(&self, options: Options) -> Self {
        Self { options, ..self.clone() }
    }

    /// Returns a copy with different rules for prompting.
    pub fn with_interaction(&self, interaction: Interaction) -> Self {
        Self { interaction, ..self.clone() }
    }

    pub fn with_system(&self, system: System) -> Self {
        Self { system, ..self.clone() }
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

    /// Returns a token, from the cache if possible. Static access keys can be read again at no
    /// cost, so no session is returned for them.
    pub fn token(&self, needs: TokenNeeds<'_>) -> Result<(Token, Option<Session>)> {
        let TokenNeeds { cluster, is_for_a_client, sign_in, wants_session } = needs;
        let lifetime = if is_for_a_client { LIFETIME_IF_RENEWED } else { LIFETIME_IF_KEPT };
        let has_offered = Cell::new(false);
        self.with_identity(|identity| {
            if let Source::Sso(Sso { portal, .. }) = &identity.source {
                portal.record_if_inferred(&self.system);
            }
            let now = self.system.clock.now();
            // A token for static access keys is not cached, because signing a new one is as fast as
            // reading a file.
            if let (Step::Source, Some(keys)) =
                (identity.last_step(), identity.source.static_keys(now))
            {
                self.warn_if_keys_seem_expired(identity);
                return Ok((token::presign(&keys, cluster, &identity.sts_host(), now, 0)?, None));
            }
            let cache = match identity.caches_nothing() {
                true => Cache::open_unencrypted(&self.system, &self.cache),
                false => self.open_cache(Some(identity)),
            };
            let sessions = self.sessions(identity, &cache);
            let error = match sessions::token::obtain(&sessions, cluster, lifetime, is_for_a_client)
            {
                Err(error) if matches!(*error.cause, Cause::SignInEnded { .. }) => error,
                Err(error) => return Err(error),
                Ok(token) => {
                    return Ok((token, wants_session.then(|| sessions.session(1).ok()).flatten()));
                }
            };
            let Some(ended) =
                identity.source.traits().sign_in.filter(|_| !has_offered.replace(true))
            else {
                return Err(error);
            };
            // The sign-in is offered here, after all session locks are released, so that other
            // identities are not blocked while we wait for the user.
            let aws = sessions.context.aws().with_new_deadline();
            sessions.context.refresher(ended).offer(&aws, sign_in, &self.interaction, error)?;
            // This makes `with_identity` start again, with the new sign-in.
            Err(Cause::FilesChanged.into())
        })
    }

    /// Runs `work` with the identity's credentials, for eks-token's own calls to AWS. `work` may be
    /// run again if AWS rejects a cached session or the AWS files change.
    pub fn with_session<T>(
        &self,
        work: impl Fn(&SessionChain<'_>, &Session) -> Result<T>,
    ) -> Result<T> {
        self.with_session_chain(|sessions| {
            sessions.with_session(LIFETIME_IF_RENEWED, |it| work(sessions, it))
        })
    }

    /// Resolves the identity, opens the cache, and runs `work` with the identity's session chain.
    pub fn with_session_chain<T>(
        &self,
        work: impl Fn(&SessionChain<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_identity(|identity| {
            work(&self.sessions(identity, &self.open_cache(Some(identity))))
        })
    }

    /// Resolves the identity and runs `work` with it. If `work` fails with [`Cause::FilesChanged`],
    /// both steps are repeated, up to [`MAX_RESOLUTIONS`] times in all.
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

    /// Returns a client for the access portal's API and the access token of the portal's sign-in,
    /// which is refreshed first if that is due.
    ///
    /// If the sign-in has ended, a new one is started with `method`. Without a `method`, that is an
    /// error.
    pub fn portal_access(
        &self,
        portal: &Portal,
        mut method: Option<SignInMethod>,
    ) -> Result<(AwsClient, Secret)> {
        let aws = self.portal_client()?;
        let (cache, mut portal) = (self.open_cache(None), portal.clone());
        for _ in 0..MAX_RESOLUTIONS {
            portal.sign_in_file = portal.sign_in_file.read_again();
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
                        return Err(error.remedy(self.portal_login_advice(&portal)));
                    }
                    _ => return Err(error),
                },
            }
        }
        Err(Cause::FilesChanged.into())
    }

    /// Returns a client for signing in and for the access portal's API. It needs only the network
    /// settings, so it works without an account or a role.
    pub fn portal_client(&self) -> Result<AwsClient> {
        let settings = identity::network_settings(&self.options, &self.system.env)?;
        Ok(aws_client(&self.system, &settings, &self.cache))
    }

    /// Opens the cache. If `identity` has a CI job's secret, cached credentials are encrypted with
    /// it. Pass `None` for work that involves only sign-ins.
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

    /// Returns the environment from which the identity is resolved. For an untrusted kubeconfig,
    /// this is the entry's environment, which must not be used to run programs.
    pub fn identity_env(&self) -> &Env {
        self.untrusted.as_ref().map_or(&self.system.env, |entry| &entry.env)
    }
}

fn have_files_changed(error: &Error) -> bool {
    matches!(*error.cause, Cause::FilesChanged)
}
