//! `get`'s part: returns when the tunnel answers, and starts or replaces it if need be.

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::files::{RunningTunnel, TunnelFiles};
use super::port::{self, ANSWER_TIMEOUT, NoAnswer};
use super::stop::{stop, stop_under_lock};
use super::{START_TIMEOUT, StartRequest, Tunnel, errors, supervisor};
use crate::auth::cache::cooldown::KUBECTL_RETRIES;
use crate::auth::caller::Caller;
use crate::auth::exec_credential::INFO_VARIABLE;
use crate::auth::identity::Identity;
use crate::auth::sessions::Session;
use crate::auth::sign_in::check_not_signed_out;
use crate::error::Result;
use crate::system::{Env, System};

/// The most seconds that we tell a client its token will last. A client does not run us again when
/// a connection fails, so this is how long one that keeps running may go without its tunnel.
pub const STATED_LIFETIME: i64 = 30;
/// The seconds for which an answer vouches for a tunnel that is still running.
const ANSWER_LASTS: i64 = 10;

/// These would make the command someone else than the entry is, or are meant for us alone.
const WITHHELD_VARIABLES: [&str; 7] = [
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_SESSION_TOKEN",
    "AWS_SECURITY_TOKEN",
    "AWS_CREDENTIAL_EXPIRATION",
    "AWS_ACCOUNT_ID",
    INFO_VARIABLE,
];

/// A command that has to be started gets the credentials of `caller`.
pub fn open(tunnel: &Tunnel, caller: &Caller) -> Result<()> {
    let system = caller.system();
    let files = TunnelFiles::find(&system.env, tunnel.port)
        .ok_or_else(|| errors::cannot_keep(tunnel, &io::Error::other("there is no home folder")))?;
    let opening = Opening { tunnel, files, system };
    let found = opening.files.running();
    if found.as_ref().is_some_and(|found| opening.can_share(found)) {
        return Ok(());
    }
    opening.check_no_recent_failure()?;

    // This may prompt, so it comes before the turn that others wait for.
    let (env, provenance) = caller.with_session(|sessions, session| {
        let identity = sessions.context.identity;
        let provenance = [identity.provenance(identity.last_step(), true), identity.roots()];
        Ok((environment(&system.env, identity, session), provenance.concat()))
    })?;
    let request = StartRequest { tunnel: tunnel.clone(), provenance };
    opening.start(&request, &env, found.as_ref())?;
    // A `logout` that came before the tunnel's record could not stop it.
    check_not_signed_out(system, &request.provenance)
        .or_else(|error| stop(tunnel, &system.env).and(Err(error)))?;
    if opening.comes_to_answer() { Ok(()) } else { Err(errors::of_start(tunnel, &opening.files)) }
}

struct Opening<'a> {
    tunnel: &'a Tunnel,
    files: TunnelFiles,
    system: &'a System,
}

impl Opening<'_> {
    fn can_share(&self, found: &RunningTunnel) -> bool {
        found.request.tunnel.has_same_endpoints(self.tunnel)
            && match self.files.answered() {
                Some(time) => {
                    self.is_within(time, ANSWER_LASTS) || self.ask(ANSWER_TIMEOUT).is_ok()
                }
                None => self.comes_to_answer(),
            }
    }

    /// Returns when a supervisor has taken over. `unfit` is the tunnel that we found running.
    fn start(
        &self,
        request: &StartRequest,
        env: &Env,
        unfit: Option<&RunningTunnel>,
    ) -> Result<()> {
        let Self { tunnel, system, .. } = *self;
        let failed = |cause| errors::cannot_keep(tunnel, &cause);
        let files = TunnelFiles::prepare(&system.env, tunnel.port).map_err(failed)?;
        let _turn = files.lock_start_and_stop().map_err(failed)?;
        if let Some(RunningTunnel { request, process_id, .. }) = files.running() {
            let is_new = unfit.is_none_or(|unfit| unfit.process_id != process_id);
            match request.tunnel {
                theirs if theirs.has_same_endpoints(tunnel) && is_new => return Ok(()),
                theirs if !theirs.would_replace(tunnel) => {
                    return Err(errors::port_taken(tunnel, Some(&theirs)));
                }
                _ => system.log.note(format_args!("replacing the tunnel on port {}", tunnel.port)),
            }
        }
        stop_under_lock(&files).map_err(failed)?;
        self.check_no_recent_failure()?;
        self.check_port_is_free()?;

        system.log.note(format_args!("starting {} for port {}", tunnel.words[0], tunnel.port));
        files.clear().map_err(failed)?;
        let mut supervisor = supervisor::spawn(request, env, &files).map_err(failed)?;
        let started = Instant::now();
        while !files.has_record() && supervisor.try_wait().map_err(failed)?.is_none() {
            if started.elapsed() > START_TIMEOUT {
                return supervisor.kill().map_err(failed);
            }
            sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    /// Waits for a tunnel that is starting. Its supervisor gives up first, unless that is frozen.
    fn comes_to_answer(&self) -> bool {
        let (started, timeout) =
            (Instant::now(), self.system.clock.timeout(START_TIMEOUT) + Duration::from_secs(3));
        while let Some(left) = timeout.checked_sub(started.elapsed())
            && self
                .files
                .running()
                .is_some_and(|it| it.request.tunnel.has_same_endpoints(self.tunnel))
        {
            sleep(match self.ask(left.min(ANSWER_TIMEOUT)) {
                Ok(()) => return true,
                Err(NoAnswer::NotListening) => {
                    (started.elapsed() / 32).max(Duration::from_millis(2))
                }
                // These attempts reach the far end.
                Err(_) => Duration::from_millis(250),
            });
        }
        false
    }

    fn ask(&self, timeout: Duration) -> std::result::Result<(), NoAnswer> {
        let System { log, clock, .. } = self.system;
        let outcome = port::ask(self.tunnel, timeout);
        match outcome {
            Ok(()) => {
                log.note(format_args!("the cluster answers on port {}", self.tunnel.port));
                // Without it, the next caller merely asks again.
                let _ = self.files.write_answered(clock.now());
            }
            Err(NoAnswer::NotListening) => {}
            Err(why) => log.note(format_args!("no answer on port {}: {why:?}", self.tunnel.port)),
        }
        outcome
    }

    fn check_no_recent_failure(&self) -> Result<()> {
        match self.files.failure() {
            Some(it) if it.tunnel == *self.tunnel && self.is_within(it.time, KUBECTL_RETRIES) => {
                Err(errors::of_start(self.tunnel, &self.files))
            }
            _ => Ok(()),
        }
    }

    fn check_port_is_free(&self) -> Result<()> {
        // The processes of the last tunnel may be a moment behind its lock.
        for pause in [10, 50, 200] {
            if !port::is_taken(self.tunnel.port) {
                return Ok(());
            }
            sleep(Duration::from_millis(pause));
        }
        Err(errors::port_taken(self.tunnel, None))
    }

    /// A time in the future was written before the clock was set back.
    fn is_within(&self, time: i64, seconds: i64) -> bool {
        (0..seconds).contains(&self.system.clock.now().saturating_sub(time))
    }
}

/// Ours, with the entry's credentials and region where every AWS tool looks first.
fn environment(own: &Env, identity: &Identity, session: &Session) -> Env {
    let (keys, region) = (&session.keys, session.region(identity));
    let given = [
        ("AWS_ACCESS_KEY_ID", Some(keys.access_key_id.as_str())),
        ("AWS_SECRET_ACCESS_KEY", Some(keys.secret_access_key.expose())),
        ("AWS_SESSION_TOKEN", keys.session_token.as_ref().map(|token| token.expose())),
        ("AWS_REGION", region),
        ("AWS_DEFAULT_REGION", region),
    ];
    let is_withheld = |name: &std::ffi::OsStr| {
        WITHHELD_VARIABLES.iter().any(|withheld| name.eq_ignore_ascii_case(withheld))
    };
    Env::default()
        .with(own.iter().filter(|(name, _)| !is_withheld(name)))
        .with(given.into_iter().filter_map(|(name, value)| Some((name, value?))))
}
