//! The supervisor: the process that holds a tunnel's port. It runs in the background for `get`, or
//! in the foreground as `tunnel start`.

use std::io;
use std::net::TcpListener;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::credentials::CredentialServer;
use super::failure::Attempt;
use super::files::{CommandState, TunnelFiles, TunnelRecord};
use super::forwarder::{CommandSetup, Event, Forwarder};
use super::log::TunnelLog;
use super::stop::make_room;
use super::{ATTENDED_START_TIMEOUT, Tunnel, errors, port, provenance, relay};
use crate::auth::cache::CacheOptions;
use crate::auth::caller::Caller;
use crate::auth::identity::{Identity, Options};
use crate::auth::sessions::Session;
use crate::auth::sources::Interaction;
use crate::error::{Error, Result};
use crate::system::signals::{self, DeferredSignals};
use crate::system::{Env, System, detached, files, open_files, private};

/// The arguments that run eks-token as a supervisor. They are internal, so the help does not list
/// them.
pub const ARGUMENTS: [&str; 2] = ["tunnel", "supervise"];

/// Further connections are closed at once. Each takes two threads and two buffers.
const MAX_CONNECTIONS: usize = 256;

/// What a supervisor needs to know. `get` sends it to the new process.
#[derive(Serialize, Deserialize)]
pub(super) struct StartRequest {
    tunnel: Tunnel,
    options: Options,
    cache: CacheOptions,
    /// Credentials that were obtained beforehand, perhaps with a prompt. The supervisor itself
    /// never prompts.
    session: Option<Session>,
    timeout: Duration,
}

struct Supervisor {
    forwarder: Arc<Forwarder>,
    events: Receiver<Event>,
    connections: Arc<AtomicUsize>,
    /// A signal that ends the supervisor takes effect once the command has been ended.
    _signals: Option<DeferredSignals>,
}

impl StartRequest {
    pub fn new(
        tunnel: &Tunnel,
        caller: &Caller,
        session: Option<Session>,
        timeout: Duration,
    ) -> Self {
        let (options, cache) = (caller.options().clone(), caller.cache_options().clone());
        Self { tunnel: tunnel.clone(), options, cache, session, timeout }
    }

    /// Starts a supervisor in the background.
    pub fn spawn(&self, env: &Env, files: &TunnelFiles) -> io::Result<Child> {
        let mut command = detached::command(&ARGUMENTS, env)?;
        detached::start(command.stderr(private::append(&files.log())?), self)
    }
}

/// The main function of a supervisor that `get` has started. It returns when the tunnel is stopped,
/// or is no longer in use.
pub fn run_in_background(system: &System) -> Result<()> {
    let request = detached::receive()
        .map_err(|cause| Error::other(format!("cannot read the request: {cause}")))?;
    let supervisor = Supervisor::start(request, system, false)?;
    let mut is_starting = true;
    loop {
        // A start that succeeds extends the lease. After one that fails, the supervisor stays only
        // if clients still hold tokens from an earlier one.
        let is_in_use = is_starting || supervisor.connections.load(SeqCst) > 0;
        let lease_left = || supervisor.forwarder.setup.files.lease_left();
        let Some(timeout) = is_in_use.then_some(Duration::MAX).or_else(lease_left) else {
            return Ok(());
        };
        match supervisor.events.recv_timeout(timeout) {
            Ok(Event::Ready | Event::StartFailed) => is_starting = false,
            Ok(Event::LastConnectionClosed) | Err(RecvTimeoutError::Timeout) => {}
            Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Runs `tunnel start`, in place of any supervisor that this tunnel has. It returns when the tunnel
/// is stopped, or its command fails to start.
pub fn run_in_foreground(tunnel: &Tunnel, caller: &Caller, session: Option<Session>) -> Result<()> {
    let (system, cluster) = (caller.system(), &tunnel.cluster);
    let failed = |cause| errors::cannot_supervise(tunnel, &cause);
    let files = TunnelFiles::prepare(&system.env, tunnel.port).map_err(failed)?;
    let lock = files.lock_start_and_stop().map_err(failed)?;
    make_room(tunnel, &files)?;
    files.remove_failure().map_err(failed)?;
    system
        .log
        .tell(format_args!("Opening the tunnel to {cluster} with: {}", tunnel.command_line()));
    let request = StartRequest::new(tunnel, caller, session, ATTENDED_START_TIMEOUT);
    let supervisor = Supervisor::start(request, system, true)?;
    drop(lock);

    loop {
        match supervisor.events.recv() {
            Ok(Event::Ready) => system.log.tell(format_args!(
                "The tunnel to {cluster} is open on {}. Press Ctrl-C to end it.",
                port::address(tunnel.port)
            )),
            Ok(Event::LastConnectionClosed) => {}
            Ok(Event::StartFailed) => return Err(errors::failed_in_foreground(tunnel, &files)),
            Ok(Event::Stop) | Err(_) => break,
        }
    }
    drop(supervisor);
    system.log.tell(format_args!("Another eks-token command has stopped the tunnel to {cluster}."));
    Ok(())
}

impl Supervisor {
    /// Takes the port, writes the record, and begins to start the command. The start/stop lock must
    /// be held until the record exists.
    fn start(request: StartRequest, system: &System, is_in_foreground: bool) -> Result<Self> {
        let StartRequest { tunnel, options, cache, session, timeout } = request;
        let caller = Caller::new(system.clone(), options, cache, Interaction::unattended());
        let identity = caller.identity()?;
        let setup = || {
            let files = TunnelFiles::prepare(&system.env, tunnel.port)?;
            let log = Arc::new(TunnelLog::open(files.log(), &system.env)?);
            let credentials = CredentialServer::start(&tunnel, caller, &identity, session, &log)?;
            let attempt = Attempt { tunnel: tunnel.clone(), identity: identity.key() };
            Ok(CommandSetup {
                attempt,
                files,
                system: system.clone(),
                log,
                credentials,
                is_in_foreground,
            })
        };
        let supervisor = setup().and_then(|setup| Self::listen(setup, &identity, timeout));
        supervisor.map_err(|cause| errors::cannot_supervise(&tunnel, &cause))
    }

    fn listen(setup: CommandSetup, identity: &Identity, timeout: Duration) -> io::Result<Self> {
        let CommandSetup { attempt: Attempt { tunnel, .. }, files, system, .. } = &setup;
        open_files::raise_limit();
        let (lock, listener) = (files.lock()?, TcpListener::bind(port::address(tunnel.port))?);
        files.write_state(CommandState::Starting)?;
        files.write_record(&TunnelRecord {
            tunnel: tunnel.clone(),
            provenance: provenance(identity),
            started: system.clock.now(),
            process_id: std::process::id(),
            is_in_foreground: setup.is_in_foreground,
        })?;
        files.remove_leftovers();

        let (sender, events) = mpsc::channel();
        let (forwarder, connections) = (Forwarder::new(setup, timeout, sender), Arc::default());
        let (stopper, starter, acceptor) =
            (forwarder.clone(), forwarder.clone(), forwarder.clone());
        let _signals = signals::defer_and_notify(move || stopper.notify(Event::Stop))?;
        thread::Builder::new().spawn(move || starter.command(None))?;
        let count = Arc::clone(&connections);
        thread::Builder::new().spawn(move || {
            // This thread never returns, so the lock and the port are released as the process ends.
            let _lock = lock;
            accept(&listener, &acceptor, &count)
        })?;
        Ok(Self { forwarder, events, connections, _signals })
    }
}

fn accept(listener: &TcpListener, forwarder: &Arc<Forwarder>, connections: &Arc<AtomicUsize>) -> ! {
    loop {
        let client = port::accept(listener);
        if !forwarder.setup.files.has_record() {
            forwarder.notify(Event::Stop);
        } else if connections.load(SeqCst) < MAX_CONNECTIONS {
            let counted = CountedConnection::new(forwarder, connections);
            let _ = thread::Builder::new().spawn(move || relay::serve(&client, &counted.forwarder));
        }
    }
}

/// Counts as an open connection until it is dropped.
struct CountedConnection {
    forwarder: Arc<Forwarder>,
    connections: Arc<AtomicUsize>,
}

impl CountedConnection {
    fn new(forwarder: &Arc<Forwarder>, connections: &Arc<AtomicUsize>) -> Self {
        connections.fetch_add(1, SeqCst);
        Self { forwarder: forwarder.clone(), connections: connections.clone() }
    }
}

impl Drop for CountedConnection {
    fn drop(&mut self) {
        if self.connections.fetch_sub(1, SeqCst) == 1 {
            self.forwarder.notify(Event::LastConnectionClosed);
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.forwarder.close();
        let _ = files::remove_if_present(&self.forwarder.setup.files.aws_config());
    }
}
