//! Opens a tunnel for `get`: reuses, starts or replaces it, and waits until the cluster answers
//! through it.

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

/// The longest token lifetime, in seconds, that we report to a client that uses a tunnel. A client
/// reruns its plugin when the token expires but not when a connection fails, so this limits how
/// long a long-running client stays without a tunnel that has died.
pub const STATED_LIFETIME: i64 = 30;
/// For this many seconds after the cluster has answered, a tunnel that is still running is reused
/// without another probe.
const PROBE_VALID_SECONDS: i64 = 10;

/// Variables that the tunnel's command does not inherit. They would give it an identity other than
/// the exec entry's, or are meant only for eks-token.
const WITHHELD_VARIABLES: [&str; 7] = [
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_SESSION_TOKEN",
    "AWS_SECURITY_TOKEN",
    "AWS_CREDENTIAL_EXPIRATION",
    "AWS_ACCOUNT_ID",
    INFO_VARIABLE,
];

/// Returns once the cluster answers through `tunnel`. If the tunnel's command has to be started, it
/// runs with the credentials of `caller`.
pub fn open(tunnel: &Tunnel, caller: &Caller) -> Result<()> {
    let system = caller.system();
    let files = TunnelFiles::find(&system.env, tunnel.port).ok_or_else(|| {
        errors::cannot_supervise(tunnel, &io::Error::other("there is no home folder"))
    })?;
    let opener = TunnelOpener { tunnel, files, system };
    let found = opener.files.running();
    if found.as_ref().is_some_and(|found| opener.can_reuse(found)) {
        return Ok(());
    }
    opener.check_no_recent_failure()?;

    // Getting credentials may prompt the user, so do it before taking the start/stop lock, which
    // other processes wait for.
    let (env, provenance) = caller.with_session(|chain, session| {
        let identity = chain.context.identity;
        let provenance = [identity.provenance(identity.last_step(), true), identity.roots()];
        Ok((command_environment(&system.env, identity, session), provenance.concat()))
    })?;
    let request = StartRequest { tunnel: tunnel.clone(), provenance };
    opener.start(&request, &env, found.as_ref())?;
    // A `logout` that ran before the tunnel's record was written could not see the tunnel, so stop
    // the tunnel here in that case.
    check_not_signed_out(system, &request.provenance)
        .or_else(|error| stop(tunnel, &system.env).and(Err(error)))?;
    if opener.wait_for_answer() { Ok(()) } else { Err(errors::start_failed(tunnel, &opener.files)) }
}

struct TunnelOpener<'a> {
    tunnel: &'a Tunnel,
    files: TunnelFiles,
    system: &'a System,
}

impl TunnelOpener<'_> {
    /// Whether the running tunnel leads to our cluster and works. If it is still starting, this
    /// waits for it.
    fn can_reuse(&self, found: &RunningTunnel) -> bool {
        found.request.tunnel.has_same_endpoints(self.tunnel)
            && match self.files.last_answered() {
                Some(time) => {
                    self.is_within(time, PROBE_VALID_SECONDS) || self.probe(ANSWER_TIMEOUT).is_ok()
                }
                None => self.wait_for_answer(),
            }
    }

    /// Starts a supervisor, unless another process has just started the same tunnel. This does not
    /// wait for the cluster to answer. `unusable` is the running tunnel, if any, that the caller
    /// has already found it cannot reuse.
    fn start(
        &self,
        request: &StartRequest,
        env: &Env,
        unusable: Option<&RunningTunnel>,
    ) -> Result<()> {
        let Self { tunnel, system, .. } = *self;
        let failed = |cause| errors::cannot_supervise(tunnel, &cause);
        let files = TunnelFiles::prepare(&system.env, tunnel.port).map_err(failed)?;
        let _lock = files.lock_start_and_stop().map_err(failed)?;
        if let Some(RunningTunnel { request, process_id, .. }) = files.running() {
            let is_new = unusable.is_none_or(|unusable| unusable.process_id != process_id);
            match request.tunnel {
                existing if existing.has_same_endpoints(tunnel) && is_new => return Ok(()),
                existing if !existing.has_same_port_and_cluster(tunnel) => {
                    return Err(errors::port_taken(tunnel, Some(&existing)));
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

    /// Waits for a tunnel that is starting, and returns whether the cluster answered. Our timeout
    /// is longer than the supervisor's, so it expires only if the supervisor is frozen.
    fn wait_for_answer(&self) -> bool {
        let (started, timeout) =
            (Instant::now(), self.system.clock.timeout(START_TIMEOUT) + Duration::from_secs(3));
        while let Some(left) = timeout.checked_sub(started.elapsed())
            && self
                .files
                .running()
                .is_some_and(|it| it.request.tunnel.has_same_endpoints(self.tunnel))
        {
            sleep(match self.probe(left.min(ANSWER_TIMEOUT)) {
                Ok(()) => return true,
                Err(NoAnswer::NotListening) => {
                    (started.elapsed() / 32).max(Duration::from_millis(2))
                }
                // The port is open, so each probe reaches the remote end. Probe less often.
                Err(_) => Duration::from_millis(250),
            });
        }
        false
    }

    /// Probes the tunnel once, and records the time if the cluster answers.
    fn probe(&self, timeout: Duration) -> std::result::Result<(), NoAnswer> {
        let System { log, clock, .. } = self.system;
        let outcome = port::ask(self.tunnel, timeout);
        match outcome {
            Ok(()) => {
                log.note(format_args!("the cluster answers on port {}", self.tunnel.port));
                // If this write fails, the next caller merely probes again.
                let _ = self.files.write_answered(clock.now());
            }
            Err(NoAnswer::NotListening) => {}
            Err(why) => log.note(format_args!("no answer on port {}: {why:?}", self.tunnel.port)),
        }
        outcome
    }

    /// Returns the last error if this tunnel has just failed to start, so that kubectl's retries do
    /// not each run the command again.
    fn check_no_recent_failure(&self) -> Result<()> {
        match self.files.failure() {
            Some(it) if it.tunnel == *self.tunnel && self.is_within(it.time, KUBECTL_RETRIES) => {
                Err(errors::start_failed(self.tunnel, &self.files))
            }
            _ => Ok(()),
        }
    }

    fn check_port_is_free(&self) -> Result<()> {
        // The previous tunnel's processes may hold the port for a moment after its lock is
        // released.
        for pause in [10, 50, 200] {
            if !port::is_taken(self.tunnel.port) {
                return Ok(());
            }
            sleep(Duration::from_millis(pause));
        }
        Err(errors::port_taken(self.tunnel, None))
    }

    /// Whether `time` is within the last `seconds`. A time in the future does not count, because it
    /// was written before the clock was set back.
    fn is_within(&self, time: i64, seconds: i64) -> bool {
        (0..seconds).contains(&self.system.clock.now().saturating_sub(time))
    }
}

/// Builds the environment of the tunnel's command: our own, with the exec entry's credentials and
/// region in the variables that every AWS tool reads first.
fn command_environment(own: &Env, identity: &Identity, session: &Session) -> Env {
    let (keys, region) = (&session.keys, session.region(identity));
    let overrides = [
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
        .with(overrides.into_iter().filter_map(|(name, value)| Some((name, value?))))
}
