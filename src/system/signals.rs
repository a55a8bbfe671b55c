//! Defers Ctrl-C and other termination signals during work that must not be left half done.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::{consts, flag, low_level};

use super::locked;

#[cfg(unix)]
const SIGNALS: [i32; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(windows)]
const SIGNALS: [i32; 2] = [consts::SIGINT, consts::SIGTERM];

struct Handlers {
    /// True while no guard exists, so that a signal has its default effect of ending the process.
    exit_immediately: Arc<AtomicBool>,
    /// The number of the signal that arrived while signals were deferred, or zero if none did.
    received: Arc<AtomicUsize>,
    /// How many [`DeferredSignals`] guards exist.
    guards: Mutex<usize>,
}

/// The signal handlers are installed on first use, so that they add no time to a cache hit.
static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let (exit_immediately, received) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in SIGNALS {
        // Registration fails only for signals that cannot be caught, and all of these can be.
        let _ = flag::register_usize(signal, Arc::clone(&received), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::clone(&exit_immediately));
    }
    Handlers { exit_immediately, received, guards: Mutex::new(0) }
});

/// A guard that defers termination signals. A signal that arrives while any guard exists takes
/// effect when the last guard is dropped.
#[must_use]
pub struct DeferredSignals(());

pub fn defer() -> DeferredSignals {
    let mut guards = locked(&HANDLERS.guards);
    *guards += 1;
    HANDLERS.exit_immediately.store(false, Ordering::SeqCst);
    DeferredSignals(())
}

/// Like [`defer`], for a process that waits: `notify` is called on another thread when a signal
/// arrives. Windows has nothing to wake a thread with, so there the signals keep their usual effect.
pub fn defer_and_notify(
    notify: impl FnOnce() + Send + 'static,
) -> std::io::Result<Option<DeferredSignals>> {
    #[cfg(unix)]
    {
        use std::io::Read;

        let (guard, (mut reader, writer)) = (defer(), std::os::unix::net::UnixStream::pair()?);
        for signal in SIGNALS {
            low_level::pipe::register(signal, writer.try_clone()?)?;
        }
        std::thread::Builder::new()
            .spawn(move || reader.read_exact(&mut [0]).map(|()| notify()))?;
        Ok(Some(guard))
    }
    #[cfg(windows)]
    {
        drop(notify);
        Ok(None)
    }
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        let mut guards = locked(&HANDLERS.guards);
        *guards -= 1;
        if *guards == 0 {
            HANDLERS.exit_immediately.store(true, Ordering::SeqCst);
            if let signal @ 1.. = HANDLERS.received.load(Ordering::SeqCst) {
                let _ = low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}
