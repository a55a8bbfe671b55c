//! The eks-token program. No Rust API is promised.
//!
//! `credentials::caller` holds the flow, and docs/architecture.md the map.

// Only Windows needs any, for its access lists and its console.
#![cfg_attr(not(windows), forbid(unsafe_code))]

#[cfg(all(feature = "testing", not(debug_assertions)))]
compile_error!(
    "The feature `testing` lets a variable move the clock, so it is for debug builds only."
);

mod aws;
mod cache;
mod cli;
mod clusters;
mod commands;
mod credentials;
mod doctor;
mod error;
mod exec;
#[cfg(feature = "testing")]
pub mod fuzzing;
mod identity;
mod kubeconfig;
mod secret;
mod sources;
mod subject;
mod system;
mod token;
mod tunnel;

use std::process::ExitCode;

use clap::error::ErrorKind;

use system::{Log, System};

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
        Err(error) => Err(cli::usage_error(&error, &arguments())),
    };
    match outcome {
        Ok(code) => code,
        Err(error) => {
            log.error(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
