//! The Windows counterparts of tests that need a Unix shell or a Secret Service.

mod console;
mod helpers;
mod keyring;
mod machine;
