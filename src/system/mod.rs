//! Access to the operating system: environment variables, the clock, the log, files, child
//! processes and the terminal. The first three are passed around as a [`System`], so that a caller
//! can replace them.

pub mod address;
pub mod browser;
pub mod child;
pub mod clock;
pub mod detached;
mod env;
pub mod files;
pub mod folders;
pub mod lock;
mod log;
pub mod open_files;
#[cfg(unix)]
pub mod owner;
pub mod parent;
pub mod private;
pub mod secret;
pub mod shell;
pub mod signals;
pub mod suggestion;
pub mod template;
pub mod terminal;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use clock::Clock;
pub use env::Env;
pub use log::Log;

#[derive(Clone)]
pub struct System {
    pub env: Env,
    pub clock: Clock,
    pub log: Log,
}

impl System {
    pub fn capture() -> Self {
        let env = Env::capture();
        Self { clock: Clock::start(&env), log: Log::default(), env }
    }
}

/// Locks `mutex`, even if a thread that panicked has poisoned it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// This machine's host name, which tells apart machines that share a home folder.
pub fn host_name() -> String {
    #[cfg(unix)]
    return rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(windows)]
    return std::env::var("COMPUTERNAME").unwrap_or_default();
}
