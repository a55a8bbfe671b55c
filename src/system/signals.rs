//! Puts off Ctrl-C and its kin during work that must not be left half done.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use signal_hook::{consts, flag, low_level};

use super::locked;

#[cfg(unix)]
const SIGNALS: [i32; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(windows)]
const SIGNALS: [i32; 2] = [consts::SIGINT, consts::SIGTERM];

struct Handlers {
    ends_at_once: Arc<AtomicBool>,
    /// The number of the signal that came while it was put off, or zero.
    received: Arc<AtomicUsize>,
    guards: Mutex<usize>,
}

/// Installed on first use, so that a cache hit pays nothing for them.
static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let (ends_at_once, received) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in SIGNALS {
        // Registering fails only for a signal that cannot be caught, and these can.
        let _ = flag::register_usize(signal, Arc::clone(&received), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::clone(&ends_at_once));
    }
    Handlers { ends_at_once, received, guards: Mutex::new(0) }
});

/// While one of these lives, a signal to stop waits. It takes effect when the last one is dropped.
#[must_use]
pub struct DeferredSignals(());

pub fn defer() -> DeferredSignals {
    let mut guards = locked(&HANDLERS.guards);
    *guards += 1;
    HANDLERS.ends_at_once.store(false, Ordering::SeqCst);
    DeferredSignals(())
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        let mut guards = locked(&HANDLERS.guards);
        *guards -= 1;
        if *guards == 0 {
            HANDLERS.ends_at_once.store(true, Ordering::SeqCst);
            if let signal @ 1.. = HANDLERS.received.load(Ordering::SeqCst) {
                let _ = low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}
