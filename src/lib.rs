//! eks-token, a kubectl credential plugin for Amazon EKS. This library exists for the binary, and
//! has no stable Rust API.
//!
//! The `auth` module holds the code that turns options into a token. docs/architecture.md describes
//! all the modules.

// Only Windows needs unsafe code, for its access control lists and its console.
#![cfg_attr(not(windows), forbid(unsafe_code))]

#[cfg(all(feature = "testing", not(debug_assertions)))]
compile_error!(
    "The feature `testing` lets a variable move the clock, so it is for debug builds only."
);

mod auth;
mod cli;
mod clusters;
mod commands;
mod doctor;
mod error;
mod kubeconfig;
mod subject;
mod system;
mod tunnel;

// The fuzz targets call private parsers, so they must be compiled as part of this crate.
#[cfg(feature = "testing")]
#[path = "../fuzz/targets.rs"]
pub mod fuzzing;

use std::process::ExitCode;

use clap::error::ErrorKind;

use system::{Log, System};

/// Parses the process's arguments, runs the command, prints any error, and returns the exit code.
pub fn run() -> ExitCode {
    let mut system = System::capture();
    let arguments = || std::env::args_os().skip(1).collect::<Vec<_>>();
    let cli = cli::parse(arguments());
    let log = Log::open(cli.as_ref().is_ok_and(|cli| cli.verbose), &system.env);
    system.log = log.clone();

    let outcome = match cli {
        Ok(cli) => commands::run(cli.command, system),
        Err(help)
            if !help.use_stderr()
                || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        Err(error) => Err(auth::arguments::usage_error(&error, &arguments())),
    };
    match outcome {
        Ok(code) => code,
        Err(error) => {
            log.error(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
