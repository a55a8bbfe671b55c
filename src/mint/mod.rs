//! From options to a token: the flow that everything else serves.

mod failure;
mod login_line;

use crate::cache::{self, Cache, Mode, Name};
use crate::credentials::{Broker, Interaction, Need, PROMPT_BELOW, Session};
use crate::error::{Recovery, Result};
use crate::net::aws::{Aws, LARGE_OFFSET};
use crate::plan::{Options, Plan, Source};
use crate::system::System;
use crate::system::clock::{MINUTE, format_span};
use crate::token::{self, Token};
pub use failure::LastFailure;
pub use login_line::with_login_line;

/// The life to aim at for a caller that runs us again at expiry. The Python
/// client does so on every request in a token's last five minutes.
pub const LIFE_IF_RENEWED: i64 = 6 * MINUTE;
/// The life to aim at for a caller that must make do with one token.
pub const LIFE_IF_KEPT: i64 = 13 * MINUTE;

/// How often the files behind a plan may change under one run.
const MAX_RESOLUTIONS: usize = 4;

/// Whoever wants to act as an identity.
pub struct Caller {
    pub system: System,
    pub options: Options,
    pub cache: cache::Options,
    pub interaction: Interaction,
}

impl Caller {
    pub fn token(&self, cluster: &str, life: i64) -> Result<Token> {
        self.with_plan(|plan| {
            // Signing afresh is as fast as reading a file.
            if let (Source::Keys(keys, _), []) = (&plan.source, &plan.hops[..]) {
                return token::presign(keys, cluster, &plan.sts_host(), self.system.clock.now(), 0);
            }
            self.cached_or_minted(plan, &self.open_cache(plan), cluster, life)
        })
    }

    fn cached_or_minted(
        &self,
        plan: &Plan,
        cache: &Cache<'_>,
        cluster: &str,
        life: i64,
    ) -> Result<Token> {
        let System { clock, log, .. } = &self.system;
        let name = Name::token(plan, cluster);
        let left = |token: &Token| token.expires - clock.now();
        let look = || match cache.get::<Token>(name) {
            Some(entry) if entry.is_new || left(&entry.value) >= life => {
                log.note(format_args!(
                    "cache hit: the token has {} left",
                    format_span(left(&entry.value))
                ));
                Ok(entry.value)
            }
            short => Err(short.map(|entry| entry.value)),
        };
        let short = match look() {
            Ok(token) => return Ok(token),
            Err(short) => short,
        };

        let broker = self.broker(plan, cache);
        let _lock = broker.lock()?;
        if let Ok(token) = look() {
            return Ok(token);
        }
        let may_prompt = short.as_ref().is_none_or(|token| left(token) < PROMPT_BELOW);
        match (broker.session_until_renewal(Need { life, may_prompt }), short) {
            (Ok((session, renewal_in)), _) => {
                sign_and_store(&broker, &session, renewal_in, cluster)
            }
            (Err(error), Some(token))
                if error.recovery == Recovery::ServeCached && left(&token) > 0 =>
            {
                log.note(format_args!(
                    "serving the cached token, which is still valid: {}",
                    error.message
                ));
                Ok(token)
            }
            (Err(error), _) => Err(error),
        }
    }

    /// Gives `work` the identity's credentials, for calls of our own.
    pub fn with_session<T>(&self, work: impl Fn(&Broker<'_>, &Session) -> Result<T>) -> Result<T> {
        self.with_plan(|plan| {
            let cache = self.open_cache(plan);
            let broker = self.broker(plan, &cache);
            work(&broker, &broker.session(Need { life: LIFE_IF_RENEWED, may_prompt: true })?)
        })
    }

    /// Resolves the plan for `work`, and again if its files change meanwhile.
    pub fn with_plan<T>(&self, work: impl Fn(&Plan) -> Result<T>) -> Result<T> {
        let mut resolutions = 0;
        loop {
            resolutions += 1;
            let plan = Plan::resolve(&self.options, &self.system.env)?;
            self.system.log.note(format_args!(
                "plan: {plan}, in region {}",
                plan.region.as_deref().unwrap_or("(none)")
            ));
            match work(&plan) {
                Err(error)
                    if error.recovery == Recovery::ResolveAgain
                        && resolutions < MAX_RESOLUTIONS => {}
                outcome => return outcome.map_err(|error| with_login_line(error, self, &plan)),
            }
        }
    }

    pub fn open_cache(&self, plan: &Plan) -> Cache<'_> {
        let cache = Cache::open(&self.system, &self.cache, self.interaction.attended);
        if self.cache.mode == Mode::Refresh {
            cache.forget(&plan.session_keys());
        }
        cache
    }

    pub fn broker<'a>(&'a self, plan: &'a Plan, cache: &'a Cache<'a>) -> Broker<'a> {
        let Self { system, options, interaction, .. } = self;
        Broker { system, plan, options, cache, interaction, aws: Aws::new(system, &plan.settings) }
    }
}

fn sign_and_store(
    broker: &Broker<'_>,
    session: &Session,
    renewal_in: Option<i64>,
    cluster: &str,
) -> Result<Token> {
    let Broker { system, plan, cache, .. } = broker;
    let (now, offset) = (system.clock.now(), session.offset);
    let token = token::presign(&session.keys, cluster, &session.sts_host(plan), now, offset)?;
    let life = format_span(token.expires - now);
    system.log.note(format_args!("signed a token for {life}, with a clock offset of {offset} s"));
    // Once a fast clock is set right, it would pass through this token's lifetime again, long after its death.
    if offset >= -LARGE_OFFSET {
        // Served any longer, it would keep a revoked session in use past its renewal.
        let until = renewal_in.map_or(token.expires, |left| token.expires.min(now + left));
        cache.put(Name::token(plan, cluster), &token, until, format!("cluster {cluster}: {plan}"));
    }
    cache.sweep();
    Ok(token)
}
