//! The process's surroundings, passed in so that a caller can replace them.

pub mod browser;
pub mod child;
pub mod clock;
mod env;
pub mod files;
pub mod lock;
mod log;
pub mod open_files;
#[cfg(unix)]
pub mod owner;
pub mod private;
pub mod shell;
pub mod signals;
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

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells machines apart when they share a home folder.
pub fn host_name() -> String {
    #[cfg(unix)]
    return rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(windows)]
    return std::env::var("COMPUTERNAME").unwrap_or_default();
}

/// Call before any look-up of a host or a user. A static glibc would otherwise
/// load the host's NSS modules, which were built against another glibc and can crash it.
#[allow(unsafe_code, reason = "glibc offers this only as a C function")]
pub fn use_built_in_name_services() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: glibc offers this only as a C function (<nss.h>). Both
        // arguments are static C strings, and `Once` keeps the calls apart.
        ONCE.call_once(|| unsafe {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
            __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
            __nss_configure_lookup(c"group".as_ptr(), c"files".as_ptr());
        });
    }
}
