//! Keeps one working command for a tunnel. It starts the command when a connection needs it, and
//! tells other processes the result.

use std::io;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::command::RunningCommand;
use super::credentials::CredentialServer;
use super::failure::{Attempt, NotStarted, StartFailure};
use super::files::{CommandState, TunnelFiles};
use super::log::TunnelLog;
use super::{START_TIMEOUT, idle_time, port};
use crate::system::{System, locked};

/// What the supervisor's main thread waits for.
pub enum Event {
    /// The cluster has answered through a new command.
    Ready,
    StartFailed,
    LastConnectionClosed,
    Stop,
}

/// All that is needed to run a tunnel's command.
pub struct CommandSetup {
    pub attempt: Attempt,
    pub files: TunnelFiles,
    pub system: System,
    pub log: Arc<TunnelLog>,
    pub credentials: Arc<CredentialServer>,
    pub is_in_foreground: bool,
}

pub struct Forwarder {
    pub setup: CommandSetup,
    events: Sender<Event>,
    slot: Mutex<Slot>,
    /// How long the next start may take. This is locked while the command starts, so that every
    /// connection waits for the same start.
    start_timeout: Mutex<Duration>,
}

/// The [`CommandState`] file is written only while this is locked, so the two always agree.
enum Slot {
    Empty,
    Starting(Arc<RunningCommand>),
    Ready(Arc<RunningCommand>),
    /// The supervisor is exiting, so no command may be started.
    Closed,
}

impl Forwarder {
    pub fn new(setup: CommandSetup, start_timeout: Duration, events: Sender<Event>) -> Arc<Self> {
        Arc::new(Self {
            setup,
            events,
            slot: Slot::Empty.into(),
            start_timeout: start_timeout.into(),
        })
    }

    /// Returns a command through which the cluster has answered, starting one if necessary. Pass
    /// `broken` to have that command replaced, unless another connection has already done so.
    pub fn command(
        self: &Arc<Self>,
        broken: Option<&RunningCommand>,
    ) -> Option<Arc<RunningCommand>> {
        let mut timeout = locked(&self.start_timeout);
        if let Slot::Ready(command) = &*locked(&self.slot)
            && !command.has_ended()
            && !broken.is_some_and(|broken| std::ptr::eq(broken, &**command))
        {
            return Some(command.clone());
        }
        let CommandSetup { attempt, files, system, is_in_foreground, .. } = &self.setup;
        let is_paused = files.failure().is_some_and(|it| it.pauses(attempt, system.clock.now()));
        let command = if is_paused { None } else { self.start(*timeout) };
        if !is_in_foreground {
            // The user who may have waited for the first start is not there for later ones.
            *timeout = START_TIMEOUT;
        }
        if command.is_none() {
            self.set(Slot::Empty, CommandState::Ended);
        }
        self.notify(if command.is_some() { Event::Ready } else { Event::StartFailed });
        command
    }

    /// Ends the previous command, and starts a new one.
    fn start(self: &Arc<Self>, timeout: Duration) -> Option<Arc<RunningCommand>> {
        self.set(Slot::Empty, CommandState::Starting);
        let command = self.spawn().map_err(|cause| Some(NotStarted::CannotRun(cause.to_string())));
        let clock = self.setup.system.clock;
        match command.and_then(|it| it.wait_until_ready(timeout, clock).map(|()| it)) {
            Ok(command) => {
                self.mark_ready(&command);
                if command.has_ended() {
                    self.note_exit(&command);
                }
                Some(command)
            }
            Err(why) => {
                // The command is ended first, so that its last lines are in the log.
                self.set(Slot::Empty, CommandState::Starting);
                why.into_iter().for_each(|why| self.record_failure(&locked(&self.slot), why));
                None
            }
        }
    }

    fn spawn(self: &Arc<Self>) -> io::Result<Arc<RunningCommand>> {
        let CommandSetup { attempt, files, log, credentials, is_in_foreground, .. } = &self.setup;
        let mut slot = locked(&self.slot);
        if matches!(*slot, Slot::Closed) {
            return Err(io::Error::other("the tunnel is being stopped"));
        }
        log.clear()?;
        let env = credentials.prepare_environment(&files.aws_config())?;
        let forwarder = self.clone();
        let on_exit = move |command: &RunningCommand| forwarder.note_exit(command);
        let command =
            RunningCommand::spawn(&attempt.tunnel, &env, log, *is_in_foreground, on_exit)?;
        *slot = Slot::Starting(command.clone());
        Ok(command)
    }

    fn mark_ready(&self, command: &Arc<RunningCommand>) {
        let mut slot = locked(&self.slot);
        if matches!(*slot, Slot::Starting(_)) {
            *slot = Slot::Ready(command.clone());
            self.extend_lease();
            let _ = self.setup.files.remove_failure();
            let _ = self.setup.files.write_state(CommandState::Listening(command.port));
        }
    }

    /// Ends the children that `command` has left behind. If it exits while it starts, that is left
    /// to [`Self::start`], which needs its exit status.
    fn note_exit(&self, command: &RunningCommand) {
        let slot = locked(&self.slot);
        if matches!(&*slot, Slot::Ready(current) if std::ptr::eq(command, &**current)) {
            command.end();
            // The port belongs to a process that has left us, such as a shared ssh connection.
            // Starting the command for each connection would leave one more port open each time.
            if port::stays_taken(command.port) {
                self.record_failure(&slot, NotStarted::Finished);
            }
            let _ = self.setup.files.write_state(CommandState::Ended);
        }
    }

    fn record_failure(&self, slot: &Slot, why: NotStarted) {
        let CommandSetup { attempt, files, system, .. } = &self.setup;
        if !matches!(slot, Slot::Closed) {
            let failure =
                StartFailure::new(attempt.clone(), why, system.clock.now(), files.failure());
            let _ = files.write_failure(&failure);
        }
    }

    pub fn extend_lease(&self) {
        let _ = self.setup.files.extend_lease(idle_time(&self.setup.system));
    }

    pub fn notify(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Ends the command for good.
    pub fn close(&self) {
        self.set(Slot::Closed, CommandState::Ended);
    }

    /// Ends the command in the slot, if any, and puts `new` there.
    fn set(&self, new: Slot, state: CommandState) {
        let mut slot = locked(&self.slot);
        if matches!(*slot, Slot::Closed) {
            return;
        }
        let _ = self.setup.files.write_state(state);
        if let Slot::Starting(old) | Slot::Ready(old) = std::mem::replace(&mut *slot, new) {
            old.end();
        }
    }
}
