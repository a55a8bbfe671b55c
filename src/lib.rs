//! The eks-token program. No Rust API is promised.
//!
//! `mint` holds the flow, and docs/architecture.md the map.

pub mod cache;
pub mod cli;
pub mod commands;
pub mod credentials;
pub mod doctor;
pub mod eks;
pub mod error;
pub mod exec;
pub mod kubeconfig;
pub mod mint;
pub mod net;
pub mod plan;
pub mod secret;
pub mod system;
pub mod token;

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
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log.error(&error);
            ExitCode::from(error.exit_code())
        }
    }
}
