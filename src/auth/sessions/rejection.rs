//! Notices that a cluster may have answered 401, and checks the session that signed the token.
//!
//! client-go does not tell its plugin about a 401. It only runs the plugin again, and keeps the new
//! token for later requests. `kubectl apply -f -` also runs the plugin twice, with no 401. So a
//! repeated request gets its token at once, and a second process asks STS about the session. The
//! answer serves the next command.
//!
//! A 401 can also mean that a valid identity has no access to the cluster, so the session is
//! removed only if STS refuses it too.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::chain::SessionChain;
use super::context::IdentityContext;
use super::session::RenewalPolicy;
use super::{aws_cli, aws_client};
use crate::auth::aws::settings::Settings;
use crate::auth::cache::aws_cli::AwsCliFile;
use crate::auth::cache::cooldown::{Attempt, Cooldown, KUBECTL_RETRIES};
use crate::auth::cache::{Cache, CacheOptions, Delivery, EntryName};
use crate::auth::identity::Digest;
use crate::auth::sources::sts::{KeyStatus, Sts};
use crate::auth::token::Token;
use crate::auth::token::host::StsHost;
use crate::system::clock::MINUTE;
use crate::system::secret::AccessKeys;
use crate::system::{System, detached, parent};

/// The arguments that make eks-token call [`run_check`]. They are internal, so the help does not
/// list them.
pub const ARGUMENTS: [&str; 2] = ["cache", "check-session"];

/// The minimum seconds between checks for one client, so that a program which simply runs eks-token
/// often does not cause a stream of STS calls.
const INTERVAL_FOR_ONE_CLIENT: i64 = MINUTE;
/// The minimum seconds between any two checks of a session. It is short, because a check that a
/// piped manifest has caused must not hold up the one after a real 401.
const INTERVAL_FOR_ALL_CLIENTS: i64 = KUBECTL_RETRIES;
/// The timeout for the calls to STS, which bounds the life of the process that makes them.
const CHECK_TIMEOUT: Duration = Duration::from_secs(4);

/// All that the second process is told. It resolves no identity and opens no keyring, so it cannot
/// run a credential helper or prompt the user.
#[derive(Serialize, Deserialize)]
struct SessionCheck {
    keys: AccessKeys,
    region: Option<String>,
    settings: Settings,
    cache_folder: Option<PathBuf>,
    /// The two parts of the token's name in the cache.
    session: Digest,
    audience: Digest,
    /// The key of the cache entry that holds `keys`. This is `session`, unless they are a
    /// credential helper's reused answer.
    stored_as: Digest,
    aws_cli_key: Option<Digest>,
    /// Whether a new session can be had without an MFA code or a run of a credential helper.
    is_free_to_renew: bool,
}

/// Records that the parent process receives `token`. If it has received that token before, starts a
/// check of the cached session, and does not wait for it.
pub(super) fn check_if_repeated(chain: &SessionChain<'_>, cluster: &str, token: &Token) {
    let IdentityContext { system: System { env, log, .. }, cache, .. } = *chain.context;
    let Some(parent) = parent::id(env) else { return };
    let delivery =
        Digest::builder("delivery").add(parent.to_be_bytes()).add(token.value.expose()).finish();
    if cache.note_delivery(delivery) == Delivery::Repeated
        && let Some(check) = claim_check(chain, cluster, parent)
    {
        log.note(format_args!(
            "the same process asks for this token again, as it does after a 401"
        ));
        let started =
            detached::command(&ARGUMENTS, env).and_then(|mut it| detached::start(&mut it, &check));
        match started {
            Ok(child) => log.note(format_args!("process {} checks the session", child.id())),
            Err(cause) => log.note(format_args!("the session cannot be checked: {cause}")),
        }
    }
}

/// Returns the check to make, or `None` if there is no cached session or it is too soon. The
/// cooldowns start before the check, so that only one process makes it.
fn claim_check(chain: &SessionChain<'_>, cluster: &str, parent: u32) -> Option<SessionCheck> {
    let IdentityContext { identity, cache, .. } = *chain.context;
    let step = identity.last_step();
    let key = chain.key(step).ok()?;
    let attempt = |parent| Attempt::SessionCheck { session: key, parent };
    let [cooldown, of_client] =
        [None, Some(parent)].map(|parent| Cooldown::of(cache, &attempt(parent)));
    if of_client.is_active() || cooldown.is_active() {
        return None;
    }
    let session = chain.cached(step)?;
    let lock = cache.lock(attempt(None).key(), Duration::ZERO);
    if lock.waited || cooldown.is_active() {
        return None;
    }
    cooldown.start(INTERVAL_FOR_ALL_CLIENTS);
    of_client.start(INTERVAL_FOR_ONE_CLIENT);
    let helper = identity.source.traits().program.filter(|_| !identity.is_cached(step));
    // If the cooldown could not be saved, as on a full disk, skip the check. Nothing would stop
    // every later process from making it too.
    cooldown.is_active().then(|| SessionCheck {
        region: session.region(identity).map(Into::into),
        keys: session.keys,
        settings: identity.settings.clone(),
        cache_folder: cache.path().map(Into::into),
        session: key,
        audience: identity.token_key(cluster),
        stored_as: helper.map_or(key, |helper| helper.key),
        aws_cli_key: aws_cli::key(&chain.context, step),
        is_free_to_renew: helper.is_none()
            && chain.renewal_policy(step) != RenewalPolicy::AsLateAsPossible,
    })
}

/// The main function of the second process. It asks STS about the session, and removes from the
/// cache what no longer works.
pub fn run_check(system: &System) -> io::Result<()> {
    let check: SessionCheck = detached::receive()?;
    let SessionCheck { keys, region, settings, session, audience, .. } = &check;
    let options = CacheOptions { folder: check.cache_folder.clone(), ..CacheOptions::default() };
    let cache = Cache::open_unencrypted(system, &options);

    // Through this client, STS's reply also corrects the recorded clock offset.
    let aws = aws_client(system, settings, &options).with_timeout(CHECK_TIMEOUT);
    let host = StsHost::new(region.as_deref(), settings.fips, settings.dual_stack);
    let status = Sts::new(&aws, &host, Some(keys)).key_status();
    match status {
        KeyStatus::Refused => check.remove_session(&cache, system),
        KeyStatus::RefusedByOneRegion if check.is_free_to_renew => {
            check.remove_session(&cache, system)
        }
        KeyStatus::Accepted | KeyStatus::RefusedByOneRegion | KeyStatus::Unknown => {}
    }
    // The token goes even if the session works, because an earlier session may have signed it. The
    // next one is signed with no call to AWS.
    if status != KeyStatus::Unknown {
        cache.remove(EntryName::Token { session: *session, audience: *audience });
    }
    system.log.note(format_args!("the check has ended: STS {status}"));
    Ok(())
}

impl SessionCheck {
    fn remove_session(&self, cache: &Cache<'_>, system: &System) {
        // The AWS CLI's copy goes first, or a `get` could take the session back from there.
        let shared = self.aws_cli_key.and_then(|key| AwsCliFile::of(&system.env, key));
        shared.iter().for_each(|file| file.remove_if_it_holds(&self.keys));
        // A session that was stored during the check is a new one, and may have cost an MFA code.
        let stored = cache.header(EntryName::Session(self.stored_as));
        if stored.is_none_or(|header| header.written_micros < system.clock.started_micros()) {
            cache.remove(EntryName::Session(self.stored_as));
            cache.forget(self.session);
        }
    }
}
